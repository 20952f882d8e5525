"""Power and false alarms of `compare-structure` and of "structure alone", at the 0.05 level.

    python -m benchmarks.structure [DATA] [--runs N] [--kinds KIND ...] [--cases CASE ...]

Without DATA it runs the simulations alone. With it, each case is also made N times from each of six
real populations. Only in `rewired` is a finding right.
"""

import argparse
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.studies import LEAST_READS, load_study, populations
from q2_corrclass._core.comparison.compare import LEVEL, ComparisonSettings, compare
from q2_corrclass._core.comparison.evidence import common_scores, held_out_fits, rewiring
from q2_corrclass._core.composition import clr
from q2_corrclass._core.folds import assign_folds
from q2_corrclass._core.statistics.scores import Scorer
from tests import nulls
from tests.simulations import rewired, same_structure
from tests.studies import study_of

KINDS = {
    "counts": lambda x: x,
    "proportions": nulls.as_proportions,
    "presence": lambda x: 1.0 * (x > 0),
    "continuous": lambda x: clr(x, "bayes-laplace"),
}
SIMULATIONS = {
    "rewired": partial(rewired, per_class=50),
    "uneven": partial(same_structure, sizes=(30, 70)),
    "shifted": partial(same_structure, shift=1.5),
}
NULLS = {
    "abundance_only": nulls.abundance_only,
    "five_lowered": nulls.five_lowered,
    "tenth": nulls.depth_only,
    "hundredth": partial(nulls.depth_only, kept=0.01),
    "depth_spread": nulls.depth_spread,
}
# Real classes: the table, its column of classes, and its column of subjects.
CLASSES = (
    ("crohn", "diagnosis", None),
    ("hiv", "msm", None),
    ("difficile", "diagnosis", None),
    ("cirrhosis", "diagnosis", None),
    ("plaque", "site", "subject"),
    ("dietswap", "nationality", "subject"),
)
COLUMNS = ("whole matrix", "any pair", "any feature", "structure alone", "its AUC", "importance")


def findings(x, labels, subjects, kind, seed):
    filled = x.any(axis=1)
    subjects = None if subjects is None else subjects[filled]
    study = study_of(KINDS[kind](x[filled]), labels[filled], subjects, values=kind)
    labels, units = study.labels.codes, study.units.codes
    found = compare(study, ComparisonSettings(199, random_state=seed))
    tests = [False] * 3
    if found and found.changes:
        tests = [
            found.p_value,
            *(t.q_values.min() for t in (found.changes.pairs, found.changes.rewired)),
        ]
        tests = [p <= LEVEL for p in tests]
    if not (scores := common_scores(study, seed)):
        return *tests, False, 0.5, 0
    leads = held_out_fits(study, scores, assign_folds(labels, units, 5, seed))
    auc = Scorer(labels, units, cross_validated=True).auc(leads)
    excess = rewiring(study, scores, seed, [np.ones(len(study), bool)]).excess
    return *tests, auc.is_clear, auc.value, excess.any()


def real_classes(data):
    """The first and the last class of each study."""
    for name, column, subject in CLASSES:
        table, metadata = load_study(data, name)
        names = sorted(metadata[column].dropna().unique())
        used = metadata[column].isin([names[0], names[-1]]) & (table.sum(axis=1) >= LEAST_READS)
        x, labels = table[used].to_numpy(), 1 * (metadata[column][used] == names[-1]).to_numpy()
        yield x, labels, metadata[subject][used].to_numpy() if subject else None


def cases(data, runs):
    """Each case's name, and a function that yields its studies."""
    seeds = range(1000, 1000 + runs)
    for name, simulate in SIMULATIONS.items():
        yield name, lambda f=simulate: ((*f(seed), None) for seed in range(1000, 1000 + 6 * runs))
    if not data:
        return
    rng, real, single = np.random.default_rng, list(real_classes(data)), populations(data).values()
    for name, make in NULLS.items():
        yield name, lambda f=make: ((*f(x, rng(seed)), None) for x in single for seed in seeds)
    yield (
        "uncorrelated",
        lambda: (
            (*nulls.uncorrelated(x, y, rng(seed)), None) for x, y, _ in real for seed in seeds
        ),
    )
    yield (
        "shuffled",
        lambda: (
            (x, labels, subjects)
            for x, y, subjects in real
            for labels in islice(study_of(x, y, subjects).shuffles(rng(seeds[0])), runs)
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--cases", nargs="+")
    args = parser.parse_args()
    print("case", "kind", "runs", *COLUMNS, sep="\t")
    for name, studies in cases(args.data, args.runs):
        for kind in args.kinds if name in (args.cases or [name]) else ():
            rows = [findings(*study, kind, seed) for seed, study in enumerate(studies())]
            means = (f"{mean:.2f}" for mean in np.mean(rows, axis=0))
            print(name, kind, len(rows), *means, sep="\t", flush=True)


if __name__ == "__main__":
    main()
