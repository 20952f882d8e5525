"""Public studies: a folder each, with table.tsv.gz (features × samples) and metadata.tsv."""

from pathlib import Path

import numpy as np
import pandas as pd

# Single populations: the table, and the column and value that pick the samples, if not all.
POPULATIONS = {
    "crohn": ("diagnosis", "CD"),
    "hmp-sites": ("niche", "stool"),
    "american-gut": None,
    "cirrhosis": ("diagnosis", "Cirrhosis"),
    "plaque": ("site", "Subgingival_plaque"),
    "difficile": ("diagnosis", "NonDiarrhealControl"),
}
LEAST_READS = 500  # a sample with fewer is a failed library


def load_study(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table as samples × features and its metadata as text, in one order."""
    folder = Path(data) / name
    table = pd.read_csv(folder / "table.tsv.gz", sep="\t", index_col=0).T.astype(float)
    table.columns = table.columns.astype(str)
    metadata = pd.read_csv(folder / "metadata.tsv", sep="\t", dtype=str).set_index("sample-id")
    return table, metadata.loc[table.index].rename_axis("sample-id")


def load_population(data: Path, name: str) -> np.ndarray:
    """The counts of one population, one sample for each subject, as `tests.nulls` takes them."""
    table, metadata = load_study(data, name)
    used = table.sum(axis=1) >= LEAST_READS
    if chosen := POPULATIONS[name]:
        used &= metadata[chosen[0]] == chosen[1]
    if "subject" in metadata:
        used &= ~metadata["subject"].where(used).duplicated()
    x = table[used].to_numpy()
    return x[:, x.any(axis=0)]


def populations(data: Path) -> dict[str, np.ndarray]:
    return {name: load_population(data, name) for name in POPULATIONS}
