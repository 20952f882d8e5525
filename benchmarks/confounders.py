"""How often each finding says yes, on real populations in which the right answer is known,
and how the permutation test's p-values fall where there is nothing to find.

python -m benchmarks.confounders DATA [--runs 5] [--parts findings permutations]
"""

import argparse
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.studies import LEAST_READS, load_study, populations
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
# Tables with several samples of each subject, and the column that names it.
REPEATED = dict.fromkeys(("dietswap", "infants", "ibd-timeseries", "plaque", "twins"), "subject")
REPEATED["mice"] = "mouse"
PERMUTATIONS = 39  # p is then at or under 0.05 in just one study of twenty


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


def studies(case, sources, runs):
    for (number, source), run in product(enumerate(sources), range(runs)):
        yield case(source, np.random.default_rng([number, run]))


def findings(given):
    tables = populations(given.data).values()
    for case in given.cases:
        rows = [
            {"as": kind} | outcome(**study | {"x": read(study["x"])})
            for study in studies(CASES[case], tables, given.runs)
            for kind, read in (("counts", np.asarray), ("proportions", nulls.as_proportions))
        ]
        means = pd.DataFrame(rows).groupby("as").mean().round(3)
        print(f"{case} ({len(rows) // 2} runs)\n{means.to_string()}\n", flush=True)
    mice(given.data)


def with_subjects(data):
    for name, column in REPEATED.items():
        table, metadata = load_study(data, name)
        used = table.sum(axis=1) >= LEAST_READS
        yield table[used].to_numpy(), pd.factorize(metadata[column][used])[0]


def repeated(source, rng, subjects=40, each=4):
    """Up to so many subjects and samples of each. The subjects are halved at random."""
    x, who = source
    who = pd.Series(rng.permutation(who.max() + 1)[who]).sample(frac=1, random_state=rng)
    who = who[who < subjects].groupby(who).head(each)
    return {"x": x[who.index], "labels": who.to_numpy() % 2, "subjects": who.to_numpy()}


DESIGNS = {"halves": plain(nulls.halves), "repeated subjects": repeated}
DESIGNS |= {name: CASES[name] for name in ("a tenth of the depth", "5 against 5")}


def permutations(given):
    """Uniform p-values have a mean of 0.51. Studies of 5 against 5 have their folds dealt anew."""
    tables = populations(given.data).values()
    print("design", "studies", "mean p", "p <= 0.05", "p <= 0.25", "p <= 0.5", sep="\t")
    for name in given.designs:
        sources = with_subjects(given.data) if DESIGNS[name] is repeated else tables
        drawn = studies(DESIGNS[name], sources, given.runs)
        p = np.array([analyse(**each, permutations=PERMUTATIONS)[1].p_value for each in drawn])
        below = (np.count_nonzero(p <= level) for level in (0.05, 0.25, 0.5))
        print(name, len(p), f"{p.mean():.2f}", *below, sep="\t", flush=True)


def main():
    parts = {part.__name__: part for part in (findings, permutations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="of each population")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    parser.add_argument("--designs", nargs="+", default=list(DESIGNS), choices=DESIGNS)
    given = parser.parse_args()
    for name in given.parts:
        parts[name](given)


if __name__ == "__main__":
    main()
