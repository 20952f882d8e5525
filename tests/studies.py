"""Plain arrays as the core takes them."""

import numpy as np
import pandas as pd

from q2_corrclass._core.study import make_study
from q2_corrclass._core.table import Groups, Table


def table_of(x):
    features = pd.Index([f"x{number}" for number in range(x.shape[1])], dtype=object)
    return Table(x.astype(float), pd.RangeIndex(x.shape[0]), features)


def groups_of(cells, column):
    if cells is None:
        return None
    names, codes = np.unique(cells, return_inverse=True)
    return Groups(codes, tuple(map(str, names)), column)


def study_of(x, labels=None, subjects=None, batches=None, values="auto"):
    columns = map(groups_of, (labels, subjects, batches), ("class", "subject", "batch"))
    return make_study(table_of(x), values, *columns)
