"""The predictions for a table with the features behind each, and what a report says of them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..._text import count, number, some
from ..arrays import Bools, Floats, Ints, Matrix, check_codes, dense, row_blocks
from ..classifier.linear_algebra import class_means
from ..classifier.model import Classifier
from ..classifier.records import Classification, FittedClassifier
from ..findings import Finding
from ..model import UNLIKE
from ..preparation.panel import measured
from ..resources import require_memory
from ..schema import stored
from ..table import Groups, Table
from .contributions import Contributions, contributions, require_parts
from .panel import Panel

BYTES_PER_CELL = 48  # of a table without zeros, as BIOM holds and writes it
LEADING, OF_SAMPLE = 25, 12  # features of the heatmap, and of one sample's chart
NAMED = 5  # classes in one sentence


@stored("explanation")
@dataclass(frozen=True, kw_only=True)
class Explanation(Classification):
    """What a report shows of the contributions. "Explained" samples are the classified ones."""

    features: Annotated[tuple[str, ...], "used"]  # those that the model uses
    relative: bool  # values are percentages of the sample
    zero_is_absent: bool
    log_odds: Annotated[Floats, "explained"]
    baseline: Annotated[Floats, "explained"]
    total: Annotated[Floats, "explained"]  # of a sample's contributions
    largest: Annotated[Ints, "explained", "largest"]  # the features that moved it furthest
    largest_parts: Annotated[Floats, "explained", "largest"]
    largest_values: Annotated[Floats, "explained", "largest"]
    extremes: Annotated[Ints, "explained", 2]  # the feature most toward and most against, or -1
    order: Annotated[Ints, "used"]  # those that contribute most come first
    leading_parts: Annotated[Floats, "explained", None]  # of the first in that order
    means: Annotated[Floats, "given", "used"]  # contributions, in each class that was predicted
    medians: Annotated[Floats, "given"]  # of the feature with the highest mean, where it helped

    def __post_init__(self) -> None:
        super().__post_init__()
        if (len(self.total), len(self.means)) != (len(self.toward), len(self.given)):
            raise ValueError("its contributions have the wrong shape")
        columns = np.r_[self.largest.ravel(), self.extremes.ravel(), self.order]
        check_codes(columns, len(self.features), "features", least=-1)

    @property
    def toward(self) -> Ints:
        return self.predicted[self.classified]

    @property
    def given(self) -> Ints:
        return np.unique(self.toward)

    @property
    def remainder(self) -> Floats:
        return self.log_odds - self.baseline - self.total

    def findings(self, names: list[str]) -> list[Finding]:
        """`names` are the features' labels."""
        left, split = np.abs(self.remainder).sum(), np.abs(self.total).sum()
        covered, sizes = split / (split + left) if left else 1, np.bincount(self.toward)
        leaders = [
            f"for '{self.classes[code]}' ({count(sizes[code], 'sample')}), "
            + self._typical(names[mean.argmax()], median)
            for code, mean, median in zip(self.given[:NAMED], self.means, self.medians)
        ]
        text = (
            "What did most, on average, to give samples their class was: "
            f"{'; '.join(leaders)}{'; and so on' * (len(self.means) > NAMED)}."
        )
        if round(covered, 2) < 1:
            text += f" Of all that moved the samples, {1 - covered:.0%} belongs to no one feature."
        findings = [Finding("explained", "yes" if covered > 0.5 else "no", text, "conclusion")]
        if covered <= 0.5:
            text = "Most is in the remainder, so the features shown did not decide these samples."
            findings.append(Finding("remainder", "yes", text, "caveat"))
        if len(unlike := self.ids[self.status == UNLIKE]):
            text = (
                f"Unlike every class: {count(len(unlike), 'sample')} ({some(unlike, 3)}). For "
                "these, neither the class nor the reasons for it can be trusted."
            )
            findings.append(Finding("unlike", "yes", text))
        trained = np.count_nonzero(~self.held_out & self.classified)
        if not trained:
            return [*findings, Finding("overlap", "no", "None of these samples was trained on.")]
        text = (
            f"The classifier was trained on {trained:,} of these samples. It has learned their own "
            "quirks, so their log-odds are larger than those of new samples would be."
        )
        return [*findings, Finding("overlap", "yes", text, "caveat")]

    def _typical(self, name: str, median: float) -> str:
        if self.zero_is_absent and not (median and self.relative):
            return f"the {'presence' if median else 'absence'} of {name}"
        return f"{name}, typically at {number(median, 2)}{'%' * self.relative}"


def explain(
    fitted: FittedClassifier, table: Table, batches: Groups | None = None
) -> tuple[Explanation, Floats]:
    """With every contribution: classified samples × the model's features."""
    model, preparation = fitted.model, fitted.model.preparation
    require_parts(model)
    require_memory(
        float(BYTES_PER_CELL) * len(table.samples) * len(model.kept),
        f"The contributions of {len(model.kept):,} features to {len(table.samples):,} samples",
        "Explain fewer samples at a time: each gets the same answer alone as in company.",
    )
    record, x = fitted.classify(table, batches=batches), preparation.match(table)
    found, scale = _by_batch(model, x, record, batches), preparation.scale
    parts, values = found.parts, measured(x[record.classified], model.kept, scale)
    rows, codes = np.arange(len(parts))[:, None], np.unique(found.toward, return_inverse=True)[1]
    means, sizes = (class_means(each, codes, np.ones(len(codes))) for each in (parts, abs(parts)))
    order, largest = np.argsort(-sizes.max(axis=0), kind="stable"), _largest(parts)
    extremes = np.column_stack([parts.argmax(axis=1), parts.argmin(axis=1)])
    leaders = enumerate(means.argmax(axis=1))
    medians = [_where_it_helped(values, parts, codes == code, column) for code, column in leaders]
    explanation = Explanation(
        **vars(record),
        features=tuple(preparation.features[column] for column in model.kept),
        relative=scale.relative,
        zero_is_absent=scale.zero_is_absent,
        log_odds=found.log_odds,
        baseline=found.baseline,
        total=parts.sum(axis=1),
        largest=largest,
        largest_parts=parts[rows, largest],
        largest_values=dense(values[rows, largest]),
        extremes=np.where(parts[rows, extremes] * [1, -1] > 0, extremes, -1),
        order=order,
        leading_parts=parts[:, order[:LEADING]],
        means=means,
        medians=np.array(medians),
    )
    return explanation, parts


def _where_it_helped(values: Matrix, parts: Floats, members: Bools, column: int) -> float:
    """A feature's median in the members that it moved toward their class. Among all of them, a
    marker that a minority has would seem to act by its absence."""
    helped = members & (parts[:, column] > 0)
    return float(np.median(dense(values[:, [column]])[helped if helped.any() else members]))


def _by_batch(
    model: Classifier | Panel, x: Matrix, record: Classification, batches: Groups | None
) -> Contributions:
    """Each batch by the model that judged it."""
    members, pieces = [], []
    for rows, centred, _ in model.by_batch(x, record.classified, batches):
        assert isinstance(centred, Classifier | Panel)
        members.append(rows)
        pieces.append(contributions(centred, x[rows], record.probabilities[rows]))
    if len(pieces) == 1:
        return pieces[0]
    order, fields = np.concatenate(members).argsort(), zip(*(vars(p).values() for p in pieces))
    return Contributions(*(np.concatenate(field)[order] for field in fields))


def _largest(parts: Floats) -> Ints:
    most, found = min(OF_SAMPLE, parts.shape[1]), []
    for rows in row_blocks(*parts.shape):
        sizes = -np.abs(parts[rows])
        top = np.sort(np.argpartition(sizes, most - 1, axis=1)[:, :most], axis=1)
        order = np.take_along_axis(sizes, top, 1).argsort(axis=1, kind="stable")
        found.append(np.take_along_axis(top, order, 1))
    return np.vstack(found)
