"""From samples with times and events to one row for each subject."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._text import count, listed, some
from .cohort import Cohort

MAX_CURVES = 20  # as many as there are colours
# Blanks that follow the outcome more closely than chance does this often are no accident.
SELECTIVE_BLANKS = 0.01


@dataclass(frozen=True)
class FollowUp:
    cohort: Cohort  # the samples behind the rows
    data: pd.DataFrame  # time, event and group, by subject
    covariates: pd.DataFrame  # by subject: floats, or text for categories; NaN for a gap
    mixed: pd.Index  # subjects whose samples are in several subgroups


def follow_up(
    cohort: Cohort,
    time: pd.Series,
    event: pd.Series,
    sample_time: pd.Series | None,
    covariates: pd.DataFrame,
    min_size: int,
) -> FollowUp:
    """Each series is named after its column and indexed by sample. An event is 1, 0 or NaN."""
    time, event = time[cohort.samples], event[cohort.samples]
    _check_blanks(cohort.subjects, time, event)
    cohort = cohort.without((time + event).isna().to_numpy(), "without a time or an event")
    _require_agreement(cohort, event, "Give the outcome at the end of follow-up in every row")
    if sample_time is not None:
        cohort = _earliest(cohort, sample_time[cohort.samples], time[cohort.samples])
    _require_agreement(cohort, time)
    mixed = pd.Series(cohort.subgroup).groupby(cohort.subjects.to_numpy()).nunique() > 1
    cohort = _commonest(cohort)
    sizes = np.bincount(cohort.subgroup[~cohort.subjects.duplicated()], minlength=1)
    drawn = [g for g in np.argsort(-sizes, kind="stable")[:MAX_CURVES] if sizes[g] >= min_size]
    if not drawn:
        raise ValueError(
            f"No subgroup has {count(min_size, 'subject')} with both a time and an event; the "
            f"most is {sizes.max()}. Check the columns, or lower min_subgroup_size."
        )
    cohort = cohort.without(
        ~np.isin(cohort.subgroup, drawn),
        f"in subgroups of under {count(min_size, 'subject')}, or beyond the {MAX_CURVES} largest",
    )
    samples = cohort.samples
    data = pd.DataFrame({"time": time[samples], "event": event[samples] == 1})
    data = data.assign(group=cohort.subgroup).groupby(cohort.subjects).first()
    known = pd.DataFrame(index=data.index)
    for name, column in covariates.loc[samples].items():
        if column.dtype == float:
            known[name] = column.groupby(cohort.subjects).mean()
        else:
            _require_agreement(cohort, column)
            known[name] = column.groupby(cohort.subjects).first()
    return FollowUp(cohort, data, known, mixed.index[mixed])


def _check_blanks(subjects: pd.Series, time: pd.Series, event: pd.Series) -> None:
    """Leaving out the survivors, or those with the event, would bend every curve."""
    from scipy.stats import fisher_exact

    lacking = ~subjects.isin(subjects[time.notna() & event.notna()])
    once = event.notna() & (lacking | time.notna())
    once &= ~subjects.where(once).duplicated()
    kinds = {"without the event": once & (event == 0), "with the event": once & (event == 1)}
    counts = [[(rows & lacking).sum(), (rows & ~lacking).sum()] for rows in kinds.values()]
    selective = fisher_exact(counts)[1] < SELECTIVE_BLANKS
    for (kind, rows), (blank, filled), other in zip(kinds.items(), counts, counts[::-1]):
        if blank and (not filled or selective and blank * other[1] > filled * other[0]):
            raise ValueError(
                f"Column '{time.name}' is blank for {blank:,} of the "
                f"{count(blank + filled, 'subject')} {kind} ({some(time.index[rows & lacking], 3)})"
                f", and for {other[0]:,} of the {sum(other):,} others. Leaving them out would "
                "bias the curves. Everyone needs a time: to the event or, without one, to the "
                "last follow-up. To leave a subject out on purpose, blank the event too."
            )
    unmarked = time.index[lacking & time.notna()]
    if len(unmarked) and (event == 1).any() and not (event == 0).any():
        raise ValueError(
            f"Column '{event.name}' has only events, and is blank for {listed(unmarked)}, which "
            "have a time. If a blank means that the event did not happen, fill in a value that "
            "says so. If it means that nobody knows, blank the time too."
        )


def _earliest(cohort: Cohort, when: pd.Series, time: pd.Series) -> Cohort:
    undated = when.isna() & cohort.subjects.duplicated(keep=False)
    if undated.any():
        raise ValueError(
            f"Column '{when.name}' is blank for {listed(when.index[undated])}, so their subjects' "
            "earliest sample is not known. Fill these cells in, or blank their follow-up."
        )
    later = when > when.groupby(cohort.subjects).transform("min")
    longer = time > time.mask(later).groupby(cohort.subjects).transform("max")
    if (longer := longer & later).any():
        raise ValueError(
            f"Column '{time.name}' is greater than at the subject's first sample for "
            f"{listed(time.index[longer])}, so it looks like the time of the visit. Give the time "
            "until the event or the end of follow-up."
        )
    return cohort.without(later.to_numpy(), "later than their subject's first sample")


def _commonest(cohort: Cohort) -> Cohort:
    """The samples in the subgroup that their subject is in most often."""
    frame = pd.DataFrame({"subject": cohort.subject, "group": cohort.subgroup})
    votes = frame.groupby(["subject", "group"]).group.transform("size")
    top = votes == votes.groupby(frame.subject).transform("max")
    tied = frame.group.where(top).groupby(frame.subject).transform("nunique") > 1
    cohort = cohort.without(tied.to_numpy(), "of subjects who are equally often in two subgroups")
    return cohort.without(~top[~tied].to_numpy(), "outside their subject's commonest subgroup")


def _require_agreement(
    cohort: Cohort,
    column: pd.Series,
    remedy: str = "Give sample_time to use each subject's earliest sample",
) -> None:
    distinct = column[cohort.samples].groupby(cohort.subjects).nunique()
    if (distinct > 1).any():
        raise ValueError(
            f"Column '{column.name}' differs between several samples of "
            f"{listed(distinct.index[distinct > 1], 'subject')}, and each subject can count only "
            f"once. {remedy}, or keep the time of one sample per subject and blank the others. If "
            "these are families or cages, give a column that names the individuals as subjects."
        )
