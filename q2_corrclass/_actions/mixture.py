"""Community types."""

from typing import Any

from .._core.mixture.description import describe_types, for_resamples
from .._core.mixture.model import Mixture
from .._core.splitters import Resamples
from .subgroups import run_discovery


def type_communities(
    ctx: Any,
    table: Any,
    taxonomy: Any = None,
    metadata: Any = None,
    subjects: Any = None,
    types: int | None = Mixture.types,
    max_types: int = Mixture.max_types,
    restarts: int = Mixture.restarts,
    max_features: int | None = Mixture.max_features,
    match_depth: bool = Mixture.match_depth,
    min_subgroup_size: int = Mixture.min_subgroup_size,
    resamples: int = Resamples.resamples,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    shares: int | None = None,
) -> tuple:
    mixture = Mixture(
        types, max_types, restarts, max_features, match_depth, min_subgroup_size, random_state
    )
    found = run_discovery(
        ctx,
        mixture,
        lambda study, profiles: describe_types(study, mixture.fit(study), profiles),
        Resamples(resamples, random_state),
        table=table,
        taxonomy=taxonomy,
        metadata=metadata,
        subjects=subjects,
        values=values,
        missing_samples=missing_samples,
        n_jobs=n_jobs,
        shares=shares,
        refit=for_resamples,
    )
    return found.model, found.subgroups, found.biclusters, found.report
