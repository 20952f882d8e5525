"""False alarms, power and time of `subgroup-associations`.

python -m benchmarks.associations DATA      meaningless columns on real repeated measures
python -m benchmarks.associations --time    300 columns and 20,000 samples
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.studies import load_study
from q2_corrclass import SubgroupDiscovery
from q2_corrclass._core.subgroups.associations import Variable, associate, large_subgroups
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


def timed(samples: int = 20_000, columns: int = 300) -> None:
    """Eight subgroups. A tenth of the columns go with them, and so take every shuffle."""
    rng = np.random.default_rng(0)
    for visits in (1, 5):
        subjects = np.arange(samples) // visits
        home = rng.integers(8, size=samples)[subjects]
        groups = np.where(rng.random(samples) < 0.7, home, rng.integers(8, size=samples))
        cohort, variables = cohort_of(groups, subjects), []
        while len(variables) < columns:
            for _, cells in meaningless(subjects, rng).set_axis(cohort.samples).items():
                if len(variables) % 10 == 0:
                    cells = cells.mask(home == 0, cells.dropna().iloc[0])
                variables.append(Variable(cells.rename(f"column {len(variables)}")))
        start = time.process_time()
        found = associate(cohort, variables[:columns], 0)
        seconds = time.process_time() - start
        print(f"{visits} per subject: {seconds:.1f} s, {len(found.significant)} significant")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--time", action="store_true")
    arguments = parser.parse_args()
    timed() if arguments.time else real(arguments.data, arguments.runs)
