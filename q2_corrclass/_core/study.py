"""The samples that are learned from, checked in one way for every action and estimator."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeVar

import numpy as np
import pandas as pd

from .._text import count, some
from .arrays import Bools, Floats, Ints, Matrix
from .duplicates import copies, fingerprints, joined
from .folds import class_counts, shuffle_labels
from .preparation.choice import read_scale
from .preparation.coincidence import distinctive
from .preparation.kinds import Kind
from .preparation.matching import Preparation
from .preparation.scale import Scale
from .schema import check_names, stored
from .table import Groups, Table

Found = TypeVar("Found")

MAX_CLASSES = 100  # time and memory grow with samples × classes; more is rarely a real grouping
MAX_BATCHES = 100  # each costs a fit


@stored("training-set")
@dataclass(frozen=True)
class TrainingSet:
    """What a model was trained on, and the samples that were left out, by reason."""

    kind: Kind
    samples: Annotated[tuple[str, ...], "trained"]
    subjects: Groups
    empty: tuple[str, ...]
    unlabelled: tuple[str, ...]
    unlisted: tuple[str, ...]
    fingerprints: Annotated[Ints, "trained"] | None = None  # 0 where chance could give an equal
    aliases: tuple[str, ...] = ()  # subjects that a duplicate joined to another

    def __post_init__(self) -> None:
        check_names(self.samples, "training samples", least=0)
        if len(self.subjects.codes) != len(self.samples) or (self.subjects.codes < 0).any():
            raise ValueError("its subjects have the wrong shape")

    @property
    def duplicates(self) -> list[tuple[str, ...]]:
        """The sets of training samples that are one sample, entered more than once."""
        return _sets(self.samples, self.fingerprints)

    def recognises(self, table: Table) -> Bools:
        """The samples that were trained on, under their own ID or under another."""
        trained = table.samples.isin(self.samples)
        if self.fingerprints is None or trained.all():
            return trained
        return trained | np.isin(fingerprints(table), self.fingerprints[self.fingerprints != 0])

    def held_out(
        self, samples: pd.Index, subjects: Groups | None = None, recognised: Bools | None = None
    ) -> Bools:
        """Neither the sample nor its subject was trained on.

        `subjects` is of `samples`, and may go on with those of the training samples. `recognised`
        is what `recognises` said of their table.
        """
        trained = samples.isin(self.samples) if recognised is None else recognised
        if subjects is None:
            return ~trained
        codes, others = np.split(subjects.codes, [len(samples)])
        names = self.subjects.names + self.aliases
        known = np.flatnonzero(pd.Index(subjects.names, dtype=object).isin(names))
        return ~trained & ~(np.isin(codes, np.r_[known, others, codes[trained]]) & (codes >= 0))


@dataclass(frozen=True)
class Study:
    """Samples that are not empty and, where there are classes, that have one."""

    table: Table  # as `scale` arranges it
    scale: Scale
    labels: Groups  # without classes, all the samples are one group
    subjects: Groups  # without subjects, each sample is its own; duplicates are always one
    batches: Groups | None
    empty: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()
    unlisted: tuple[str, ...] = ()
    fingerprints: Ints | None = None  # as in `TrainingSet`
    aliases: tuple[str, ...] = ()
    reads_kept: float | None = None  # the fraction left, once the classes' depths are matched
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, name: Hashable, work: Callable[[], Found]) -> Found:
        """What several steps need of this very study is worked out for the first of them."""
        if name not in self._known:
            self._known[name] = work()
        return self._known[name]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}}

    def at_matched_depth(self, seed: int, strata: Ints | None) -> "Study":
        """With the classes sequenced alike. Such a study, or part of it, is not thinned again."""

        def match() -> "Study":
            rng = np.random.default_rng(seed)
            x, kept = self.scale.at_matched_depth(self.x, self.labels.codes, rng, strata)
            return replace(self, table=replace(self.table, x=x), reads_kept=kept)

        return self if self.reads_kept is not None else self.once(("matched", seed), match)

    @property
    def x(self) -> Matrix:
        return self.table.x

    @property
    def depth(self) -> Floats | None:
        return self.scale.depth(self.x)

    @property
    def duplicates(self) -> list[tuple[str, ...]]:
        """The sets of samples that are one sample, entered more than once."""
        return _sets(tuple(self.table.samples), self.fingerprints)

    @property
    def nested(self) -> bool:
        """Whether classes are given to whole batches, as treatments are to cages: most of every
        class is in batches that hold no other."""
        return self.batches is not None and bool(
            has_own_batches(self.labels.codes, self.batches.codes).all()
        )

    @property
    def units(self) -> Groups:
        """What is independent of what, and so is held out, resampled and shuffled whole: batches
        where classes are nested in two or more each, and otherwise subjects."""
        if self.batches and self.nested and len(self.labels.names) > 1:
            batches = joined(self.batches, self.subjects)
            if (class_counts(self.labels.codes, batches.codes) > 0).sum(axis=0).min() > 1:
                return batches
        return self.subjects

    def shuffles(self, rng: np.random.Generator, folds: Ints | None = None) -> Iterator[Ints]:
        """Labels as they could have fallen if classes meant nothing, without end. Whole units trade
        classes, only within any `folds` and, unless batches are the units, within their batch."""
        units, within = self.units, np.zeros(len(self), np.int64) if folds is None else folds
        if self.batches and units is self.subjects:
            within = within * len(self.batches.names) + self.batches.codes
        while True:
            yield shuffle_labels(self.labels.codes, units.codes, rng, within)

    def with_labels(self, codes: Ints) -> "Study":
        return replace(self, labels=replace(self.labels, codes=codes))

    def __len__(self) -> int:
        return len(self.table.samples)

    def rows(self, chosen: Bools | Ints) -> "Study":
        return replace(
            self,
            table=self.table.rows(chosen),
            labels=self.labels.rows(chosen),
            subjects=self.subjects.rows(chosen),
            batches=self.batches and self.batches.rows(chosen),
            fingerprints=None if self.fingerprints is None else self.fingerprints[chosen],
        )

    def apart_from(self, out: Bools) -> Bools:
        """The samples that may be trained on when these are held out: none of their subjects."""
        return ~np.isin(self.subjects.codes, self.subjects.codes[out])

    def preparation(self) -> Preparation:
        return Preparation.fit(self.table, self.scale)

    def training_set(self) -> TrainingSet:
        left_out = self.empty, self.unlabelled, self.unlisted
        trained = self.scale.kind, tuple(self.table.samples), self.subjects
        return TrainingSet(*trained, *left_out, self.fingerprints, self.aliases)

    def require_classes(self, least: int) -> None:
        """At least two classes, each of `least` subjects."""
        column, classes = self.labels.column, self.labels.names
        if len(classes) < 2:
            found = f"only the class {some(classes)}" if classes else "no class"
            raise ValueError(
                f"Column '{column}' has {found} among the "
                f"{count(len(self) + len(self.unlabelled), 'sample')} that are not empty, and the "
                "minimum is 2 classes. With 1 class there is nothing to tell apart."
            )
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"Column '{column}' has {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
                "Check that it holds groups and not names or measurements, or merge rare classes."
            )
        sizes = (class_counts(self.labels.codes, self.subjects.codes) > 0).sum(axis=0)
        unit = "subject" if self.subjects.column else "sample"
        small = [f"'{c}' has {count(n, unit)}" for c, n in zip(classes, sizes) if n < least]
        if small:
            twice = self.duplicates
            note = f" Equal samples count once, as do {some(twice[0])}." if twice else ""
            more = f", and {len(small) - 10} more classes are too small" if len(small) > 10 else ""
            raise ValueError(
                f"Each class of column '{column}' needs at least {count(least, unit)}, but "
                f"{', '.join(small[:10])}{more}. Merge such classes with others, or leave their "
                f"labels blank.{note}"
            )


def make_study(
    table: Table,
    values: str = "auto",
    labels: Groups | None = None,
    subjects: Groups | None = None,
    batches: Groups | None = None,
    unlisted: tuple[str, ...] = (),
) -> Study:
    """The groups are of all the table's samples. `unlisted` ones were dropped beforehand."""
    scale, samples = read_scale(table, values), table.samples
    table = replace(table, x=scale.arrange(table.x))
    empty = scale.empty(table.x)
    if empty.all():
        raise ValueError("Every sample in the table is empty. Check how the table was filtered.")
    labels = labels or Groups(np.zeros(len(samples), np.int64))
    subjects = subjects or Groups(np.arange(len(samples)))
    unlabelled = ~empty & (labels.codes < 0)
    left_out = tuple(samples[empty]), tuple(samples[unlabelled]), unlisted
    study = Study(table, scale, labels, subjects, batches, *left_out)
    if (empty | unlabelled).any():
        study = study.rows(~empty & ~unlabelled)
    for groups in filter(None, (study.subjects, study.batches)):
        require_filled(groups, study.table.samples)
    if study.batches and not 2 <= len(study.batches.names) <= MAX_BATCHES:
        raise ValueError(
            f"Column '{study.batches.column}' has "
            f"{count(len(study.batches.names), 'batch', 'batches')} among the labelled samples, "
            f"and there must be 2 to {MAX_BATCHES}. Choose another, or none."
        )
    marks = fingerprints(study.table)
    marks *= distinctive(study.x, scale, marks)
    subjects = joined(study.subjects, copies(marks))
    aliases = tuple(sorted(set(study.subjects.names) - set(subjects.names)))
    return replace(study, subjects=subjects, fingerprints=marks, aliases=aliases)


def in_own_batches(labels: Ints, batches: Ints) -> Floats:
    """The fraction of each class that is in batches with no other class."""
    counts = class_counts(labels, batches)
    return counts[(counts > 0).sum(axis=1) == 1].sum(axis=0) / counts.sum(axis=0)


def has_own_batches(labels: Ints, batches: Ints) -> Bools:
    """The classes of which that is true for most samples."""
    return in_own_batches(labels, batches) > 0.5


def _sets(samples: tuple[str, ...], marks: Ints | None) -> list[tuple[str, ...]]:
    sets: dict[int, list[str]] = {}
    for sample, mark in zip(samples, () if marks is None else marks.tolist()):
        sets.setdefault(mark, []).append(sample)
    return [tuple(ids) for mark, ids in sets.items() if mark and len(ids) > 1]


def require_filled(groups: Groups, samples: pd.Index) -> None:
    blank = samples[groups.codes < 0]
    if len(blank):
        raise ValueError(
            f"Column '{groups.column}' is blank, or has a term such as 'NA', for "
            f"{count(len(blank), 'sample')}: {some(blank)}. Fill these cells in; a sample that "
            "belongs with no other needs a value of its own."
        )
