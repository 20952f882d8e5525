"""What each design choice of the default rule is worth, and how much choosing them flatters it.

    python -m benchmarks.choices DATA

DATA is as for `benchmarks.accuracy`. Each study is left out in turn: the others pick every
choice's best option, and the rule so made is scored on the study that had no say.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.accuracy import REPEATS, cross_validate, tasks
from benchmarks.studies import populations
from tests.planted import four_markers
from tests.simulations import rewired
from tests.studies import study_of

NEVER = 1e9
# Each constant's other options. The first takes out what it controls, or is the plain value.
CHOICES = {
    "ranks.EVENNESS": (0, 0.5),
    "similarity.STRETCH_FROM": (NEVER, 0.01),
    "similarity.ROOTS_WEIGHT": (0, 0.5),
    "similarity.LINEAR_WEIGHT": (0, 1),
    "similarity.RIDGE": (1, 0.03),
    "abundance.CHANCE": (NEVER, 1),
    "abundance.AXES": (0, 25),
    "structure.CLEAR": (NEVER, -NEVER),
    "combiner.USUAL_WORTH": (0.01, 100),
    "combiner.BEND": (100, 0.1),
}


def score(study, options):
    with ExitStack() as stack:
        for name, value in options.items():
            stack.enter_context(patch(f"q2_corrclass._core.classifier.{name}", value))
        return np.mean(
            [cross_validate(study, seed=seed)["AUC"] for seed in range(100, 100 + REPEATS)]
        )


def main(data):
    real = {name: study_of(*task) for name, task in tasks(data)}
    planted = [
        study_of(*four_markers(x, np.random.default_rng(seed), fold=8, size=120)[:2])
        for seed, x in enumerate(populations(data).values())
    ]
    groups = {name: [study] for name, study in real.items()}
    groups |= {"four markers": planted, "rewired": [study_of(*rewired(seed)) for seed in (7, 8)]}

    def row(options):
        return pd.Series({k: np.mean([score(s, options) for s in v]) for k, v in groups.items()})

    usual = row({})
    options = [(name, value) for name, values in CHOICES.items() for value in values]
    index = pd.MultiIndex.from_tuples(options)
    gains = pd.DataFrame([row(dict([option])) - usual for option in options], index)
    table = gains.drop(columns=list(real)).assign(real=gains[list(real)].mean(axis=1))
    table["standard error"] = gains[list(real)].sem(axis=1)
    print(f"Change in AUC from the defaults\n{table.round(4).to_string()}\n")
    unseen = {}
    for name, study in real.items():
        others = gains[list(real)].drop(columns=name).mean(axis=1).sort_values()
        unseen[name] = score(study, dict(others[others > 0].index.tolist()))  # the best comes last
    found = pd.DataFrame({"defaults": usual[list(real)], "chosen without it": unseen})
    found.loc["mean"] = found.mean()
    print(found.round(4).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
