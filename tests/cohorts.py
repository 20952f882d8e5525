"""Samples in known subgroups, for the tests and benchmarks of survival and associations."""

import numpy as np
import pandas as pd

from q2_corrclass._core.subgroups.cohort import Cohort
from q2_corrclass._core.subgroups.follow_up import follow_up
from q2_corrclass._core.subgroups.prognosis import compare_survival


def cohort_of(groups, subjects=None):
    groups = np.asarray(groups)
    samples = pd.Index([f"s{number:05}" for number in range(len(groups))], dtype=object)
    names = [f"S{number + 1}" for number in range(groups.max() + 1)]
    who = pd.Series(samples if subjects is None else np.asarray(subjects).astype(str), samples)
    column, assumed = None if subjects is None else "subject", np.full(len(who), subjects is None)
    return Cohort(samples, groups, names, names, who.astype(object), column, assumed, {})


def trial(seed=0, size=90, tied=True):
    """Three groups whose hazards differ, as do those of ages and stages. Some ages are missing."""
    rng = np.random.default_rng(seed)
    group, stage, age = np.arange(size) % 3, rng.integers(3, size=size), rng.normal(60, 10, size)
    lasts = rng.exponential(30 / np.exp(0.5 * group + 0.3 * stage + 0.03 * (age - 60)))
    time = np.minimum(lasts, rng.uniform(5, 60, size))
    frame = pd.DataFrame({"time": np.ceil(time) if tied else time.round(5), "group": group})
    return frame.assign(
        event=(time == lasts) * 1.0,
        age=np.where(np.arange(size) % 17, age.round(), np.nan),
        stage=np.array(["I", "II", "III"], object)[stage],
    )


def prognosis(frame, covariates=(), reference=None):
    """`frame` has time, event and group, and may have subject and visit."""
    cohort = cohort_of(frame.group, frame.get("subject"))
    frame = frame.set_axis(cohort.samples).astype({"time": float, "event": float})
    columns = frame.time, frame.event, frame.get("visit"), frame[list(covariates)]
    return compare_survival(follow_up(cohort, *columns, 1), reference)


def meaningless(subjects, rng):
    """Columns of several kinds that know each sample's subject and place, and nothing else."""
    subject = pd.factorize(subjects)[0]
    size = len(subject)

    def each_subject():
        return rng.normal(size=subject.max() + 1)[subject]

    def named(codes):
        return np.asarray(codes).astype(int).astype(str).astype(object)

    def walk():
        return pd.Series(rng.normal(size=size)).groupby(subject).cumsum().to_numpy()

    columns = {
        "subject: number": each_subject(),
        "subject: 2 categories": named(each_subject() > 0),
        "subject: about 6 categories": named(np.floor(each_subject())),
        "subject: rare category": named(each_subject() > 1.3),
        "sample: number": rng.normal(size=size),
        "sample: 5 categories": named(rng.integers(5, size=size)),
        "sample: rare category": named(rng.random(size) < 0.02),
        "both: number, 30% blank": np.where(
            rng.random(size) < 0.3, np.nan, each_subject() + rng.normal(size=size)
        ),
        "both: category that seldom changes": named(
            (each_subject() > 0) ^ (rng.random(size) < 0.05)
        ),
        "runs: random walk": walk(),
        "runs: 2 categories": named(walk() > 0),
    }
    return pd.DataFrame(columns)
