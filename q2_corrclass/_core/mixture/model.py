"""Fitting a Dirichlet-multinomial mixture to a study, and typing new samples with it."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from scipy import stats

from ..._text import count
from ..arrays import Bools, Floats, Ints, Matrix, check_codes, row_blocks, row_sums
from ..exemplars import Exemplars, fit_exemplars
from ..model import MINOR, USUAL, Method, Prediction
from ..preparation.matching import Preparation
from ..preparation.rarefying import common_depth
from ..resources import require_memory
from ..schema import stored
from ..settings import Between, Seed
from ..study import Study
from ..subgroups.description import TypeFit
from ..subgroups.protocol import SubgroupModel, SubgroupSettings, patterns_of
from .likelihood import Tally, posterior, rarefied_log_likelihood
from .reads import choose_features, gather, rarefy
from .search import MAX_SAMPLES, Fit, finish, search

MOST_TYPES = 30  # time grows with the cube of the number
# Types may differ in depth because their communities do, and then rarefying changes nothing. If
# it lowers the variance of depth that they explain by more than this, depth has shaped them.
DEPTH_EFFECT = 0.02
WORKING_ARRAYS = 5  # that are alive at once, each of about cells × types


@stored("mixture-settings")
@dataclass(frozen=True)
class Mixture(SubgroupSettings, Method):
    types: Annotated[int | None, Between(1, MOST_TYPES)] = None
    max_types: Annotated[int, Between(1, MOST_TYPES)] = 7
    restarts: Annotated[int, Between(0, 1000)] = 24
    max_features: Annotated[int | None, Between(0)] = None  # 0 is all
    match_depth: bool = True
    min_subgroup_size: Annotated[int, Between(1)] = 5
    random_state: Seed = 0

    def fit(self, study: Study) -> "MixtureModel":
        reads, (rows, columns) = study.scale.as_reads(study.x), study.scale.order(study.x)
        features, pooled = choose_features(reads, columns, self.max_features)
        self._check(len(study), len(features) + pooled)
        reads = gather(reads[rows], features, pooled)
        totals = row_sums(reads).clip(1)
        fit, scores = self._choose(reads)
        depth, common = float(totals.max()), common_depth(totals)
        if (
            matched := self.match_depth
            and len(fit.weights) > 1
            and _shaped_by_depth(reads, fit, common)
        ):
            depth, (fit, scores) = common, self._choose(rarefy(reads, common, self.random_state))

        types = _memberships(reads, fit.alpha, fit.weights, depth).argmax(axis=1)
        sizes = np.bincount(types)
        kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        treatment = (
            study.scale.reads_note,
            f"The mixture describes {count(len(features), 'feature')}"
            + (", with all the rarer ones pooled as one more." if pooled else "."),
            f"Because depth shaped the types at first, samples were rarefied to {depth:,.0f} reads."
            if matched
            else "Samples were not rarefied.",
            f"Each number of types had {count(self.restarts, 'restart')}, besides splits and "
            "merges of the neighbouring fits.",
            f"Of the {len(fit.weights)} types fitted, {len(kept)} hold samples and were kept."
            * (len(kept) < len(fit.weights)),
        )
        return MixtureModel(
            self,
            study.preparation(),
            features,
            fit.alpha[:, kept],
            fit.weights[kept] / fit.weights[kept].sum(),
            depth,
            sizes[kept],
            fit_exemplars(study.x, study.scale, rows, types[rows.argsort()], study.subjects.codes),
            replace(scores, treatment=" ".join(filter(None, treatment))),
        )

    def _check(self, samples: int, features: int) -> None:
        if features < 2:
            raise ValueError(
                "The table has reads on only 1 feature(s), and community types differ in the "
                "proportions of two or more. Check how the table was filtered."
            )
        if self.types and self.types > samples:
            raise ValueError(
                f"{self.types} types cannot be fitted to {count(samples, 'sample')}. Ask for fewer "
                "types, or leave their number to be chosen."
            )

    def _tried(self, samples: int) -> range:
        return range(1, min(max(self.max_types, self.types or 0), samples) + 1)

    def _choose(self, reads: Matrix) -> tuple[Fit, TypeFit]:
        """The fit with the number of types that was asked for, or else with the best evidence."""
        tally, (samples, features) = Tally(reads), reads.shape
        tried = self._tried(samples)
        cells = min(samples, MAX_SAMPLES) * features + max(tally.has.shape) * tried[-1] + reads.nnz
        require_memory(
            WORKING_ARRAYS * 8.0 * cells,
            f"Fitting {count(tried[-1], 'type')} to {samples:,} samples and {features:,} features",
            "Lower max_features or max_types.",
        )
        fits = finish(search(reads, tried, self.restarts, self.random_state), tally)
        laplace = np.array([fit.laplace(tally) for fit in fits])
        likelihood = np.array([fit.log_likelihood + tally.log_coefficient for fit in fits])
        best = tried.index(self.types) if self.types else laplace.argmin()
        scores = np.array(tried), laplace, likelihood, "Laplace score", bool(self.types), ""
        return fits[best], TypeFit(*scores)


@stored("mixture-resample")
@dataclass(frozen=True)
class Refit(Mixture):
    """For a resample, which holds the number of types: fewer samples support fewer, and that is no
    instability. Nothing else of the first fit is used, since it has seen the held-out samples."""

    def fit(self, study: Study) -> "MixtureModel":
        return Mixture.fit(replace(self, types=min(self.types or 1, len(study))), study)

    def _tried(self, samples: int) -> range:
        return range(self.types or 1, (self.types or 1) + 1)


@stored("mixture-model")
@dataclass(frozen=True)
class MixtureModel(SubgroupModel):
    """Its scores are the probabilities of the types, the commonest first."""

    soft: ClassVar[bool] = True
    judges_all: ClassVar[bool] = True

    settings: Mixture
    preparation: Preparation
    features: Annotated[Ints, None]
    alpha: Annotated[Floats, None, "types"]  # a row for each feature, then any for the pooled rest
    weights: Annotated[Floats, "types"]
    depth: float  # a deeper sample is judged as if rarefied to this
    sizes: Annotated[Ints, "types"]
    exemplars: Exemplars
    type_fit: TypeFit

    def __post_init__(self) -> None:
        check_codes(self.features, len(self.preparation.features), "features")
        self.exemplars.check(len(self.preparation.features))
        if len(self.alpha) - len(self.features) not in (0, 1):
            raise ValueError("its parameters and features do not match")
        if not self.alpha.size or min(self.alpha.min(), self.weights.min(), self.depth) <= 0:
            raise ValueError("a parameter of its mixture is not positive")
        if (np.diff(self.sizes) > 0).any():
            raise ValueError("its types are out of order")

    @property
    def patterns(self) -> Bools:  # type: ignore[override]
        return patterns_of(np.eye(len(self.weights)), self.soft)

    @property
    def cells_per_sample(self) -> int:
        return max(len(self.alpha), *self.exemplars.points.shape)

    def blank(self) -> Prediction:
        return Prediction(np.empty((0, len(self.weights))), np.empty(0, np.int64), np.empty(0))

    def memberships(self, x: Matrix) -> Floats:
        pooled = len(self.alpha) > len(self.features)
        reads = gather(self.preparation.scale.as_reads(x), self.features, pooled)
        return _memberships(reads, self.alpha, self.weights, self.depth)

    def judge(self, x: Matrix) -> Prediction:
        memberships = self.memberships(x)
        status = np.where(memberships.argmax(axis=1) < self.majors, USUAL, MINOR)
        return Prediction(memberships, status, self.exemplars.novelty(x))

    def explain(self) -> Floats:
        """How far the types' mean proportions lie from their average."""
        means = (self.alpha / self.alpha.sum(axis=0))[: len(self.features)]
        reliance = np.zeros(len(self.preparation.features))
        reliance[self.features] = np.abs(means - (means @ self.weights)[:, None]) @ self.weights
        return reliance


def _memberships(reads: Matrix, alpha: Floats, weights: Floats, depth: float) -> Floats:
    cells = WORKING_ARRAYS * len(weights) * int(np.diff(reads.indptr).mean() + 1)
    blocks = (reads[rows] for rows in row_blocks(reads.shape[0], cells))
    return posterior(
        np.vstack([rarefied_log_likelihood(b, alpha, depth) for b in blocks]), weights
    )[0]


def _shaped_by_depth(reads: Matrix, fit: Fit, common: float) -> bool:
    ranks = stats.rankdata(row_sums(reads)) - (reads.shape[0] + 1) / 2

    def explained(memberships: Floats) -> float:
        types = memberships.argmax(axis=1)
        return (np.bincount(types, ranks) ** 2 / np.bincount(types).clip(1)).sum()

    rarefied = _memberships(reads, fit.alpha, fit.weights, common)
    return bool(explained(fit.memberships) - explained(rarefied) > DEPTH_EFFECT * ranks @ ranks)
