"""How often each finding says yes, on real populations in which the right answer is known.

python -m benchmarks.confounders DATA [--runs 5] [--cases NAME ...]
"""

import argparse
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.studies import load_study, populations
from tests import nulls
from tests.designs import ageing, analyse, cages, covariate, lopsided


def plain(case, **options):
    return lambda x, rng: dict(zip(("x", "labels"), case(x, rng, **options)))


CASES = {
    "a tenth of the depth": plain(nulls.depth_only),
    "a hundredth of the depth": plain(nulls.depth_only, kept=0.01),
    "depths at both ends": plain(nulls.depth_spread),
    "drug": covariate,
    "drug, gaps, idle covariates": partial(covariate, gaps=0.2, idle=10),
    "drug, effect on a third": partial(covariate, effect=1 / 3),
    "drug, effect on a tenth": partial(covariate, effect=1 / 10),
    "age": ageing,
    "duplicates": plain(nulls.duplicated),
    "2 cages a class": cages,
    "6 cages a class": partial(cages, per_class=6),
    "lopsided batches": lopsided,
    "lopsided batches, effect": partial(lopsided, effect=1 / 3),
    "3 against 3": plain(nulls.halves, size=6),
    "5 against 5": plain(nulls.halves, size=10),
}


def outcome(**study):
    findings, truth = analyse(**study)
    yes, auc = {name: each.verdict == "yes" for name, each in findings.items()}, truth.scores["AUC"]
    return {
        "AUC": auc.value,
        "misses 0.5": not auc.low <= 0.5 <= auc.high,
        "separation": yes["separation"],
        "any biology": yes["separation"] or yes["abundance"] or yes["structure"],
        "depth": yes["depth"],
        "transfer": yes["transfer"],
        "beyond": yes["beyond covariates"],
    }


def mice(data):
    """Every way to pair the four real cages."""
    table, metadata = load_study(data, "mice")
    first, *others = np.unique(metadata["cage"])
    for other in others:
        labels, groups = metadata["cage"].isin([first, other]), metadata[["mouse", "cage"]]
        found = outcome(
            x=table.to_numpy(), labels=labels, subjects=groups["mouse"], batches=groups["cage"]
        )
        print(f"mice, {first} with {other}: AUC {found['AUC']:.3f}, claimed: {found['separation']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="of each population")
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    given = parser.parse_args()
    tables = populations(given.data)
    for case in given.cases:
        rows = []
        for (number, x), run in product(enumerate(tables.values()), range(given.runs)):
            study = CASES[case](x, np.random.default_rng([number, run]))
            for kind, read in ("counts", np.asarray), ("proportions", nulls.as_proportions):
                rows.append({"as": kind} | outcome(**study | {"x": read(study["x"])}))
        means = pd.DataFrame(rows).groupby("as").mean().round(3)
        print(f"{case} ({len(rows) // 2} runs)\n{means.to_string()}\n", flush=True)
    mice(given.data)


if __name__ == "__main__":
    main()
