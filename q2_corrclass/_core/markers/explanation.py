"""The predictions for a table with the features behind each, and what a report says of them."""

from dataclasses import dataclass

import numpy as np

from ..._text import count, number, some
from ..arrays import Floats, Ints, Matrix, dense, row_blocks
from ..classifier.linear_algebra import class_means
from ..classifier.model import Classifier
from ..classifier.records import Classification, FittedClassifier
from ..findings import Finding
from ..model import UNLIKE
from ..preparation.panel import measured
from ..preparation.scale import Scale
from ..resources import require_memory
from ..table import Groups, Table
from .contributions import Contributions, contributions, require_parts
from .panel import Panel

BYTES_PER_CELL = 64  # of a table without zeros, as BIOM holds and writes it


@dataclass(frozen=True)
class Explanation:
    record: Classification  # of the whole table
    rows: Ints  # the samples that could be classified; all below is of these
    features: list[str]  # those that the model uses
    values: Matrix  # as `measured`
    scale: Scale
    found: Contributions

    @property
    def samples(self) -> list[str]:
        return [self.record.samples[row] for row in self.rows]

    def by_class(self) -> tuple[Ints, Floats, Floats]:
        """The classes that were predicted, and in each the features' mean and mean size."""
        classes, codes = np.unique(self.found.toward, return_inverse=True)
        parts, each = self.found.parts, np.ones(len(codes))
        return classes, class_means(parts, codes, each), class_means(np.abs(parts), codes, each)

    def largest(self, most: int) -> Ints:
        """Samples × `most`: the features that moved each sample furthest, either way."""
        parts = self.found.parts
        most, found = min(most, parts.shape[1]), []
        for rows in row_blocks(*parts.shape):
            sizes = -np.abs(parts[rows])
            top = np.sort(np.argpartition(sizes, most - 1, axis=1)[:, :most], axis=1)
            order = np.take_along_axis(sizes, top, 1).argsort(axis=1, kind="stable")
            found.append(np.take_along_axis(top, order, 1))
        return np.vstack(found)

    def findings(self, names: list[str]) -> list[Finding]:
        """`names` are the features' labels."""
        record, found = self.record, self.found
        left, split = np.abs(found.remainder).sum(), np.abs(found.parts.sum(axis=1)).sum()
        covered, (classes, means, _) = split / (split + left or 1), self.by_class()
        leaders = [
            self._leader(code, mean.argmax(), names) for code, mean in zip(classes[:5], means)
        ]
        text = (
            f"Features account for {covered:.0%} of how far the log-odds of "
            f"{count(len(self.rows), 'sample')} lie from their baselines. On average, the feature "
            "that did most for a predicted class was: "
            f"{'; '.join(leaders)}"
            f"{'; and so on' * (len(classes) > len(leaders))}."
        )
        findings = [Finding("explained", "yes" if covered > 0.5 else "no", text, "conclusion")]
        if covered <= 0.5:
            text = "Most is in the remainder, so the features shown did not decide these samples."
            findings.append(Finding("remainder", "yes", text, "caveat"))
        if len(unlike := record.ids[record.status == UNLIKE]):
            text = (
                f"Unlike every class: {count(len(unlike), 'sample')} ({some(unlike, 3)}). For "
                "these, neither the class nor the reasons for it can be trusted."
            )
            findings.append(Finding("unlike", "yes", text))
        trained = np.count_nonzero(~record.held_out[self.rows])
        if not trained:
            return [*findings, Finding("overlap", "no", "None of these samples was trained on.")]
        text = (
            f"The classifier was trained on {trained:,} of these samples. It has learned their own "
            "quirks, so their log-odds are larger than those of new samples would be."
        )
        return [*findings, Finding("overlap", "yes", text, "caveat")]

    def _leader(self, code: int, column: int, names: list[str]) -> str:
        """With its median, since a feature can count by being high or by being low."""
        values = dense(self.values[:, [column]])[self.found.toward == code]
        median = f"{number(float(np.median(values)), 2)}{'%' * self.scale.relative}"
        given = f"'{self.record.classes[code]}' ({count(len(values), 'sample')})"
        return f"for {given}, {names[column]}, with a median of {median}"


def explain(fitted: FittedClassifier, table: Table, batches: Groups | None = None) -> Explanation:
    model, preparation = fitted.model, fitted.model.preparation
    require_parts(model)
    require_memory(
        float(BYTES_PER_CELL) * len(table.samples) * len(model.kept),
        f"The contributions of {len(model.kept):,} features to {len(table.samples):,} samples",
        "Explain fewer samples at a time: each gets the same answer alone as in company.",
    )
    record = fitted.classify(table, batches=batches)
    rows = np.flatnonzero(record.classified)
    x, pieces = preparation.match(table), []
    for own, centred, _ in model.by_batch(x, record.classified, batches):
        assert isinstance(centred, Classifier | Panel)
        pieces.append((own, contributions(centred, x[own], record.probabilities[own])))
    found = pieces[0][1]
    if len(pieces) > 1:
        order = np.concatenate([own for own, _ in pieces]).argsort()
        fields = zip(*(vars(piece).values() for _, piece in pieces))
        found = Contributions(*(np.concatenate(field)[order] for field in fields))
    return Explanation(
        record,
        rows,
        [preparation.features[column] for column in model.kept],
        measured(x[rows], model.kept, preparation.scale),
        preparation.scale,
        found,
    )
