"""Power and false alarms of `compare-structure`, at the 0.05 level.

    python -m benchmarks.structure [DATA]

With DATA, labels are also shuffled on the real tasks, where every rejection is a false alarm.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy import tasks
from q2_corrclass._core.comparison.compare import ComparisonSettings, compare
from q2_corrclass._core.folds import shuffle_labels
from tests.simulations import rewired, same_structure
from tests.studies import study_of

SIMULATIONS = {
    "rewired, 50 a class (power)": partial(rewired, per_class=50),
    "same structure, sizes 30 and 70": partial(same_structure, sizes=(30, 70)),
    "same structure, shift 0.5": partial(same_structure, shift=0.5),
    "same structure, depth ratio 10": partial(same_structure, depth_ratio=10),
    "same structure, shift 1.5": partial(same_structure, shift=1.5),
}


def rates(studies):
    found = [compare(study_of(*study), ComparisonSettings()) for study in studies]
    whole = np.mean([one.p_value <= 0.05 for one in found])
    pairs = np.mean([one.pair_q_values.min() <= 0.05 for one in found])
    return f"{len(found)} runs: whole matrix {whole:.3f}, any feature pair {pairs:.3f}"


def shuffled(data, each=20):
    rng = np.random.default_rng(0)
    for _, (x, labels, subjects) in tasks(data):
        x, labels, subjects = (cells[labels < 2] for cells in (x, labels, subjects))
        for _ in range(each):
            yield (
                x,
                shuffle_labels(labels, np.unique(subjects, return_inverse=True)[1], rng),
                subjects,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    data = parser.parse_args().data
    for name, simulate in SIMULATIONS.items():
        studies = map(simulate, range(1000, 1200))
        print(name, rates((x, labels, np.arange(len(x))) for x, labels in studies), sep=": ")
    if data:
        print("real tables, shuffled labels", rates(shuffled(data)), sep=": ")


if __name__ == "__main__":
    main()
