"""The scale on which samples are compared, and the features that take part."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints, Matrix, check_codes, dense
from ..novelty import Points
from ..order import at_most
from ..preparation.matching import Preparation
from ..preparation.rarefying import common_depth
from ..resources import require_memory
from ..schema import stored
from ..study import Study

MAX_SAMPLES = 4000  # the search is quadratic in samples; this many show a subgroup of 1% well
MAX_FEATURES = 2000  # the most variable: further ones add noise and cost
COPIES = 4  # dense arrays of the examined block's size that are alive at once
CONSTANT = 1e-12  # a deviation this small beside the mean is only rounding
REACH = 3.0  # standard deviations, beyond which a continuous feature adds no more to a distance


@stored("profiler")
@dataclass(frozen=True)
class Profiler:
    """Turns samples into profiles over `features`, each sample without regard to any other.

    Counts and proportions become the root of their proportion at a common depth. Continuous
    features are standardised, and presence stays as it is.
    """

    preparation: Preparation
    depth: float
    features: Annotated[Ints, "profile"]
    centre: Annotated[Floats, "profile"]
    deviation: Annotated[Floats, "profile"]
    reach: float = REACH

    def __post_init__(self) -> None:
        check_codes(self.features, len(self.preparation.features), "features")
        if self.depth <= 0 or (self.deviation <= 0).any():
            raise ValueError("a depth or deviation is not positive")

    def rarefy(self, x: Matrix) -> Matrix:
        """The first step, which keeps every feature and leaves a sparse table sparse."""
        return self.preparation.scale.rarefied(x, self.depth)

    def select(self, rarefied: Matrix, columns: Ints | slice = slice(None)) -> Floats:
        """The second step: dense profiles, or some of their columns."""
        cells, scale = dense(rarefied[:, self.features[columns]]), self.preparation.scale
        return scale.standardised(cells, self.centre[columns], self.deviation[columns])

    def points(self, rarefied: Matrix) -> Points:
        return Points(*self.preparation.scale.points(self.select(rarefied), rarefied, self.reach))


@dataclass(frozen=True)
class Profiles:
    """A study's samples as profiles."""

    profiler: Profiler
    rows: Ints  # in an order set by content
    examined: Ints  # rows that are not shallow, and no more than MAX_SAMPLES of them
    shallow: Bools  # too few reads to be rarefied to the common depth
    rarefied: Matrix
    columns: Ints  # of the whole table, in an order set by content
    mean: Floats  # of each of the table's features
    deviation: Floats  # 0 for one that is constant

    def __call__(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        return self.profiler.select(self.rarefied[rows], columns)

    def over(self, features: Ints) -> "Profiles":
        """The same samples over other features, or over the most variable one if there are none."""
        chosen = self.columns[
            np.isin(self.columns, features if len(features) else self._ranked()[0])
        ]
        require_memory(
            COPIES * 8.0 * len(self.examined) * len(chosen),
            f"Comparing {len(self.examined):,} samples on {len(chosen):,} features",
            "Keep fewer features, by filtering the table or, for a search, with max_features.",
        )
        deviation = np.where(self.deviation > 0, self.deviation, 1)[chosen]
        profiler = replace(
            self.profiler, features=chosen, centre=self.mean[chosen], deviation=deviation
        )
        return replace(self, profiler=profiler)

    def most_variable(self, most: int = MAX_FEATURES) -> "Profiles":
        """The same samples over that many features; 0 is all that vary."""
        return self.over(self._ranked()[: np.count_nonzero(self.deviation)][: most or None])

    def _ranked(self) -> Ints:
        deviation = self.deviation[self.columns].astype(np.float32)
        return self.columns[np.argsort(-deviation, kind="stable")]


def make_profiles(study: Study) -> Profiles:
    """Orders and rarefies a study, once for all uses. Features are then chosen with `over` or
    `most_variable`."""
    from sklearn.utils.sparsefuncs import mean_variance_axis

    x, scale = study.x, study.scale
    (rows, columns), reads = scale.order(x), scale.reads(x)
    depth = common_depth(reads)
    shallow, rarefied = reads < depth, scale.rarefied(x, depth)
    examined = at_most(rows[~shallow[rows]], MAX_SAMPLES)
    block = rarefied[examined]
    moments = mean_variance_axis(block, 0) if sparse.issparse(x) else (block.mean(0), block.var(0))
    mean, deviation = moments[0], np.sqrt(moments[1])
    deviation[deviation <= CONSTANT * np.abs(mean)] = 0
    profiler = Profiler(study.preparation(), depth, columns[:0], mean[:0], deviation[:0])
    return Profiles(profiler, rows, examined, shallow, rarefied, columns, mean, deviation)
