"""What a reader must know about the samples, features and settings behind the numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..._core.classifier.combiner import EVIDENCE
from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.published import USUAL_MAX_DIMENSION
from ..._core.classifier.records import Classification
from ..._core.model import CENTRED, EMPTY, UNLIKE
from ..._text import count, listed, number, some
from ..page import Page


def facts(page: Page, record: Classification, truth: Evaluation) -> None:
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
    if settings.rule not in ("calibrated", "published"):
        facts["Features"] = f"{summary.kept:,} of {summary.features:,} chosen as markers"
    if record.validation:
        design = record.validation.design
        folds = len(np.unique(design.folds))
        plan = f"{folds} stratified folds"
        if folds < design.folds_asked:
            plan += f" (the smallest class allows no more; {design.folds_asked} were asked for)"
        if truth.unit_column:
            plan += f", keeping together each of {count(truth.units, *truth.unit_names)}"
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
    elif settings.rule == "calibrated":
        weights = (f"{kind} {weight:.2f}" for kind, weight in zip(EVIDENCE, summary.weights))
        facts["Weights of the evidence"] = ", ".join(weights)
    unmatched = settings.match_depth and summary.reads_kept is None
    facts["Other settings" if "Settings" in facts else "Settings"] = (
        f"min_prevalence {settings.min_prevalence:g}; prior {settings.prior}; "
        f"match_depth {settings.match_depth}{' (does not apply)' * unmatched}; "
        f"random_state {settings.random_state}"
    )
    page.section("Samples, features and settings")
    page.facts(facts, download="settings")
    if twice := training.duplicates:
        rows = [(sample, ids[0]) for ids in twice for sample in ids[1:]]
        frame = pd.DataFrame(rows, columns=["sample-id", "duplicate of"])
        page.download("duplicates", frame, "Training samples entered more than once")
    left_out = [(sample, reason) for reason, ids in reasons.items() for sample in ids]
    if left_out:
        frame = pd.DataFrame(left_out, columns=["sample-id", "reason"])
        page.download("not-trained-on", frame, "Samples not trained on")


def methods(page: Page, record: Classification, truth: Evaluation, how: str = "") -> None:
    """`how` says how a rule other than the calibrated and the published one decides."""
    summary, kind = record.summary, record.summary.training.kind
    sizes = "; ".join(f"{name}, {size:,}" for name, size in zip(record.classes, summary.sizes))
    sentences = [
        f"A classifier of '{summary.column}' was trained on {count(summary.sizes.sum(), 'sample')} "
        f"({sizes}), using {summary.kept:,} of {count(summary.features, 'feature')}, read as "
        f"{kind}{' values' * (kind == 'continuous')}."
    ]
    if summary.reads_kept is not None:
        sentences.append(
            f"The classes{', held-out samples included,' * bool(record.validation)} were "
            "subsampled to the same distribution of sequencing depth"
            + ", taking each sample's smallest proportion as one read" * (kind == "proportions")
            + f", which kept {summary.reads_kept:.0%} of the reads."
        )
    if summary.batch_column:
        sentences.append(
            f"It was fitted to the differences within batches (column '{summary.batch_column}')."
        )
    sentences += [how or _rule(record), *_decision(record), *_assessment(record, truth)]
    page.methods(
        " ".join(sentences),
        cite=("racedo2021",) * (summary.settings.rule in ("calibrated", "published")),
    )


def _rule(record: Classification) -> str:
    if record.summary.settings.rule == "published":
        return (
            "Each sample was assigned to the class whose correlation structure it distorted least "
            f"(Racedo et al. 2021), with alpha = {record.summary.settings.alpha:g}."
        )
    if record.summary.settings.rule != "calibrated":
        return "Samples were classified by a logistic model of this panel of features."
    words = (
        "similarity of feature ranks (kernel ridge regression)",
        "shifts in abundance (a linear discriminant)",
        "the fit to each class's correlations",
        "the distortion φ of those correlations (Racedo et al. 2021)",
    )
    weights = record.summary.weights
    parts = [
        f"{words[kind]}, weight {number(round(weights[kind], 2))}"
        for kind in np.argsort(-np.abs(weights))
        if weights[kind]
    ]
    unused = [words[kind] for kind in np.flatnonzero(weights == 0)]
    return (
        "An inner cross-validation weighted four kinds of evidence into class probabilities. "
        f"From the most to the least decisive, the final model used: {'; '.join(parts)}."
    ) + f" It gave no weight to {', or to '.join(unused)}." * bool(unused)


def _decision(record: Classification) -> Iterator[str]:
    decision, outcomes = record.decision, record.prediction.centring
    if record.batches and outcomes is not None:
        centred = len(np.unique(record.batches.codes[outcomes == CENTRED]))
        yield (
            f"Of {count(len(record.batches.names), 'new batch', 'new batches')} "
            f"({record.batches.column}), {centred} could be centred without labels."
        )
    if decision.prevalences is not None:
        given = (f"{name}, {each:.3g}" for name, each in zip(record.classes, decision.prevalences))
        yield f"Probabilities were adjusted to the prevalence of each class ({'; '.join(given)})."
    if decision.cutoff is not None:
        yield (
            f"A sample was called {record.classes[decision.positive]} when its probability of that "
            f"class was {decision.cutoff:g} or more."
        )


def _assessment(record: Classification, truth: Evaluation) -> Iterator[str]:
    one, several = truth.unit_names
    if record.validation:
        folds = len(np.unique(record.validation.design.folds))
        whole = f" that kept each {one} (column '{truth.unit_column}') whole" * bool(
            truth.unit_column
        )
        yield (
            f"Performance was estimated by stratified {folds}-fold cross-validation{whole}, with "
            "feature filtering and all fitting inside the folds."
        )
        if twice := record.summary.training.duplicates:
            yield f"Duplicates ({count(len(twice), 'set')} of equal samples) stayed in one fold."
    else:
        yield f"It was applied to {count(record.classified.sum(), 'sample')}."
    if truth.scores:
        yield (
            f"Scores are over {count(len(truth.scored), f'{truth.basis} sample')}, and 95% "
            f"intervals come from a jackknife of the {several}, widened for "
            f"their number{' and for the overlap of training sets' * bool(record.validation)}."
        )
    batches = truth.batches
    if test := truth.permutation:
        bounds = [batches.column] if batches and not batches.are_units else []
        bounds += ["fold"] * bool(record.validation and record.validation.shuffled_within_folds)
        within = f" within {' and '.join(bounds)}" if bounds else ""
        yield f"The p-value is from {test['permutations']:,} permutations of {several}{within}."
    if batches and batches.left_out and not batches.are_units:
        how = ", and centred without its labels unless it was too small or one-sided" * bool(
            record.summary.batch_column and record.summary.settings.rule == "calibrated"
        )
        yield f"Each batch (column '{batches.column}') was also left out of training in turn{how}."
    if truth.covariates:
        yield (
            f"Covariates ({some(truth.covariates.each, 50)}) were modelled by ridge regression on "
            "the same folds, with and without the classifier's held-out log-odds, and the two "
            "AUCs were compared by a paired jackknife."
        )
