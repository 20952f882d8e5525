"""What a model asks of a table's scale, and the answers for presence and continuous values."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from ..._text import some
from .. import composition
from ..arrays import (
    Bools,
    Floats,
    Ints,
    Matrix,
    as_csr,
    dense,
    prevalence,
    row_range,
    row_squares,
    row_sums,
)
from ..order import content_order
from ..schema import stored
from ..table import Table
from . import kinds
from .kinds import KINDS, Kind

SEVERAL = 5  # samples: from here a new table shows its kind, and is refused if most do not fit
MANY_FEATURES = 10  # present in a sample, before their being alike says anything
WIDESPREAD = 0.75  # of the features: halfway from chance to all of them
TURNOVER = 4.0  # standard errors, which chance seldom gives any of 2,000 features
LARGEST, SMALLEST = 1e15, 1e-100  # beyond these no value is a measurement, and sums overflow

_WORDS = {kind: kind for kind in KINDS} | {
    "presence": "presence/absence (0 or 1)",
    "continuous": "continuous values",
}
_NEGATIVE = (
    "Counts and proportions cannot be negative. Mend the table or, if it holds continuous values "
    "such as log-ratios, fit with values set to 'continuous'."
)


def refuse_extremes(table: Table) -> None:
    table.refuse(
        lambda cells: ((size := np.abs(cells)) > LARGEST) | ((size < SMALLEST) & (size > 0)),
        "an impossibly large or small value",
        "Such a value comes from an overflow or a code for missing data. Mend or remove it.",
    )


class Scale:
    """How a training table is read. As written here, a zero means that a feature is absent."""

    kind: ClassVar[Kind]
    depth_measure: ClassVar[str | None]  # what `depth` gives, in the words of a report
    zero_is_absent: ClassVar[bool] = True
    relative: ClassVar[bool] = False  # only the ratios within a sample mean anything
    has_reads: ClassVar[bool] = False  # so that samples can be thinned to a lower depth
    reads_note: ClassVar[str] = ""  # how `as_reads` comes by its reads, for a methods paragraph
    least_markers: ClassVar[int] = 1  # features that can set a subgroup apart
    dense_copies: ClassVar[int] = 4  # of the kept features, at the peak of fitting a classifier

    @classmethod
    def fit(cls, x: Matrix, shown: Kind) -> "Scale":
        """`shown` is the kind that the table shows, which the user may have overruled."""
        return cls()

    def check(self, table: Table) -> None:
        """Refuse a table that cannot be read on this scale."""
        if self.zero_is_absent:
            table.refuse(lambda cells: cells < 0, "a negative value", _NEGATIVE)

    def check_new(self, table: Table) -> None:
        """The same for samples to predict. A few odd ones are marked, and not refused."""
        self.check(table)
        odd = self.misfits(table.x)
        if len(odd) >= SEVERAL and 2 * odd.sum() > len(odd):
            raise self._another_kind(table.samples[odd])

    def misfits(self, x: Matrix) -> Bools:
        """Samples that seem to hold another kind of value than the training samples did."""
        return np.zeros(x.shape[0], bool)

    def arrange(self, x: Matrix) -> Matrix:
        """The table as models take it."""
        return as_csr(x)

    def empty(self, x: Matrix) -> Bools:
        return row_sums(x) == 0

    def as_reads(self, x: Matrix) -> Matrix:
        """The table as numbers of reads, for models of how reads are drawn."""
        raise ValueError(
            f"The table holds {_WORDS[self.kind]}, and community types are a model of how reads "
            "are drawn. Give the counts or proportions that it was made from (if it holds those, "
            "say so in values), or use discover-subgroups, which takes any kind of table."
        )

    def depth(self, x: Matrix) -> Floats | None:
        """How deeply each sample was measured, or what stands in for that."""
        return None

    def at_matched_depth(
        self, x: Matrix, labels: Ints, rng: np.random.Generator, strata: Ints | None = None
    ) -> tuple[Matrix, float]:
        """The classes with their depths made alike, within any strata, and the fraction of the
        reads that is left."""
        return x, 1.0

    def order(self, x: Matrix) -> tuple[Ints, Ints]:
        return content_order(x)

    def informative(self, x: Matrix, min_prevalence: float) -> Bools:
        """Features that occur in that fraction of the samples, and in two."""
        return prevalence(x) >= max(2, np.ceil(min_prevalence * x.shape[0] - 1e-9))

    def varying(self, x: Matrix, min_prevalence: float) -> Bools:
        """Informative features that can have correlations among these samples."""
        return self.informative(x, min_prevalence)

    def top_features(self, x: Matrix, most: int) -> Ints:
        """Up to `most` features, in table order: the commonest, or else the most variable."""
        if x.shape[1] <= most:
            return np.arange(x.shape[1])
        return np.sort(np.lexsort([-key for key in self._merits(x)])[:most])

    def log_ratios(self, x: Matrix, prior: composition.Prior, columns: Ints) -> Floats:
        """What correlations are taken of. Only abundances have log-ratios; others stay."""
        return dense(x[:, columns])

    def levels(self, x: Matrix) -> tuple[Floats, Ints]:
        """The values to rank, flat, and the feature of each. Absent features have none."""
        return np.zeros(x.nnz), x.indices.astype(np.int64)

    def dominant(self, x: Matrix, most: int) -> Ints:
        """The features that take up most of the samples."""
        return np.empty(0, np.int64)

    def rarefied(self, x: Matrix, depth: float) -> Matrix:
        """Values that do not follow depth, as sparse as the table is."""
        return x

    def reads(self, x: Matrix) -> Floats:
        """The depth from which each sample is rarefied."""
        return np.ones(x.shape[0])

    def as_cloud(self, profiles: Floats, depth: float) -> Floats:
        """Rarefied profiles on the scale on which one population is one cloud."""
        return profiles

    def richness_alone(self, profiles: Floats, members: Bools) -> bool:
        """Whether the members differ from the rest only as deeper samples would, or shallower."""
        return False

    def standardised(self, x: Floats, centre: Floats, deviation: Floats) -> Floats:
        return x

    def points(self, profiles: Matrix, whole: Matrix, reach: float) -> tuple[Matrix, Floats]:
        """Profiles as their distances are taken, and their squared lengths. Features of the `whole`
        sample that are outside the profile add to its length, and so to its distance from any."""
        return profiles, row_squares(whole)

    def means(self, x: Matrix) -> tuple[str, Floats]:
        """Each feature's mean in the unit that a reader expects, and that unit."""
        return "mean", np.ravel(x.mean(axis=0))

    def _merits(self, x: Matrix) -> tuple[Floats | Ints, ...]:
        """Keys that order the features, the last deciding first."""
        raise NotImplementedError

    def _another_kind(
        self, samples: Iterable[object], holds: str = "another kind of value"
    ) -> ValueError:
        return ValueError(
            f"The model was fitted on {_WORDS[self.kind]}, but this table holds {holds}, as in "
            f"{some(samples, 3)}. Prepare the new table as the training table was prepared, "
            "or fit a model on this kind of table."
        )


@stored("presence")
@dataclass(frozen=True)
class Presence(Scale):
    kind: ClassVar[Kind] = "presence"
    depth_measure: ClassVar[str] = "features present"
    relative: ClassVar[bool] = False  # only the ratios within a sample mean anything
    least_markers: ClassVar[int] = 3  # one or two 0/1 features split any table cleanly

    def check(self, table: Table) -> None:
        super().check(table)
        remedy = "The table is read as presence/absence. Mend it, or fit with values set otherwise."
        table.refuse(lambda v: (v != 0) & (v != 1), "a value other than 0 and 1", remedy)

    def depth(self, x: Matrix) -> Floats:
        return row_sums(x)

    def varying(self, x: Matrix, min_prevalence: float) -> Bools:
        return self.informative(x, min_prevalence) & (prevalence(x) < x.shape[0])

    def richness_alone(self, profiles: Floats, members: Bools) -> bool:
        """Depth makes most features commoner, and none rarer."""
        sides = (profiles[side].mean(axis=0) for side in (members, ~members))
        (poor, rich), pooled = sorted(sides, key=np.sum), profiles.mean(axis=0)
        error = np.sqrt(pooled * (1 - pooled) / (len(members) * members.var()))
        if np.count_nonzero(poor - rich > TURNOVER * error) >= self.least_markers:
            return False
        room = poor * (1 - poor)
        return bool(room @ (1 + np.sign(rich - poor)) / 2 > WIDESPREAD * room.sum())

    def means(self, x: Matrix) -> tuple[str, Floats]:
        return "% present", 100 * super().means(x)[1]

    def _merits(self, x: Matrix) -> tuple[Floats | Ints, ...]:
        return (-np.abs(prevalence(x) - x.shape[0] / 2),)


@stored("continuous")
@dataclass(frozen=True)
class Continuous(Scale):
    """Any real values, held densely. A zero is a measurement like any other."""

    kind: ClassVar[Kind] = "continuous"
    depth_measure: ClassVar[None] = None
    zero_is_absent: ClassVar[bool] = False
    dense_copies: ClassVar[int] = 9  # every cell is ranked, not only a sparse few

    signed: bool  # every training sample had a negative value, as log-ratios do
    unlike_abundances: bool  # the training table showed itself to be continuous

    @classmethod
    def fit(cls, x: Matrix, shown: Kind) -> "Continuous":
        signed = x.shape[1] >= MANY_FEATURES and (row_range(x)[0] < 0).all()
        return cls(bool(signed), shown == "continuous" and x.shape[1] >= MANY_FEATURES)

    def check_new(self, table: Table) -> None:
        odd = self.misfits(table.x) & (row_range(table.x)[0] >= 0)
        if self.signed and odd.any():
            raise self._another_kind(table.samples[odd], "abundances, without a negative value")
        super().check_new(table)

    def misfits(self, x: Matrix) -> Bools:
        return self.unlike_abundances & ~np.isin(
            kinds.sample_kinds(x), (kinds.CONTINUOUS, kinds.EMPTY)
        )

    def arrange(self, x: Matrix) -> Matrix:
        if sparse.issparse(x):
            composition.require_dense(*x.shape)
        return dense(x)

    def empty(self, x: Matrix) -> Bools:
        return np.zeros(x.shape[0], bool)

    def informative(self, x: Matrix, min_prevalence: float) -> Bools:
        return np.ones(x.shape[1], bool)

    def levels(self, x: Matrix) -> tuple[Floats, Ints]:
        return x.ravel(), np.tile(np.arange(x.shape[1]), len(x))

    def standardised(self, x: Floats, centre: Floats, deviation: Floats) -> Floats:
        return (x - centre) / deviation

    def points(self, profiles: Matrix, whole: Matrix, reach: float) -> tuple[Matrix, Floats]:
        """One wild feature among many must not make a sample unlike the others."""
        profiles = profiles.clip(-reach, reach)
        return profiles, row_squares(profiles)

    def _merits(self, x: Matrix) -> tuple[Floats | Ints, ...]:
        return (x.var(axis=0),)
