"""`compare-structure`."""

import biom
import pandas as pd
import qiime2

from .._core.comparison.compare import ComparisonSettings, compare_groups
from .inputs import read_study, read_table
from .running import running


def compare_structure(
    output_dir: str,
    table: biom.Table,
    metadata: qiime2.MetadataColumn,
    taxonomy: pd.DataFrame = None,
    subjects: qiime2.MetadataColumn = None,
    permutations: int = ComparisonSettings.permutations,
    min_prevalence: float = ComparisonSettings.min_prevalence,
    max_features: int = ComparisonSettings.max_features,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = ComparisonSettings.random_state,
    n_jobs: int = 1,
    batch: qiime2.MetadataColumn = None,
) -> None:
    from .._reports import comparison
    from .._reports.taxonomy import require_taxa

    settings = ComparisonSettings(permutations, min_prevalence, max_features, random_state)
    study = read_study(read_table(table), values, missing_samples, metadata, subjects, batch)
    require_taxa(study.table.features, taxonomy)
    with running(n_jobs):
        found = compare_groups(study, settings)
    comparison.draw(output_dir, found, study, settings, taxonomy)
