"""Fitting and applying a classifier, by either rule."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from ..arrays import Bools, Floats, Ints, Matrix, check_codes, prevalence, row_blocks
from ..composition import Prior
from ..model import CENTRED, ONE_SIDED, TOO_SMALL, USUAL, Method, Model, Prediction
from ..preparation.matching import Preparation
from ..preparation.scale import Scale
from ..resources import require_memory
from ..schema import stored
from ..settings import Between, Fraction, Seed
from ..study import Study
from .calibrated import Calibrated
from .combiner import EVIDENCE
from .coordinates import Coordinates
from .learner import Grouping, Learner
from .novelty import ClassProfiles
from .published import MAX_DIMENSIONS, Published, fit_published, require_small_rank
from .weights import crossed_batches, strata

LEAST_TRAINING = 2  # samples of each class: fewer have no correlations
MAX_FEATURES = 5000  # of the calibrated rule, which holds the kept features densely
MAX_COMPARED = 200  # correlations among more features than this are mostly zeros and noise
NOVELTY_CELLS = 1500  # features and distances that novelty holds for each sample
LEAST_BATCH = 16  # samples: the mean of fewer is off by over a quarter of a standard deviation
MOST_OF_BATCH = 0.85  # in one class: beyond this, the batch's own shift cannot be told from it

Rule = Literal["calibrated", "published"]


@stored("classifier-settings")
@dataclass(frozen=True)
class ClassifierSettings(Method):
    rule: Rule = "calibrated"
    alpha: Annotated[float, Between(0, 1, strict=True)] = 0.05
    max_dimension: Annotated[int | None, Between(2, MAX_DIMENSIONS)] = None
    dimension_step: Annotated[int, Between(1, MAX_DIMENSIONS)] = 2
    min_prevalence: Fraction = 0.02
    prior: Prior = "bayes-laplace"
    random_state: Seed = 0
    match_depth: bool = True

    def fit(self, study: Study) -> "Classifier":
        return replace(self.fit_lean(study), profiles=ClassProfiles.fit(study))

    def fit_lean(self, study: Study) -> "Classifier":
        preparation, study = study.preparation(), self.matched(study)
        (kept, compared), order = self.choose_features(study), study.scale.order(study.x)[0]
        x, groups = study.x[order][:, kept], Grouping.of(study, order)
        rule: Published | Calibrated
        if self.rule == "published":
            grid = self.max_dimension, self.dimension_step
            log_ratios = study.scale.log_ratios(x, self.prior, compared)
            rule = fit_published(log_ratios, groups.labels, self.alpha, *grid)
        else:
            rule = self._learner(x, study.scale, compared, groups).fit(groups)
        return Classifier(self, preparation, kept, compared, rule, None, study.reads_kept)

    def relabelled(self, study: Study, new: Matrix, labellings: Ints) -> list[Floats]:
        if self.rule != "calibrated":
            return super().relabelled(study, new, labellings)
        (kept, compared), order = self.choose_features(study), study.scale.order(study.x)[0]
        groups = Grouping.of(study, order)
        learner = self._learner(study.x[order][:, kept], study.scale, compared, groups)
        views = learner.view(new[:, kept])
        return [learner.predict(groups._replace(labels=each[order]), views) for each in labellings]

    def _learner(self, x: Matrix, scale: Scale, compared: Ints, groups: Grouping) -> Learner:
        drifts = self.matches_depth(scale)
        return Learner(x, scale, self.prior, compared, groups.subjects, drifts, self.random_state)

    def matches_depth(self, scale: Scale) -> bool:
        return bool(self.match_depth) and self.rule == "calibrated" and scale.has_reads

    def matched(self, study: Study) -> Study:
        """At matched depth, or chance leanings of the model would score for depth or against it."""
        if not self.matches_depth(study.scale):
            return study
        return study.at_matched_depth(self.random_state, strata(study))

    def can_learn(self, study: Study, rows: Bools) -> bool:
        labels = study.labels
        return np.bincount(labels.codes[rows], minlength=len(labels.names)).min() >= LEAST_TRAINING

    def centres_batches(self, study: Study) -> bool:
        return crossed_batches(study) is not None

    def calibrated(self) -> "ClassifierSettings":
        return replace(self, rule="calibrated")

    def choose_features(self, study: Study) -> tuple[Ints, Ints]:
        """The kept features, and the compared among them. Refuses a fit that would be too large."""
        x, scale = study.x, study.scale
        if scale.relative and np.count_nonzero(prevalence(x)) == 1:
            raise ValueError(
                "The samples have only one feature (n_features = 1), which is then 100% of each. "
                "Give the unfiltered table, and let select-markers choose a few features; or, if "
                "these are measured amounts, set values to 'continuous'."
            )
        kept = np.flatnonzero(scale.informative(x, self.min_prevalence) | (not self.min_prevalence))
        if not len(kept):
            raise ValueError(
                f"No feature occurs in {self.min_prevalence:.0%} of the {len(study):,} training "
                "samples, and in two. Lower min_prevalence, or collapse the features to a higher "
                "taxonomic level."
            )
        if self.rule == "published":
            require_small_rank(study.labels.codes, len(kept))
            compared = np.arange(len(kept))
        else:
            if len(kept) > MAX_FEATURES:
                kept = kept[scale.top_features(x[:, kept], MAX_FEATURES)]
            compared = scale.top_features(x[:, kept], MAX_COMPARED)
        require_memory(
            8.0 * scale.dense_copies * len(study) * len(kept),
            f"Fitting to {len(study):,} samples × {len(kept):,} features",
            "Raise min_prevalence or filter the table, to keep fewer features.",
        )
        return kept, compared


@stored("classifier")
@dataclass(frozen=True)
class Classifier(Model):
    settings: ClassifierSettings
    preparation: Preparation
    kept: Annotated[Ints, "kept"]  # columns of the table
    compared: Annotated[Ints, "compared"]  # those of the kept whose correlations are used
    rule: Published | Calibrated
    profiles: ClassProfiles | None  # a lean model has none
    reads_kept: Annotated[float | None, Between(0, 1)] = None  # if depths were matched

    def __post_init__(self) -> None:
        width, kept = len(self.preparation.features), len(self.kept)
        check_codes(self.kept, width, "kept features")
        check_codes(self.compared, kept, "compared features")
        if isinstance(self.rule, Calibrated):
            check_codes(self.rule.dominant, kept, "dominant features")
        if (self.settings.rule == "published") != isinstance(self.rule, Published):
            raise ValueError("its settings name another rule than it holds")
        if self.profiles:
            self.profiles.check(width, kept, self.preparation.scale.zero_is_absent)

    @property
    def cells_per_sample(self) -> int:
        return max(len(self.kept) // 4, NOVELTY_CELLS)

    def blank(self) -> Prediction:
        none = np.empty((0, len(self.rule)))
        return Prediction(none, np.empty(0, np.int64), np.empty(0), none)

    def judge(self, x: Matrix) -> Prediction:
        scale, width = self.preparation.scale, len(self.preparation.features)
        novelty = np.zeros(x.shape[0])
        if self.profiles:
            novelty = self.profiles.novelty(x if x.shape[1] == width else x[:, :width], self.kept)
        if isinstance(self.rule, Calibrated):
            probabilities, affinities, evidence = self.rule.judge(self.coordinates(x))
        else:
            compared = scale.log_ratios(x[:, self.kept], self.settings.prior, self.compared)
            affinities, evidence = self.rule.affinities(compared), None
            probabilities = affinities / affinities.sum(axis=1, keepdims=True)
        return Prediction(
            probabilities, np.full(len(novelty), USUAL), novelty, affinities, evidence
        )

    def coordinates(self, x: Matrix) -> Coordinates:
        """Matched samples as the calibrated rule sees them."""
        assert isinstance(self.rule, Calibrated)
        scale, prior = self.preparation.scale, self.settings.prior
        return self.rule.coordinates(x[:, self.kept], scale, prior, self.compared)

    @property
    def can_centre(self) -> bool:
        return isinstance(self.rule, Calibrated) and self.rule.centres is not None

    def centred_on(self, x: Matrix) -> tuple["Classifier", int]:
        assert isinstance(self.rule, Calibrated) and self.rule.centres
        centres, samples = self.rule.centres, x.shape[0]
        if samples < LEAST_BATCH:
            return self, TOO_SMALL
        means, scores = [], []
        for rows in row_blocks(samples, len(self.kept)):
            found = self.coordinates(x[rows])
            means.append(found.mixed(np.full((1, len(found.ranks)), 1 / samples)))
            scores.append(found.ranks @ centres.slopes)
        mean = sum(means[1:], means[0])
        mix = centres.mix(mean.ranks[0], np.vstack(scores))
        if mix.max() > MOST_OF_BATCH:
            return self, ONE_SIDED
        shift = centres.means.mixed(mix[None]) + mean.mixed(-np.eye(1))
        return replace(self, rule=replace(self.rule, shift=shift)), CENTRED

    def explain(self) -> Floats:
        """By the evidence from abundance. The published rule relies on all common features."""
        reliance = np.zeros(len(self.preparation.features))
        reliance[self.kept] = self.preparation.prevalence[self.kept]
        if isinstance(self.rule, Calibrated):
            reliance[self.kept] *= np.ptp(self.rule.evidence.abundance.slopes, axis=1)
        return reliance

    def weights(self) -> Floats:
        """The weight of each kind of evidence; the published rule uses distortion alone."""
        if isinstance(self.rule, Calibrated):
            return self.rule.combiner.weights
        return np.array([kind == "distortion" for kind in EVIDENCE], float)
