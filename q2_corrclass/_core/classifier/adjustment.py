"""How covariates go with the classes, and what the table adds beyond them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._text import count, some
from ..arrays import Bools, Floats, Ints
from ..covariates import Covariate
from ..statistics.curves import log_odds
from ..statistics.scores import Estimate, Scorer
from .confounders import columns_of, regress
from .records import Design

MAX_COVARIATES = 50
MAX_LEVELS = 100  # of a covariate
MAX_STRATA = 10  # the commonest categories are shown; numbers with more values are cut in thirds
LEAST_UNITS = 3  # of a class, for a score among some of the samples


@dataclass(frozen=True)
class Gain:
    """The AUC of the covariates without and with the table, on the same samples."""

    samples: int
    without: Estimate
    with_table: Estimate
    gain: Estimate


@dataclass(frozen=True)
class CovariateScores:
    each: dict[str, Estimate]  # the AUC of each alone, the strongest first
    together: Estimate
    beyond: Gain | None  # None if gaps leave too few samples
    by_class: pd.DataFrame
    strata: pd.DataFrame
    unused: dict[str, str]  # and why

    @property
    def telling(self) -> list[str]:
        return [name for name, alone in self.each.items() if alone.is_clear]


def fault(covariate: Covariate) -> str:
    """Why it cannot be used, if it cannot."""
    known = covariate.values[covariate.known]
    distinct = len(np.unique(known))
    if distinct < 2:
        return "is the same in every sample that has it" if distinct else "is blank"
    if covariate.levels and distinct > min(MAX_LEVELS, max(2, len(known) / 2)):
        return f"has {distinct:,} different texts, such as {some(covariate.levels, 3)}"
    return ""


def require_usable(covariates: tuple[Covariate, ...], every: bool) -> None:
    """`every` one, if the user named them, or else at least one."""
    faults = [f"'{each.name}' {fault(each)}" for each in covariates if fault(each)]
    if faults and (every or len(faults) == len(covariates)):
        raise ValueError(
            f"Among the labelled samples, covariate {'; '.join(faults[:5])}. Choose "
            "covariate_columns that hold numbers, or categories with several samples in each."
        )
    if (usable := len(covariates) - len(faults)) > MAX_COVARIATES:
        raise ValueError(
            f"There are {count(usable, 'covariate')}, and the limit is {MAX_COVARIATES}. "
            "Choose those that could go with the classes, with covariate_columns."
        )


def score_covariates(
    design: Design, classes: tuple[str, ...], probabilities: Floats, scorer: Scorer
) -> CovariateScores:
    """`probabilities` are the held-out ones of the labelled samples. Samples are compared within
    their fold: a category ties many, and the folds would break those ties against the labels."""
    labels, folds = design.labels, design.folds
    used = {each.name: each for each in design.covariates if not fault(each)}
    blocks = {name: columns_of(each) for name, each in used.items()}
    alone = {name: scorer.auc(regress([b], labels, folds), folds) for name, b in blocks.items()}
    alone = dict(sorted(alone.items(), key=lambda item: -item[1].value))
    without = regress(list(blocks.values()), labels, folds)
    odds = log_odds(probabilities)[:, -1 if len(classes) == 2 else 0 :]
    joint = regress([*blocks.values(), odds / (odds.std(axis=0) + 1e-12)], labels, folds)
    # Where a covariate that matters has a gap, the table would gain just by guessing it.
    rows = np.ones(len(labels), bool)
    for name in alone:
        rows &= used[name].known | (not alone[name].is_clear)
    beyond, among = None, _scorer_of(design, rows)
    if among and len(among.classes) == len(classes):
        old, new, within = without[rows], joint[rows], folds[rows]
        if among.auc(old, within).value < 0.5:  # a gain counts from chance, never from below it
            old = np.zeros_like(old)
        gain = among.gain(new, old, within)
        beyond = Gain(len(old), among.auc(old, within), among.auc(new, within), gain)
    strata = []
    for name in alone:
        for stratum, inside in _strata(used[name]):
            among = _scorer_of(design, inside)
            found = among.auc(probabilities[inside]) if among else (np.nan,) * 3
            strata.append((name, stratum, int(inside.sum()), *found))
    return CovariateScores(
        alone,
        scorer.auc(without, folds),
        beyond,
        pd.DataFrame(
            [(name, *row) for name in alone for row in _by_class(used[name], labels)],
            columns=["covariate", "summary", *(f"in {name}" for name in classes)],
        ),
        pd.DataFrame(strata, columns=["covariate", "stratum", "samples", "auc", "low", "high"]),
        {each.name: fault(each) for each in design.covariates if fault(each)},
    )


def _scorer_of(design: Design, rows: Bools) -> Scorer | None:
    """If two classes have enough units among these samples."""
    if not rows.any():
        return None
    scorer = Scorer(design.labels[rows], design.independent[rows], cross_validated=True)
    return scorer if (scorer.members >= LEAST_UNITS).sum() > 1 else None


def _strata(covariate: Covariate) -> Iterator[tuple[str, Bools]]:
    values, known = covariate.values, covariate.known
    distinct, sizes = np.unique(values[known], return_counts=True)
    if _is_categorical(covariate):
        for value in np.sort(distinct[np.argsort(-sizes, kind="stable")[:MAX_STRATA]]):
            name = covariate.levels[int(value)] if covariate.levels else f"{value:g}"
            yield name, values == value
    else:
        third = np.quantile(values[known], [1 / 3, 2 / 3]).searchsorted(values)
        for inside in (known & (third == number) for number in np.unique(third[known])):
            low, high = values[inside].min(), values[inside].max()
            yield f"{low:g}" + f" to {high:g}" * bool(high > low), inside
    if not known.all():
        yield "(not known)", ~known


def _by_class(covariate: Covariate, labels: Ints) -> Iterator[tuple[str, ...]]:
    """As the first table of a paper has it."""
    members = [labels == label for label in range(labels.max() + 1)]
    numeric = not _is_categorical(covariate)
    if numeric:
        cells = (covariate.values[inside & covariate.known] for inside in members)
        form = "{:.4g} ({:.4g} to {:.4g})".format
        medians = (form(*np.quantile(v, [0.5, 0.25, 0.75])) if len(v) else "" for v in cells)
        yield "median (quartiles)", *medians
    for name, has in _strata(covariate):
        if not (numeric and covariate.known[has].any()):
            yield name, *(f"{has[each].sum():,} ({has[each].mean():.0%})" for each in members)


def _is_categorical(covariate: Covariate) -> bool:
    return bool(covariate.levels) or len(np.unique(covariate.values[covariate.known])) <= MAX_STRATA
