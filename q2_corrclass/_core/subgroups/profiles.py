"""The scale on which samples are compared, and the features that take part."""

from dataclasses import dataclass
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

    def __call__(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        return self.profiler.select(self.rarefied[rows], columns)


def make_profiles(
    study: Study, max_features: int, needed: Ints | None = None, like: Profiles | None = None
) -> Profiles:
    """Over the `max_features` most variable features (0 for all), and any that are `needed`.

    Profiles of the same study that are `like` them spare the cost of ordering and rarefying it.
    """
    from sklearn.utils.sparsefuncs import mean_variance_axis

    x, scale = study.x, study.scale
    (rows, columns), reads = (like.rows, like.columns) if like else scale.order(x), scale.reads(x)
    depth = common_depth(reads)
    shallow = reads < depth
    examined = at_most(rows[~shallow[rows]], MAX_SAMPLES)
    rarefied = like.rarefied if like else scale.rarefied(x, depth)
    block = rarefied[examined]
    moments = mean_variance_axis(block, 0) if sparse.issparse(x) else (block.mean(0), block.var(0))
    mean, deviation = moments[0], np.sqrt(moments[1])
    varies = deviation > CONSTANT * np.abs(mean)
    ranked = columns[np.argsort(-deviation[columns].astype(np.float32), kind="stable")]
    chosen = np.zeros(x.shape[1], bool)
    chosen[ranked[varies[ranked]][: max_features or None]] = True
    chosen[ranked[:1] if needed is None or not len(needed) else needed] = True
    features = columns[chosen[columns]]
    require_memory(
        COPIES * 8.0 * len(examined) * len(features),
        f"Comparing {len(examined):,} samples on {len(features):,} features",
        "Keep fewer features, by filtering the table or, for a search, with max_features.",
    )
    deviation = np.where(varies, deviation, 1)[features]
    profiler = Profiler(study.preparation(), depth, features, mean[features], deviation)
    return Profiles(profiler, rows, examined, shallow, rarefied, columns)
