"""How far batches explain the classes, and whether a model carries over to another batch."""

from ..._core.classifier.evaluation import BatchScores
from ..._text import some
from ..page import Page
from .estimates import estimate_table, shown


def add(page: Page, batches: BatchScores) -> None:
    alone = batches.alone
    page.section(f"Batches ({batches.column})")
    if alone.is_clear:
        page.text(
            f"Batch alone predicts the classes (AUC {shown(alone.value)}), so the scores above may "
            "reflect batches and not biology. Trust the scores on left-out batches more.",
            "warning",
        )
    else:
        page.text(f"Batch alone does not clearly predict the classes (AUC {shown(alone.value)}).")
    rows = {"AUC of batch alone": alone}
    rows |= {f"{name} on left-out batches": score for name, score in batches.left_out.items()}
    estimate_table(page, "batch-scores", ("score", "value"), rows)
    if batches.skipped:
        page.text(
            f"These batches could not be left out: {some(batches.skipped)}. Without each, and "
            "without its subjects, some class has too few samples to learn from.",
            "warning",
        )
    page.table(batches.each, "batches")
