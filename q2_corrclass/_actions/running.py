"""How work runs: on threads, and for a pipeline's assessment also in parts on Parsl's workers."""

import copyreg
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import biom
import qiime2

from .._core.assessment import Assessment, Part, Result
from .._core.progress import showing_progress
from .._core.resources import threads
from .._core.study import Study
from .._storage.model_file import decode, encode
from .inputs import read_study, read_table

PARALLEL_PARTS = 6


@contextmanager
def running(n_jobs: int) -> Iterator[None]:
    """On that many threads, with progress on stderr, which `qiime` shows under --verbose."""
    with threads(n_jobs), showing_progress():
        yield


def start(
    ctx: Any,
    assessment: Assessment,
    study: Study,
    parts: int | None,
    *own: Callable[[], Any],
    **inputs: Any,
) -> Callable[[], dict[str, list[Result]]]:
    """Start an assessment, and give a function that does its `own` jobs and waits for the results.

    In several parts, each is an action that reads the study afresh from `inputs`, so that it can
    go to a worker and be picked up after an interruption. One part needs none of that.
    """
    parallel = _prepare_parsl(ctx)
    parts = min(parts or (PARALLEL_PARTS if parallel else 1), len(assessment.trials(study)))
    if parts <= 1:
        return lambda: assessment.collate([assessment.run(study, beside=own)])
    action, job = ctx.get_action("corrclass", "_assess"), json.dumps(encode(assessment, {}))
    started = [action(job=job, part=part, parts=parts, **inputs) for part in range(parts)]

    def finish() -> dict[str, list[Result]]:
        for each in own:
            each()
        return assessment.collate(result.view(Part) for (result,) in started)

    return finish


def _assess(
    table: biom.Table,
    job: str,
    metadata: qiime2.MetadataColumn = None,
    subjects: qiime2.MetadataColumn = None,
    batch: qiime2.MetadataColumn = None,
    values: str = "auto",
    missing_samples: str = "error",
    part: int = 0,
    parts: int = 1,
    n_jobs: int = 1,
) -> Part:
    study = read_study(read_table(table), values, missing_samples, metadata, subjects, batch)
    with running(n_jobs):
        return decode(Assessment, json.loads(job)).run(study, part, parts)


def _prepare_parsl(ctx: Any) -> bool:
    """Whether Parsl runs the pipeline."""
    if not getattr(ctx, "parallel", False):  # QIIME 2 2024 has this flag in place of the class
        return type(ctx).__name__ == "ParallelContext"
    from qiime2.core.path import ProvenancePath

    # It sends each worker the pipeline's provenance folder as an object that deletes the folder
    # when it is collected, which fails the run at random. Workers get a plain path instead.
    copyreg.pickle(ProvenancePath, lambda folder: (Path, (str(folder),)))
    return True
