"""Fitting a subgroup model, assigning samples with it, and assessing it by leaving samples out."""

from dataclasses import dataclass

import biom
import numpy as np
import qiime2
from scipy import sparse

from .._core.arrays import Floats, Ints, Matrix, prevalence, row_sums
from .._core.folds import subject_codes
from .._core.order import at_most
from .._core.settings import settings_from
from .._core.subgroups.biclusters import Biclusters
from .._core.subgroups.markers import prominence
from .._core.subgroups.model import (
    UNKNOWN,
    CompositeModel,
    ModelSettings,
    find_rows,
    fit_model,
)
from .._core.subgroups.resampling import leave_one_out
from .._core.values import Reading
from .._types.biclusters import BiclusterList
from .._types.subgroups import Origin, StoredSubgroupModel, SubgroupRecord
from .biclusters import match_biclusters
from .metadata import read_subjects, with_metadata
from .running import running
from .tables import Table, match_features, read_kind, read_table

NAMED_MARKERS = 3  # of each bicluster, in the pattern table; the heatmap lists them all
MARKER_SAMPLES = 1000  # of the members, and of the others: plenty to rank the markers


def fit_subgroups(
    table: biom.Table,
    biclusters: BiclusterList,
    subjects: qiime2.MetadataColumn = None,
    classifier: str = ModelSettings.classifier,
    min_subgroup_size: int = ModelSettings.min_subgroup_size,
    gate: bool = ModelSettings.gate,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = ModelSettings.random_state,
    n_jobs: int = 1,
) -> StoredSubgroupModel:
    settings = settings_from(ModelSettings, locals())
    study = _Study.read(table, biclusters, subjects, values, missing_samples)
    with running(n_jobs):
        return study.fit(settings)


def predict_subgroups(
    table: biom.Table, model: StoredSubgroupModel, n_jobs: int = 1
) -> SubgroupRecord:
    with running(n_jobs):
        return assign(read_table(table), model)


def cross_validate_subgroups(
    table: biom.Table,
    biclusters: BiclusterList,
    subjects: qiime2.MetadataColumn = None,
    max_folds: int = 200,
    classifier: str = ModelSettings.classifier,
    min_subgroup_size: int = ModelSettings.min_subgroup_size,
    gate: bool = ModelSettings.gate,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = ModelSettings.random_state,
    n_jobs: int = 1,
) -> SubgroupRecord:
    settings = settings_from(ModelSettings, locals())
    study = _Study.read(table, biclusters, subjects, values, missing_samples)
    x, reading = study.table.x, study.reading
    with running(n_jobs):
        origin = study.fit(settings).origin
        found, folds = leave_one_out(x, reading, study.subjects, study.blocks, settings, max_folds)
    answers = found.patterns, found.status, found.novelty
    return SubgroupRecord(tuple(study.table.samples), *answers, _depth(x, reading), origin, folds)


def assign(table: Table, stored: StoredSubgroupModel, rows: slice = slice(None)) -> SubgroupRecord:
    """The record of some rows of a table. The checks are of the whole table."""
    reading = stored.model.profiler.reading
    x, foreign = match_features(table, stored.features, reading, stored.seen)
    x = x[rows]
    if reading.kind != "continuous":  # reads on new features count toward depth and novelty
        x = sparse.hstack([x, table.x[rows][:, ~table.features.isin(stored.features)]], "csr")
    found = stored.model.assign(x)
    answers = found.patterns, np.where(foreign[rows], UNKNOWN, found.status), found.novelty
    return SubgroupRecord(tuple(table.samples[rows]), *answers, _depth(x, reading), stored.origin)


def _depth(x: Matrix, reading: Reading) -> Floats:
    return row_sums(x) if reading.kind == "counts" else np.diff(x.indptr).astype(float)


@dataclass(frozen=True)
class _Study:
    """A training table with its biclusters and subjects."""

    table: Table
    reading: Reading
    names: tuple[str, ...]
    blocks: Biclusters
    subjects: Ints | None
    subject_column: str | None
    unlisted: tuple[str, ...]

    @classmethod
    def read(
        cls,
        table: biom.Table,
        biclusters: BiclusterList,
        subjects: qiime2.MetadataColumn | None,
        values: str,
        missing_samples: str,
    ) -> "_Study":
        whole = read_table(table)
        kept, unlisted = with_metadata(whole, [subjects], missing_samples)
        reading, listed = read_kind(kept, values), whole.samples.isin(kept.samples)
        blocks = match_biclusters(biclusters, whole, listed & ~reading.empty(whole.x))
        return cls(
            kept,
            reading,
            tuple(item.name for item in biclusters.items),
            Biclusters(blocks.samples[listed], blocks.features),
            read_subjects(subjects, kept.samples),
            subjects and subjects.name,
            unlisted,
        )

    def fit(self, settings: ModelSettings) -> StoredSubgroupModel:
        x, samples = self.table.x, self.table.samples
        model = fit_model(x, self.reading, self.blocks, settings, self.subjects)
        filled = ~self.reading.empty(x)
        origin = Origin(
            settings,
            self.reading.kind,
            model.profiler.depth,
            self.names,
            tuple(self._markers(model, index) for index in range(len(self.names))),
            model.patterns,
            model.distances(),
            tuple(samples[filled]),
            find_rows(model.patterns, model.assign(x).patterns[filled]),
            subject_codes(subject_codes(self.subjects, len(samples))[filled], int(filled.sum())),
            self.subject_column,
            tuple(samples[~filled]),
            self.unlisted,
        )
        return StoredSubgroupModel(tuple(self.table.features), prevalence(x) > 0, origin, model)

    def _markers(self, model: CompositeModel, index: int) -> tuple[str, ...]:
        members, columns = self.blocks.samples[:, index], model.components[index].columns
        sides = [at_most(np.flatnonzero(side), MARKER_SAMPLES) for side in (members, ~members)]
        rows, profiler = np.concatenate(sides), model.profiler
        profiles = profiler.select(profiler.rescale(self.table.x[rows]), columns)
        best = np.argsort(-prominence(profiles, members[rows]), kind="stable")[:NAMED_MARKERS]
        return tuple(self.table.features[profiler.features[columns[best]]])
