"""Kaplan-Meier curves and log-rank tests, of a frame with the columns time, event and group."""

from itertools import combinations

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats

Z = 1.959963984540054  # standard errors on each side of a 95% interval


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


def kaplan_meier(time: Floats, event: Bools) -> pd.DataFrame:
    """The curve's corners from time 0 to the end of follow-up, with Greenwood's 95% interval
    on the log scale."""
    from statsmodels.duration.survfunc import SurvfuncRight

    with np.errstate(all="ignore"):  # the interval is undefined once the curve reaches 0
        curve = SurvfuncRight(time, event.astype(int))
        surviving = np.r_[1, curve.surv_prob]
        factor = np.exp(Z * np.r_[0, curve.surv_prob_se] / surviving)
        band = {"lower": surviving / factor, "upper": np.minimum(1, surviving * factor)}
    frame = pd.DataFrame({"surviving": surviving} | band).iloc[[*range(len(surviving)), -1]]
    frame.insert(0, "time", np.r_[0, curve.surv_times, time.max()])
    return frame.reset_index(drop=True)


def median_time(time: pd.Series, surviving: pd.Series) -> float:
    """When a curve falls to a half, or the middle of its stay there. NaN if it never does."""
    reached, passed = time[surviving <= 0.5 + 1e-9], time[surviving < 0.5 - 1e-9]
    return (reached.min() + (passed.min() if len(passed) else time.max())) / 2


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
