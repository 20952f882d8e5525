"""The engine that fits again without some samples, in one piece or in parts for several workers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from .arrays import Bools, Ints
from .model import Method, Prediction
from .resources import map_threads
from .schema import stored
from .settings import Settings
from .study import Study


@stored("result")
@dataclass(frozen=True)
class Result:
    """Of one trial: the study's rows that were held out, and a prediction or only a score."""

    held_out: Annotated[Ints, None]
    prediction: Prediction | None = None
    score: float | None = None


Trial = Callable[[], Result]


class Splitter(Settings, ABC):
    """A way to hold samples out: a frozen dataclass of settings, which can be sent to a worker."""

    @abstractmethod
    def trials(self, study: Study, method: Method) -> list[Trial]:
        """Always the same ones, in the same order. They must not depend on one another."""


def hold_out(study: Study, method: Method, out: Bools, predict_all: bool = False) -> Result:
    """Predict some samples by a model that has seen neither them nor their subjects.

    A batch that is new to the model is centred on itself, as it would be in use.
    """
    trained = study.apart_from(out)
    training = study.rows(trained)
    model, batches = method.fit(training), None
    if predict_all:
        return Result(np.flatnonzero(out), model.predict_matched(study.x, every=True))
    if study.batches and model.can_centre and method.centres_batches(training):
        codes = study.batches.codes
        new = np.where(np.isin(codes, codes[trained]), -1, codes)[out]
        batches = replace(study.batches, codes=new) if new.max() >= 0 else None
    x = method.as_scored(study, out)
    return Result(np.flatnonzero(out), model.predict_matched(x, every=True, batches=batches))


def pooled(results: Iterable[Result], samples: int) -> Prediction:
    """The held-out predictions of several trials, in the order of the study."""
    return Prediction.join(((r.held_out, r.prediction) for r in results if r.prediction), samples)


@stored("task")
@dataclass(frozen=True)
class Task:
    name: str
    method: Method
    splitter: Splitter


@stored("outcome")
@dataclass(frozen=True)
class Outcome:
    task: str
    number: int
    result: Result


@stored("assessment-part")
@dataclass(frozen=True)
class Part:
    outcomes: tuple[Outcome, ...]


@stored("assessment")
@dataclass(frozen=True)
class Assessment:
    tasks: tuple[Task, ...]

    def trials(self, study: Study) -> list[tuple[str, int, Trial]]:
        """Refuses at once what cannot be done."""
        return [
            (task.name, number, trial)
            for task in self.tasks
            for number, trial in enumerate(task.splitter.trials(study, task.method))
        ]

    def run(self, study: Study, part: int = 0, parts: int = 1) -> Part:
        mine = self.trials(study)[part::parts]
        return Part(tuple(map_threads(lambda t: Outcome(t[0], t[1], t[2]()), mine, "Assessing")))

    def collate(self, parts: Iterable[Part]) -> dict[str, list[Result]]:
        """Each task's results in order, however the trials were dealt out."""
        outcomes = sorted((each for part in parts for each in part.outcomes), key=_number)
        return {t.name: [o.result for o in outcomes if o.task == t.name] for t in self.tasks}


def _number(outcome: Outcome) -> int:
    return outcome.number
