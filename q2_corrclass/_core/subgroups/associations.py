"""Subgroups against every column of the metadata."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..._text import count, number, p_value, some
from ..arrays import Floats, Ints
from ..findings import Finding, Verdict
from ..resources import require_memory
from ..statistics.dependence import Dependence, dependence, working_memory
from .cohort import ALPHA, Cohort

MIN_FILLED = 10  # samples with a value; fewer could hardly reach significance among many columns
MAX_CATEGORIES = 100  # beyond this the rarest are pooled, which bounds the time that a test takes
MIN_SHUFFLES = 20_000
SHUFFLES_PER_COLUMN = 200  # so that one column among any number can reach q = 0.01
FEW_SUBJECTS = 6  # with fewer, even a perfect match turns up in over 5% of shuffles
NOTABLE = 10  # categories in a plot
NAMED = 3  # columns in the conclusion
POOLED = "all other values"
SUBJECT_NAME = re.compile(
    r"(host.?)?(subject|patient|participant|individual|person|donor|animal|mouse).?(id|name|number)?",
    re.IGNORECASE,
)
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Variable:
    """A metadata column, by sample: floats, or the names of categories; NaN for a blank."""

    values: pd.Series
    note: str = ""  # what was done to read it
    dates: bool = False  # the floats are days since 1970


@dataclass(frozen=True)
class Association:
    name: str
    test: Dependence
    samples: int
    numeric: bool
    dates: bool
    profile: pd.DataFrame  # by subgroup: the size and QUANTILES, or the count of each category
    contrast: str  # where it shows most
    notable: list[str]  # the categories that say most, if a plot cannot show them all
    note: str

    def q_is(self, q: float) -> str:
        return f"q {'≤' if self.test.bounded else '='} {p_value(q)}"


@dataclass(frozen=True)
class Associations:
    cohort: Cohort
    tested: list[Association]  # the significant first, by effect size; then the rest, by p
    q: Floats
    skipped: dict[str, str]  # why each other column was not tested
    shuffles: int
    repeats: list[str]  # columns that seem to name subjects, where none were given
    unread: dict[str, str] = field(default_factory=dict)  # why a column could not even be read

    @property
    def significant(self) -> list[Association]:
        return self.tested[: (self.q < ALPHA).sum()]

    def frame(self) -> pd.DataFrame:
        rows = [
            {
                "column": each.name,
                "effect_size": each.test.effect,
                "measure": "η" if each.numeric else "V",
                "q_value": q,
                "p_value": each.test.p,
                "contrast": each.contrast,
                "samples": each.samples,
                "subjects": each.test.subjects,
                "varies_within_subjects": each.test.varies,
                "p_between_subjects": each.test.between,
                "p_within_subjects": each.test.within,
            }
            for each, q in zip(self.tested, self.q)
        ]
        return pd.DataFrame(rows)

    def findings(self) -> list[Finding]:
        found = [self._conclusion(), *self.cohort.findings()]
        if self.repeats:
            text = (
                f"The tests take each sample to be from a different subject, but values repeat in "
                f"{some(self.repeats)}. If subjects were sampled more than once, the q-values are "
                "far too small: run again with that column as subjects."
            )
            found[1] = Finding("subjects", "no", text, "caveat")
        if self.unread:
            text = (
                f"{count(len(self.unread), 'column')} could not be read, and so went untested: "
                f"{some(self.unread)}. The reasons and remedies are listed below."
            )
            found.append(Finding("unread columns", "yes", text, "caveat"))
        for each, q in zip(self.tested, self.q):
            few = q >= ALPHA and each.test.subjects < FEW_SUBJECTS
            text = f"{_described(each, q)}: {each.contrast}."
            verdict: Verdict = "yes" if q < ALPHA else "cannot tell" if few else "no"
            found.append(Finding(f"column {each.name}", verdict, text))
        return found

    def _conclusion(self) -> Finding:
        subgroups, columns = len(set(self.cohort.subgroup)), count(len(self.tested), "column")
        subjects = self.cohort.subjects.nunique()
        if subgroups < 2:
            text = "There is only one subgroup to compare, so no column was tested."
        elif not self.tested:
            text = "No column could be tested. The reasons are listed below."
        elif found := self.significant:
            named = "; ".join(map(_described, found[:NAMED], self.q))
            text = (
                f"The {subgroups} subgroups go with {len(found):,} of {columns} tested"
                f"{', most strongly' if len(found) > NAMED else ''}: {named}. In "
                f"'{found[0].name}', {found[0].contrast}. If such a column describes how samples "
                "were handled (a kit, a run, a site), the subgroups may reflect that and not "
                "biology."
            )
            return Finding("associations", "yes", text, "conclusion")
        elif subjects < FEW_SUBJECTS:
            text = f"With {count(subjects, 'subject')}, no column can be told from chance."
        else:
            text = (
                f"No association was found between the {subgroups} subgroups and the {columns} "
                f"tested, in {count(subjects, 'subject')}. The nearest is "
                f"{_described(self.tested[0], self.q[0])}."
            )
            return Finding("associations", "no", text, "conclusion")
        return Finding("associations", "cannot tell", text, "conclusion")


def _described(each: Association, q: float) -> str:
    measure = "η" if each.numeric else "Cramér's V"
    return f"'{each.name}' ({measure} = {each.test.effect:.2f}, {each.q_is(q)})"


def large_subgroups(cohort: Cohort, min_size: int) -> Cohort:
    sizes = np.bincount(cohort.subgroup, minlength=1)
    if sizes.max() < min_size:
        raise ValueError(
            f"No subgroup has {count(min_size, 'sample')} to compare; the most is {sizes.max()}. "
            "Lower min_subgroup_size."
        )
    small = sizes[cohort.subgroup] < min_size
    return cohort.without(small, f"in subgroups of under {count(min_size, 'sample')}")


def associate(cohort: Cohort, variables: Iterable[Variable], seed: int) -> Associations:
    from statsmodels.stats.multitest import multipletests

    subjects, skipped, usable, repeats = cohort.subject, {}, [], []
    for variable in sorted(variables, key=lambda each: each.values.name):
        values = variable.values.reindex(cohort.samples)
        if (
            SUBJECT_NAME.fullmatch(values.name)
            and values[cohort.assumed].dropna().duplicated().any()
        ):
            repeats.append(values.name)
        if reason := _untestable(values, cohort, subjects):
            skipped[values.name] = reason
        else:
            usable.append(Variable(values, variable.note, variable.dates))
    shuffles = max(MIN_SHUFFLES, SHUFFLES_PER_COLUMN * len(usable))
    _require_memory(cohort, usable, shuffles)
    tested = [_associate(each, cohort, subjects, shuffles, seed) for each in usable]
    balanced = "Is the same mix in every subject, and no subject changes subgroup"
    skipped |= {each.name: balanced for each in tested if np.isnan(each.test.p)}
    tested = [each for each in tested if each.name not in skipped]
    p, effect = (np.array([getattr(each.test, n) for each in tested]) for n in ("p", "effect"))
    q = multipletests(p, method="fdr_bh")[1] if tested else p
    order = np.lexsort((-effect, np.where(q < ALPHA, 0, p)))
    return Associations(cohort, [tested[i] for i in order], q[order], skipped, shuffles, repeats)


def _require_memory(cohort: Cohort, variables: list[Variable], shuffles: int) -> None:
    """For the widest column, before the first is tested."""
    samples, groups = len(cohort.samples), len(np.unique(cohort.subgroup))
    widths = [each.values.nunique() for each in variables if each.values.dtype != float]
    width, sizes = min(max(widths, default=1), MAX_CATEGORIES), np.bincount(cohort.subject)
    require_memory(
        working_memory(samples, int((sizes > 1).sum()), width, groups, shuffles),
        f"Testing {samples:,} samples in {count(groups, 'subgroup')}",
        "Raise min_subgroup_size, use the coarse level, or leave out columns with many categories.",
    )


def _untestable(values: pd.Series, cohort: Cohort, subjects: Ints) -> str | None:
    filled = values.notna().to_numpy()
    codes, distinct = pd.factorize(values[filled])
    if values.name == cohort.column:
        return "Names the subjects"
    if filled.sum() < min(MIN_FILLED, len(filled)):
        return f"Mostly blank: {count(filled.sum(), 'value')}" if filled.any() else "Blank"
    if len(distinct) == 1:
        return "Has one value in every sample" + " that is not blank" * int(not filled.all())
    if values.dtype != float:
        if len(distinct) > max(2, len(codes) / 2):
            return f"Identifies samples: {len(distinct):,} values in {count(len(codes), 'sample')}"
        if len(distinct) == len(set(subjects[filled])) == len(set(zip(codes, subjects[filled]))):
            return "Identifies subjects: each has a value of its own"
    if len(set(cohort.subgroup[filled])) < 2:
        return "Has values in only one subgroup"
    return None


def _associate(
    variable: Variable, cohort: Cohort, subjects: Ints, shuffles: int, seed: int
) -> Association:
    filled, notes = variable.values.notna().to_numpy(), [variable.note]
    values, groups = variable.values[filled], cohort.subgroup[filled]
    if filled.mean() < 0.5:
        notes.append(f"Mostly blank: tested on the {count(len(values), 'sample')} with a value.")
    notable: list[str] = []
    if numeric := values.dtype == float:
        cells, by_group = values.to_numpy(), values.groupby(groups)
        profile = by_group.quantile(QUANTILES).unstack().assign(samples=by_group.size())
        contrast = _medians(values, groups, cohort.names, variable.dates)
    else:
        sizes = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        if len(sizes) > MAX_CATEGORIES:
            values = values.where(values.isin(sizes.index[: MAX_CATEGORIES - 1]), POOLED)
            notes.append(f"The rarest {len(sizes) - MAX_CATEGORIES + 1:,} values were pooled.")
        cells, categories = pd.factorize(values, sort=True)
        counts = np.zeros((len(cohort.names), len(categories)), np.int64)
        np.add.at(counts, (groups, cells), 1)
        profile = pd.DataFrame(counts, columns=categories)[counts.any(axis=1)]
        profile = profile.iloc[
            :, pd.to_numeric(categories, "coerce").fillna(np.inf).argsort(kind="stable")
        ]
        contrast, notable = _excess(profile, cohort.names)
    test = dependence(cells, numeric, groups, subjects[filled], shuffles, seed)
    note = " ".join(filter(None, notes))
    return Association(
        values.name, test, len(values), numeric, variable.dates, profile, contrast, notable, note
    )


def _medians(values: pd.Series, groups: Ints, names: list[str], dates: bool) -> str:
    """Of the subgroup whose ranks stand out most."""
    centred = (values.rank() - (len(values) + 1) / 2).groupby(groups)
    deviate = centred.sum() / np.sqrt(centred.size() * (len(values) - centred.size()))
    group = (deviate.abs().round(6) - 1e-7 * centred.size() / len(values)).idxmax()
    inside, outside = values[groups == group], values[groups != group]
    measure = "mean" if inside.median() == outside.median() else "median"
    show = (lambda days: str(np.datetime64(round(days), "D"))) if dates else number
    return (
        f"the {measure} is {show(inside.agg(measure))} in {names[group]} and "
        f"{show(outside.agg(measure))} in the rest"
    )


def _excess(counts: pd.DataFrame, names: list[str]) -> tuple[str, list[str]]:
    """The subgroup and category that meet most beyond chance, and the categories that do."""
    cells = counts.to_numpy()
    rows, columns, total = cells.sum(axis=1)[:, None], cells.sum(axis=0), cells.sum()
    expected = rows * columns / total
    residuals = (cells - expected) / np.sqrt(expected * (1 - rows / total) * (1 - columns / total))
    # Of two subgroups, both stand out equally, and the smaller one says more.
    best = (residuals.round(6) - 1e-7 * rows / total).argmax()
    row, column = np.unravel_index(best, cells.shape)
    inside, size = cells[row, column], rows[row, 0]
    notable = np.sort(np.argsort(-residuals.max(axis=0), kind="stable")[:NOTABLE])
    text = (
        f"{some([counts.columns[column]])} is {inside / size:.0%} of {names[counts.index[row]]} "
        f"and {(columns[column] - inside) / (total - size):.0%} of the rest"
    )
    return text, [name for name in counts.columns[notable] if name != POOLED]
