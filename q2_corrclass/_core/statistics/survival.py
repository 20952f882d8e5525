"""Kaplan-Meier curves and log-rank tests, of a frame with the columns time, event and group."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ..arrays import Floats


def log_rank(data: pd.DataFrame) -> tuple[float, int, float]:
    """Chi-squared, its degrees of freedom and p; NaN if the data allow no comparison."""
    from scipy.stats import chi2
    from statsmodels.duration.survfunc import survdiff

    # A subgroup that is all gone before the first event says nothing, and has no variance.
    first = data.time[data.event > 0].min()
    data = data[data.groupby("group").time.transform("max") >= first]
    freedom = data.group.nunique() - 1
    survivors = (data.time > first) | ((data.time == first) & (data.event == 0))
    if freedom < 1 or not survivors.any():
        return np.nan, 0, np.nan
    statistic = float(survdiff(*(data[name].to_numpy() for name in ("time", "event", "group")))[0])
    return statistic, freedom, float(chi2.sf(statistic, freedom))


def kaplan_meier(part: pd.DataFrame) -> tuple[Floats, Floats]:
    """The curve's corners, from time 0 to the end of follow-up."""
    from statsmodels.duration.survfunc import SurvfuncRight

    with np.errstate(all="ignore"):  # its standard error is undefined once the curve reaches 0
        curve = SurvfuncRight(part.time.to_numpy(), part.event.to_numpy())
    surviving = np.r_[1, curve.surv_prob]
    return np.r_[0, curve.surv_times, part.time.max()], np.r_[surviving, surviving[-1]]


def pairwise_tests(data: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    from statsmodels.stats.multitest import multipletests

    rows = []
    for pair in combinations(np.unique(data.group), 2):
        statistic, _, p = log_rank(data[data.group.isin(pair)])
        rows.append((names[pair[0]], names[pair[1]], statistic, p))
    frame = pd.DataFrame(rows, columns=["subgroup", "against", "χ²", "p"])
    if frame.p.isna().all():
        return frame[:0]
    adjusted = multipletests(frame.p.fillna(1), method="holm")[1]
    return frame.assign(**{"p, Holm-adjusted": np.where(frame.p.isna(), np.nan, adjusted)})


@dataclass(frozen=True)
class Survival:
    data: pd.DataFrame
    test: tuple[float, int, float]
    curves: dict[int, tuple[Floats, Floats]]
    pairs: pd.DataFrame


def compare_survival(data: pd.DataFrame, names: list[str]) -> Survival:
    curves = {group: kaplan_meier(part) for group, part in data.groupby("group")}
    return Survival(data, log_rank(data), curves, pairwise_tests(data, names))
