"""`discover-subgroups`, the method that does one share of its work, and the one that joins them."""

from dataclasses import replace
from typing import Any

import biom
import numpy as np
import pandas as pd

from .._core.resources import spread
from .._core.settings import settings_from
from .._core.subgroups.biclusters import SearchSettings
from .._core.subgroups.model import ModelSettings
from .._core.subgroups.resampling import FOLDS, Resample, resample
from .._text import count, some
from .._types.subgroups import RecordShare, StoredSubgroupModel, SubgroupRecord
from .metadata import read_labels, read_subjects, with_metadata
from .running import check_complete, check_share, digest, finished, prepare_shares, running
from .subgroups import assign
from .tables import Table, read_table, values_for

RESAMPLES = 3 * FOLDS  # every sample is held out three times


def discover_subgroups(
    ctx: Any,
    table: Any,
    taxonomy: Any = None,
    metadata: Any = None,
    subjects: Any = None,
    method: str = SearchSettings.method,
    min_bicluster_size: int = SearchSettings.min_bicluster_size,
    max_features: int = SearchSettings.max_features,
    n_biclusters: int = SearchSettings.n_biclusters,
    classifier: str = ModelSettings.classifier,
    min_subgroup_size: int = ModelSettings.min_subgroup_size,
    gate: bool = ModelSettings.gate,
    resamples: int = RESAMPLES,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = ModelSettings.random_state,
    n_jobs: int = 1,
    shares: int | None = None,
) -> tuple:
    values, shares = values_for(table, values), prepare_shares(ctx, shares)
    given = dict(locals())

    def run(name: str, **made: Any) -> Any:
        """Each step takes the pipeline's parameters of the same names."""
        action = ctx.get_action("corrclass", name)
        return action(**{key: given[key] for key in _PASSED_ON[name]} | made)[0]

    biclusters = run("find_biclusters", table=_listed(ctx, given))
    model = run("fit_subgroups", biclusters=biclusters)
    parts = [run("discover_share", model=model, share=share) for share in range(shares)]
    subgroups = run("collate_subgroups", shares=finished(parts))
    patterns = run("pattern_table", subgroups=subgroups)
    heatmap = run("bicluster_heatmap", biclusters=biclusters, subgroups=subgroups)
    return biclusters, model, subgroups, patterns, heatmap


_SEARCH = (*SearchSettings.__dataclass_fields__, "n_jobs")
_FIT = (*ModelSettings.__dataclass_fields__, "n_jobs")
_PASSED_ON = {
    "find_biclusters": (*_SEARCH, "values"),
    "fit_subgroups": (*_FIT, "table", "subjects", "values", "missing_samples"),
    "discover_share": (*_SEARCH, "table", "resamples", "shares"),
    "collate_subgroups": (),
    "pattern_table": ("taxonomy", "metadata", "subjects", "missing_samples"),
    "bicluster_heatmap": ("table", "taxonomy", "metadata", "values", "missing_samples"),
}


def discover_share(
    table: biom.Table,
    model: StoredSubgroupModel,
    resamples: int = RESAMPLES,
    method: str = SearchSettings.method,
    min_bicluster_size: int = SearchSettings.min_bicluster_size,
    max_features: int = SearchSettings.max_features,
    n_biclusters: int = SearchSettings.n_biclusters,
    random_state: int = SearchSettings.random_state,
    n_jobs: int = 1,
    share: int = 0,
    shares: int = 1,
) -> RecordShare:
    search = settings_from(SearchSettings, locals())
    check_share(share, shares)
    read, origin = read_table(table), model.origin
    rows = slice(*(len(read.samples) * edge // shares for edge in (share, share + 1)))
    with running(n_jobs):
        part = assign(read, model, rows)
        done = _resample(read, model, search, range(resamples)[share::shares])
    run = digest(
        *(read.x.data, read.x.indices, tuple(read.samples), search, resamples),
        *(origin.settings, origin.patterns, origin.subgroup, origin.subjects, origin.markers),
    )
    return RecordShare(share, shares, run, replace(part, resamples=done))


def collate_subgroups(shares: RecordShare) -> SubgroupRecord:
    given: list[RecordShare] = shares  # type: ignore[assignment]  # a list, annotated by its items
    check_complete([(share.number, share.total, share.run) for share in given])
    parts = [share.part for share in sorted(given, key=lambda share: share.number)]
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("patterns", "status", "novelty", "depth")
    }
    resamples = (each for part in parts for each in part.resamples)
    return SubgroupRecord(
        samples=tuple(sample for part in parts for sample in part.samples),
        origin=parts[0].origin,
        resamples=tuple(sorted(resamples, key=lambda each: each.number)),
        **arrays,
    )


def _listed(ctx: Any, given: dict[str, Any]) -> Any:
    """The table to search: the samples that `subjects` lists. Bad metadata stops the run here."""
    table, metadata, subjects = given["table"], given["metadata"], given["subjects"]
    if metadata is None and subjects is None:
        return table
    read = read_table(table.view(biom.Table))
    if metadata is not None:
        read_labels(metadata, with_metadata(read, [metadata], given["missing_samples"])[0].samples)
    kept, unlisted = with_metadata(read, [subjects], given["missing_samples"])
    read_subjects(subjects, kept.samples)
    if not unlisted:
        return table
    return ctx.make_artifact(table.type, biom.Table(kept.x.T, kept.features, kept.samples))


def _resample(
    table: Table, model: StoredSubgroupModel, search: SearchSettings, numbers: range
) -> tuple[Resample, ...]:
    if not numbers:
        return ()
    origin, reading = model.origin, model.model.profiler.reading
    trained = pd.Index(origin.samples, dtype=object)
    rows = table.samples.get_indexer(trained)
    if (rows < 0).any():
        raise ValueError(
            f"The table lacks {count((rows < 0).sum(), 'training sample')} of the model: "
            f"{some(trained[rows < 0])}. Give the table that the model was fitted on, or set "
            "resamples to 0."
        )
    x = table.x[rows]

    def once(number: int) -> Resample:
        return resample(x, reading, origin.subjects, search, origin.settings, number)

    return tuple(spread(once, numbers, "Resampling"))
