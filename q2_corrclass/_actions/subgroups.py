"""Finding biclusters, fitting a subgroup model to them, and assigning samples with it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import biom
import qiime2

from .._core.assessment import Assessment, Result, Task
from .._core.model import Method
from .._core.splitters import Folds, Resamples
from .._core.study import Study
from .._core.subgroups import discovery
from .._core.subgroups.biclusters import BiclusterList, SearchMethod, SearchSettings
from .._core.subgroups.discovery import Discovery, GivenBiclusters
from .._core.subgroups.model import CompositeSettings, Learner
from .._core.subgroups.profiles import MAX_FEATURES, Profiles, make_profiles
from .._core.subgroups.records import Assignment, FittedSubgroups
from .inputs import (
    listed_in,
    read_groups,
    read_labels,
    read_study,
    read_table,
    require_rows,
    values_for,
)
from .running import running, start


def find_biclusters(
    table: biom.Table,
    method: SearchMethod = SearchSettings.method,
    min_bicluster_size: int = SearchSettings.min_bicluster_size,
    max_features: int = SearchSettings.max_features,
    n_biclusters: int = SearchSettings.n_biclusters,
    values: str = "auto",
    random_state: int = 0,
    n_jobs: int = 1,
) -> BiclusterList:
    search = SearchSettings(method, min_bicluster_size, max_features, n_biclusters, random_state)
    study = read_study(read_table(table), values)
    with running(n_jobs):
        return BiclusterList.of(search.find(study), study.table)


def fit_subgroups(
    table: biom.Table,
    biclusters: BiclusterList,
    subjects: qiime2.MetadataColumn = None,
    classifier: Learner = CompositeSettings.classifier,
    min_subgroup_size: int = CompositeSettings.min_subgroup_size,
    gate: bool = CompositeSettings.gate,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> FittedSubgroups:
    composite = CompositeSettings(classifier, min_subgroup_size, gate, random_state)
    study = read_study(read := read_table(table), values, missing_samples, subjects=subjects)
    biclusters.check(read, study)
    with running(n_jobs):
        return discovery.fit_subgroups(study, GivenBiclusters(biclusters, composite))


def predict_subgroups(
    table: biom.Table,
    model: FittedSubgroups,
    n_jobs: int = 1,
    subjects: qiime2.MetadataColumn = None,
    missing_samples: str = "error",
) -> Assignment:
    require_rows((read := read_table(table)).samples, [subjects], missing_samples)
    with running(n_jobs):
        record = model.assign(read)
    return replace(record, subjects=subjects and read_groups(subjects, record.everyone))


def cross_validate_subgroups(
    table: biom.Table,
    biclusters: BiclusterList,
    subjects: qiime2.MetadataColumn = None,
    max_folds: int = 200,
    classifier: Learner = CompositeSettings.classifier,
    min_subgroup_size: int = CompositeSettings.min_subgroup_size,
    gate: bool = CompositeSettings.gate,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> Assignment:
    composite = CompositeSettings(classifier, min_subgroup_size, gate, random_state)
    study = read_study(read := read_table(table), values, missing_samples, subjects=subjects)
    biclusters.check(read, study)
    listed, folds = read.rows(~read.samples.isin(study.unlisted)), Folds(max_folds, random_state)
    with running(n_jobs):
        return discovery.leave_one_out(listed, study, GivenBiclusters(biclusters, composite), folds)


def discover_subgroups(
    ctx: Any,
    table: Any,
    taxonomy: Any = None,
    metadata: Any = None,
    subjects: Any = None,
    method: SearchMethod = SearchSettings.method,
    min_bicluster_size: int = SearchSettings.min_bicluster_size,
    max_features: int = SearchSettings.max_features,
    n_biclusters: int = SearchSettings.n_biclusters,
    classifier: Learner = CompositeSettings.classifier,
    min_subgroup_size: int = CompositeSettings.min_subgroup_size,
    gate: bool = CompositeSettings.gate,
    resamples: int = Resamples.resamples,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    shares: int | None = None,
) -> tuple:
    search = SearchSettings(method, min_bicluster_size, max_features, n_biclusters, random_state)
    composite = CompositeSettings(classifier, min_subgroup_size, gate, random_state)
    how = Discovery(search, composite)
    found = run_discovery(
        ctx,
        how,
        lambda study, profiles: discovery.discover(study, how, profiles),
        Resamples(resamples, random_state),
        table=table,
        taxonomy=taxonomy,
        metadata=metadata,
        subjects=subjects,
        values=values,
        missing_samples=missing_samples,
        n_jobs=n_jobs,
        shares=shares,
        max_features=max_features,
    )
    (heatmap,) = ctx.get_action("corrclass", "bicluster_heatmap")(
        table,
        found.biclusters,
        found.subgroups,
        taxonomy,
        metadata=metadata,
        values=values_for(table, values),
        missing_samples=missing_samples,
    )
    return *found, heatmap


class Discovered(NamedTuple):
    biclusters: Any
    model: Any
    subgroups: Any
    report: Any


def run_discovery(
    ctx: Any,
    method: Method,
    fit: Callable[[Study, Profiles], tuple[BiclusterList, FittedSubgroups]],
    resamples: Resamples,
    *,
    table: Any,
    taxonomy: Any,
    metadata: Any,
    subjects: Any,
    values: str,
    missing_samples: str,
    n_jobs: int,
    shares: int | None,
    max_features: int = MAX_FEATURES,
    refit: Callable[[FittedSubgroups], Method] | None = None,
) -> Discovered:
    """A pipeline that finds subgroups: `fit` on the whole study, and `method` on each resample.

    With `refit`, the resamples wait for the fit, and their method follows from it. A fit without
    subgroups then gets none, since it has no stability to measure.
    """
    read = read_table(table.view(biom.Table))
    inputs = {"values": values_for(table, values), "missing_samples": missing_samples}
    if metadata:  # bad labels stop the run now, and not at its reports
        read_labels(metadata, listed_in(read, [metadata], missing_samples).samples)
    study = read_study(read, subjects=subjects, **inputs)
    worker = {"table": table, "subjects": subjects, "n_jobs": n_jobs}

    def resample(method: Method, resamples: Resamples) -> Callable[[], dict[str, list[Result]]]:
        assessment = Assessment((Task("resamples", method, resamples),))
        return start(ctx, assessment, study, shares, **worker, **inputs)

    # These refuse a study that cannot be resampled or would not fit, before any worker starts.
    resamples.trials(study, method)
    profiles = make_profiles(study).most_variable(max_features)
    if not refit:
        results = resample(method, resamples)
    with running(n_jobs):
        found, fitted = fit(study, profiles)
    del profiles  # as large as the table
    if refit:
        results = resample(refit(fitted), resamples if found.items else Resamples(0))
    with running(n_jobs):
        resampled = (discovery.as_resample(r, fitted.summary.soft) for r in results()["resamples"])
        record = replace(fitted.assign(read), resamples=tuple(resampled))
    subgroups = ctx.make_artifact("SampleData[Subgroups]", record)
    (report,) = ctx.get_action("corrclass", "pattern_table")(
        subgroups, taxonomy, metadata=metadata, subjects=subjects, missing_samples=missing_samples
    )
    biclusters = ctx.make_artifact("Biclusters", found)
    return Discovered(biclusters, ctx.make_artifact("SubgroupModel", fitted), subgroups, report)
