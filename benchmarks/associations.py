"""False alarms and time of `subgroup-associations`.

python -m benchmarks.associations DATA      meaningless columns on real repeated measures
python -m benchmarks.associations --time    the whole action, on ten mixed columns at three sizes
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.studies import load_study
from q2_corrclass import SubgroupDiscovery
from q2_corrclass._core.subgroups.associations import Variable, associate, large_subgroups
from q2_corrclass._examples.artifacts import sample_metadata, table_artifact
from tests.cohorts import cohort_of, meaningless

STUDIES = {"infants": "subject", "ibd-timeseries": "subject", "mice": "mouse"}


def false_alarms(groups: np.ndarray, subjects: np.ndarray, runs: int) -> pd.DataFrame:
    """Each run is a file with a column of each kind. Samples are in the order of their IDs."""
    rng, rates = np.random.default_rng(0), {}
    columns = [meaningless(subjects, rng) for _ in range(runs)]
    for name, who in (("with subjects", subjects), ("without", None)):
        cohort = cohort_of(groups, who)
        files = [frame.set_axis(cohort.samples) for frame in columns]
        cohort = large_subgroups(cohort, 5)
        found = pd.concat(
            associate(cohort, [Variable(file[c]) for c in file], run).frame().assign(run=run)
            for run, file in enumerate(files[: runs if who is not None else runs // 4])
        )
        rates[name] = (found.p_value < 0.05).groupby(found.column).mean()
        rates[name]["all columns"] = (found.p_value < 0.05).mean()
        rates[name]["files with a q below 0.05"] = (
            found.groupby("run").q_value.min() < 0.05
        ).mean()
    return pd.DataFrame(rates)


def real(data: Path, runs: int) -> None:
    for name, column in STUDIES.items():
        table, metadata = (each.sort_index() for each in load_study(data, name))
        labels = SubgroupDiscovery().fit(table, groups=metadata[column]).labels_
        groups, subjects = labels[labels >= 0], metadata[column][labels >= 0].to_numpy()
        print(f"{name}: {len(set(subjects))} subjects; subgroups of {np.bincount(groups)}")
        print(false_alarms(groups, subjects, runs).to_string(float_format="%.3f"), flush=True)


def timed() -> None:
    """Through the Artifact API. Two of the ten columns go with the subgroups, and so take every
    shuffle. Subjects have five samples each."""
    from qiime2.plugins.corrclass import actions

    for samples in (200, 2000, 20_000):
        rng, subjects = np.random.default_rng(0), np.arange(samples) // 5
        home = rng.integers(8, size=samples)[subjects]
        groups = np.where(rng.random(samples) < 0.7, home, rng.integers(8, size=samples))
        table = table_artifact(rng.poisson(5 + 100 * (np.arange(40) // 5 == groups[:, None])))
        (model,) = actions.fit_subgroups(table, *actions.find_biclusters(table))
        (subgroups,) = actions.predict_subgroups(table, model)
        frame = meaningless(subjects, rng).iloc[:, :8]
        frame = frame.assign(site=[f"site {n}" for n in home], age=rng.normal(groups))
        metadata = sample_metadata(**{name: cells.to_numpy() for name, cells in frame.items()})
        named = sample_metadata(subject=[f"s{n}" for n in subjects]).get_column("subject")
        for given in (None, named):
            start = time.process_time()
            actions.subgroup_associations(subgroups, metadata, given)
            seconds = time.process_time() - start
            print(f"{samples:,} samples, {'with' if given else 'no'} subjects: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--time", action="store_true")
    arguments = parser.parse_args()
    timed() if arguments.time else real(arguments.data, arguments.runs)
