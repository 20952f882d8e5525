"""What separates the classes: abundance, correlation structure, or sequencing depth."""

from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import Classification
from ..page import Page
from .estimates import auc_plot, estimate_table

NAMES = {
    "abundance": "Abundance alone",
    "structure": "Correlation structure alone",
    "depth": "Sequencing depth alone",
    "similarity": "Similarity of ranks alone",
    "distortion": "Distortion φ alone",
}
NOTES = {
    "structure": "Correlation structure is judged after each feature is given the same "
    "distribution in all classes.",
    "distortion": "Similarity and φ follow both abundance and structure; this φ is the calibrated "
    "rule's, with unsigned terms.",
}


def add(page: Page, record: Classification, truth: Evaluation) -> None:
    rows = {"The classifier": truth.scores["AUC"]}
    rows |= {name: truth.evidence[kind] for kind, name in NAMES.items() if kind in truth.evidence}
    caption = f"How well each kind of evidence tells the classes of {record.summary.column} apart."
    if record.summary.settings.rule != "calibrated":
        caption += " The first row is of the rule that decided, and the others of all the features."
    auc_plot(page, "explanation", rows, caption)
    estimate_table(page, "explanation", ("evidence", "held-out AUC"), rows)
    notes = [note for kind, note in NOTES.items() if kind in truth.evidence]
    if any(auc.value < 0.5 for auc in rows.values()):
        notes.append(
            "An AUC below 0.5 means no signal: holding samples out tilts the rest the other way."
        )
    page.text(" ".join(notes), "note")
