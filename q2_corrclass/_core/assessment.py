"""The engine that fits again without some samples, in one piece or in parts for several workers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from .arrays import Bools, Floats, Ints
from .model import Method, Prediction
from .resources import map_threads
from .schema import stored
from .settings import Settings
from .study import Study
from .table import Groups


@stored("result")
@dataclass(frozen=True)
class Result:
    """Of one trial: the study's rows that were held out, and a prediction or only some scores."""

    held_out: Annotated[Ints, None]
    prediction: Prediction | None = None
    score: float | None = None  # in older parts, in place of `scores`
    scores: Annotated[Floats, None] | None = None


Trial = Callable[[], Result]
Jobs = tuple[Callable[[], Any], ...]


class Splitter(Settings, ABC):
    """A way to hold samples out: a frozen dataclass of settings, which can be sent to a worker."""

    @abstractmethod
    def trials(self, study: Study, method: Method) -> list[Trial]:
        """Always the same ones, in the same order. They must not depend on one another."""


def hold_out(study: Study, method: Method, out: Bools, predict_all: bool = False) -> Result:
    """Predict some samples by a model that has seen neither them nor their subjects.

    A batch that is new to the model is centred on itself, as it would be in use.
    """
    study = method.matched(study)
    model = method.fit_lean(study.rows(study.apart_from(out)))
    if predict_all:
        return Result(np.flatnonzero(out), model.predict_matched(study.x, every=True))
    batches = new_batches(study, method, out) if model.can_centre else None
    return Result(np.flatnonzero(out), model.predict_matched(study.x[out], True, batches))


def new_batches(study: Study, method: Method, out: Bools) -> Groups | None:
    """The batches of the held-out samples, if any is to be centred; the others are blank."""
    if study.batches is None:
        return None
    codes, trained = study.batches.codes, study.apart_from(out)
    new = np.where(np.isin(codes, codes[trained]), -1, codes)[out]
    centred = new.max() >= 0 and method.centres_batches(study.rows(trained))
    return replace(study.batches, codes=new) if centred else None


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

    def run(self, study: Study, part: int = 0, parts: int = 1, beside: Jobs = ()) -> Part:
        """The jobs `beside` the trials share their threads."""
        mine = self.trials(study)[part::parts]
        jobs = [*beside, *(trial for _, _, trial in mine)]
        results = map_threads(lambda job: job(), jobs, "Assessing")[len(beside) :]
        return Part(tuple(Outcome(*trial[:2], result) for trial, result in zip(mine, results)))

    def collate(self, parts: Iterable[Part]) -> dict[str, list[Result]]:
        """Each task's results in order, however the trials were dealt out."""
        outcomes = sorted((each for part in parts for each in part.outcomes), key=_number)
        return {t.name: [o.result for o in outcomes if o.task == t.name] for t in self.tasks}


def _number(outcome: Outcome) -> int:
    return outcome.number
