"""Public studies: a folder each, with table.tsv.gz (features × samples) and metadata.tsv."""

from pathlib import Path

import pandas as pd


def load_study(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table as samples × features and its metadata as text, in one order."""
    folder = Path(data) / name
    table = pd.read_csv(folder / "table.tsv.gz", sep="\t", index_col=0).T.astype(float)
    table.columns = table.columns.astype(str)
    metadata = pd.read_csv(folder / "metadata.tsv", sep="\t", dtype=str).set_index("sample-id")
    return table, metadata.loc[table.index].rename_axis("sample-id")
