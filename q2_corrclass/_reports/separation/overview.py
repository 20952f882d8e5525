"""What a reader must know about the samples, features and settings behind the numbers."""

import numpy as np
import pandas as pd

from ..._core.classifier.combiner import EVIDENCE
from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.published import USUAL_MAX_DIMENSION
from ..._core.classifier.records import Classification
from ..._core.model import EMPTY, UNLIKE
from ..._text import count, some
from ..page import Page, listed


def cautions(page: Page, record: Classification, truth: Evaluation) -> None:
    trained = np.count_nonzero(~record.held_out)
    if trained and truth.scores and record.held_out[truth.scored].all():
        caution = "They are left out of the scores."
    else:
        caution = "Their predictions are far better than those of new samples would be."
    if trained:
        page.text(
            f"The classifier was trained on {trained:,} of these samples, to judge by their IDs. "
            f"{caution} For honest scores on a training set, use classify-samples.",
            "warning",
        )
    if truth.scores and not (truth.subject_column and _kept_together(record)):
        page.text(
            "No subjects were given, so this assumed independent samples. If some come from the "
            "same person, animal or family, the scores may be far too good: give subjects.",
            "warning",
        )
    if truth.strangers:
        page.text(
            f"The classifier has no class for {count(sum(truth.strangers.values()), 'sample')} "
            f"labelled {some(truth.strangers)}. They are left out of the scores.",
            "warning",
        )
    if not truth.scores:
        predicted = np.bincount(record.predicted[record.classified], minlength=len(record.classes))
        page.text(
            f"The {record.summary.settings.rule} rule classified "
            f"{count(predicted.sum(), 'sample')}, "
            f"with {np.count_nonzero(record.status == UNLIKE):,} unlike every class. "
            "No labels are known, so there are no scores.",
            "finding",
        )
        page.table(
            pd.DataFrame({"predicted class": record.classes, "samples": predicted}), "counts"
        )


def _kept_together(record: Classification) -> bool:
    return record.validation is None or record.summary.training.subjects.column is not None


def methods(page: Page, record: Classification, truth: Evaluation) -> None:
    summary, training, settings = record.summary, record.summary.training, record.summary.settings
    samples = np.array(record.samples, object)
    sizes = ", ".join(f"{name} ({size:,})" for name, size in zip(record.classes, summary.sizes))
    dropped = "least variable" if training.kind == "continuous" else "rare"
    facts = {
        "Rule": settings.rule,
        "Table read as": training.kind,
        "Training samples": f"{summary.sizes.sum():,}: {sizes}",
        "Features": (
            f"{summary.kept:,} of {summary.features:,} used, "
            f"{summary.features - summary.kept:,} left out as {dropped}; "
            f"correlations among {summary.compared:,}"
        ),
        "Samples classified": f"{record.classified.sum():,} of {len(samples):,}",
        "Samples scored": f"{len(truth.scored):,}",
        "Unlike every class": listed(samples[record.status == UNLIKE]),
        "Empty, so not classified": listed(samples[record.status == EMPTY]),
    }
    if record.validation:
        design = record.validation.design
        folds = len(np.unique(design.folds))
        plan = f"{folds} stratified folds"
        if folds < design.folds_asked:
            plan += f" (the smallest class allows no more; {design.folds_asked} were asked for)"
        if training.subjects.column:
            plan += f", keeping together each of {count(design.subjects.max() + 1, 'subject')}"
        facts["Cross-validation"] = f"{plan}. Everything is learned inside the folds."
    reasons = {
        "no label (classified by the final model)" if record.validation else "no label": (
            training.unlabelled
        ),
        "empty": training.empty,
        "not in the metadata": training.unlisted,
    }
    facts |= {f"Not trained on: {reason}": listed(ids) for reason, ids in reasons.items() if ids}
    if settings.rule == "published":
        largest = min(settings.max_dimension or USUAL_MAX_DIMENSION, summary.sizes.min())
        facts["Settings"] = (
            f"alpha {settings.alpha:g}; artificial dimensions from 2 to at most {largest}, "
            f"in steps of {settings.dimension_step}"
        )
    else:
        weights = (f"{kind} {weight:.2f}" for kind, weight in zip(EVIDENCE, summary.weights))
        facts["Weights of the evidence"] = ", ".join(weights)
    facts["Other settings" if "Settings" in facts else "Settings"] = (
        f"min_prevalence {settings.min_prevalence:g}; prior {settings.prior}; "
        f"random_state {settings.random_state}"
    )
    page.section("Samples, features and settings")
    page.facts(facts)
    left_out = [(sample, reason) for reason, ids in reasons.items() for sample in ids]
    if left_out:
        frame = pd.DataFrame(left_out, columns=["sample-id", "reason"])
        page.download("not-trained-on", frame, "Samples not trained on")
