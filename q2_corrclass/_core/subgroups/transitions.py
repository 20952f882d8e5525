"""How often subjects change subgroup from one visit to the next."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._text import count
from ..findings import Finding
from .associations import FEW_SUBJECTS
from .cohort import Cohort


@dataclass(frozen=True)
class Transitions:
    column: str
    dates: bool  # times are days since 1970
    visits: pd.DataFrame  # subject, time and group, in order
    steps: pd.DataFrame  # subject, start, end, before and after, for each two visits in a row
    undated: pd.Index  # samples without a time
    ambiguous: pd.Index  # samples of a subject and time that disagree about the subgroup

    @property
    def counts(self) -> pd.DataFrame:
        """Steps from each subgroup (rows) to each (columns)."""
        groups = np.unique(self.steps[["before", "after"]])
        found = pd.crosstab(self.steps.before, self.steps.after)
        return found.reindex(index=groups, columns=groups, fill_value=0)

    def finding(self) -> Finding:
        name, steps = "more lasting than chance", self.steps
        if steps.empty:
            text = "No subject has a subgroup at two different times, so no change can be seen."
            return Finding(name, "cannot tell", text, "conclusion")
        changes = (steps.before != steps.after).groupby(steps.subject).agg(["sum", "size"])
        counts, (changed, total) = self.counts, changes.sum()
        chance = 1 - counts.sum(axis=1) @ counts.sum(axis=0) / total**2
        text = (
            f"Subjects changed subgroup in {changed:,} of {count(total, 'step')} from one visit to "
            f"the next ({changed / total:.0%}{{}}), and {(changes['sum'] > 0).sum():,} of "
            f"{count(len(changes), 'subject')} changed at least once. If a visit said nothing of "
            f"the next, {chance:.0%} of steps would be changes."
        )
        if len(changes) < FEW_SUBJECTS or not chance:
            return Finding(name, "cannot tell", text.format(""), "conclusion")
        low, high = rate_interval(changes["sum"], changes["size"])
        text = text.format(f"; 95% CI {low:.0%} to {high:.0%}")
        return Finding(name, "yes" if high < chance else "no", text, "conclusion")


def rate_interval(hits: pd.Series, trials: pd.Series) -> tuple[float, float]:
    """Wilson's 95% interval for a rate, with the number of trials cut to what these subjects'
    are worth (Korn and Graubard 1998). Where all are alike, each subject is worth one."""
    from scipy.stats import norm, t
    from statsmodels.stats.proportion import proportion_confint

    subjects, total = len(hits), trials.sum()
    rate = hits.sum() / total
    variance = ((hits - rate * trials) ** 2).sum() / total**2 * subjects / (subjects - 1)
    worth = min(total, rate * (1 - rate) / variance) if variance > 1e-15 else subjects
    worth *= (norm.ppf(0.975) / t.ppf(0.975, subjects - 1)) ** 2
    return proportion_confint(rate * worth, worth, method="wilson")


def transitions(cohort: Cohort, time: pd.Series, dates: bool = False) -> Transitions:
    frame = pd.DataFrame({"subject": cohort.subjects, "time": time[cohort.samples]})
    frame = frame.assign(group=cohort.subgroup)
    dated = frame.dropna()
    agreed = dated.groupby(["subject", "time"]).group.transform("nunique") == 1
    visits = dated[agreed].drop_duplicates().sort_values(["subject", "time"])
    first, second = visits[:-1].reset_index(drop=True), visits[1:].reset_index(drop=True)
    steps = first.rename(columns={"time": "start", "group": "before"})
    steps = steps.assign(end=second.time, after=second.group)[first.subject == second.subject]
    left_out = frame.index[frame.time.isna()], dated.index[~agreed]
    return Transitions(time.name, dates, visits, steps, *left_out)
