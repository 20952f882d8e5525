"""Accuracy of subgroup discovery on held-out samples, beside k-means and spectral co-clustering.

    python -m benchmarks.subgroups DATA_FOLDER

Every method gets the same profiles (see docs/subgroups.md), so only the grouping differs.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from q2_corrclass import SubgroupDiscovery
from q2_corrclass._core.arrays import Bools, Floats, Ints, Matrix
from q2_corrclass._core.statistics.agreement import majority_labels, pattern_numbers
from q2_corrclass._core.subgroups import classifiers, profiles
from q2_corrclass._core.subgroups.biclusters import SearchSettings
from q2_corrclass._core.subgroups.model import CompositeSettings
from q2_corrclass._core.subgroups.profiles import make_profiles
from tests import simulations
from tests.studies import study_of

from .studies import load_study

Grouping = tuple[Ints, Ints, Bools]  # groups of the training and test samples, and test unknowns
Method = Callable[[Matrix, Matrix, int], Grouping]
Rows = Iterator[tuple[str, str, float]]  # measure, method, value

TRAINING_SHARE = 0.6
STUDIES = {"vaginal": "state_type", "hmp-sites": "habitat", "lung": "histology"}


def composite(train: Matrix, test: Matrix, model: SubgroupDiscovery) -> Grouping:
    model.fit(train)
    groups = pattern_numbers(np.vstack([model.predict_patterns(x) for x in (train, test)]))
    return groups[: len(train)], groups[len(train) :], model.predict_status(test) == "unknown"


def k_means(train: Matrix, test: Matrix, choices: Iterable[int]) -> Grouping:
    study = study_of(train)
    profiler = make_profiles(study, SearchSettings.max_features).profiler
    seen, new = (profiler.select(profiler.rarefy(study.scale.arrange(x))) for x in (train, test))
    fits = [KMeans(k, n_init=5, random_state=0).fit(seen) for k in choices]
    best = max(fits, key=lambda fit: silhouette_score(seen, fit.labels_))
    return best.labels_, best.predict(new), np.zeros(len(test), bool)


METHODS: dict[str, Method] = {
    "corrclass": lambda train, test, k: composite(train, test, SubgroupDiscovery()),
    "k-means, told k": lambda train, test, k: k_means(train, test, [k]),
    "k-means, silhouette": lambda train, test, k: k_means(train, test, range(2, 11)),
    "spectral, told k": lambda train, test, k: composite(
        train, test, SubgroupDiscovery("spectral", n_biclusters=k, gate=False)
    ),
}


def _by_majority(method: Method, train: Matrix, labels: Ints, test: Matrix) -> tuple[Ints, Bools]:
    seen, new, unknown = method(train, test, len(np.unique(labels)))
    return majority_labels(seen, labels, new, CompositeSettings.min_subgroup_size), unknown


def chen(seed: int) -> Rows:
    for signal in (11, 8):
        (train, labels), (test, truth) = simulations.chen(seed, signal)
        for name, method in METHODS.items():
            right = _by_majority(method, train, labels, test)[0] == truth
            yield f"chen, signal {signal}: accuracy", name, right.mean()
            yield f"chen, signal {signal}: S4 sensitivity", name, right[truth == 4].mean()


def fingerprints(seed: int) -> Rows:
    (train, labels), (test, truth) = simulations.fingerprints(seed)
    for name, method in METHODS.items():
        predicted, unknown = _by_majority(method, train, labels, test)
        right = np.where(truth < 0, unknown, ~unknown & (predicted == truth))
        yield "fingerprints: accuracy", name, right.mean()
        yield "fingerprints: decoys unknown", name, unknown[truth < 0].mean()


def planted(seed: int) -> Rows:
    table, blocks = simulations.planted(seed)
    for name, model in (
        ("corrclass", SubgroupDiscovery()),
        ("spectral, told k", SubgroupDiscovery("spectral", n_biclusters=len(blocks))),
    ):
        model.fit(table)
        found = [np.outer(*sides) for sides in zip(model.rows_, model.columns_)]
        overlaps = []
        for block in blocks:
            true = np.zeros(table.shape, bool)
            true[np.ix_(*block)] = True
            overlaps.append(max(((true & f).sum() / (true | f).sum() for f in found), default=0))
        yield "planted: Jaccard of the worst of six", name, min(overlaps)


def structureless(seed: int) -> Rows:
    noise = np.random.default_rng(seed).normal(size=(100, 300))
    for name, table in (("two runs", simulations.two_runs(seed)), ("Gaussian noise", noise)):
        yield f"{name}: any bicluster", "corrclass", len(SubgroupDiscovery().fit(table).rows_) > 0


def approximation(seed: int) -> Rows:
    """What the fixed draws and the feature limit cost on a large table."""
    table, labels = simulations.survey(seed, 15_000, 5000)
    train, test = table[:10_000], table[10_000:]

    def agreement(model: SubgroupDiscovery) -> float:
        groups = pattern_numbers(model.fit(train).predict_patterns(test))
        return adjusted_rand_score(labels[10_000:], groups)

    default = agreement(SubgroupDiscovery())
    with (
        patch.object(profiles, "MAX_SAMPLES", table.shape[0]),
        patch.object(classifiers, "MAX_KERNEL", table.shape[0]),
    ):
        exact = agreement(SubgroupDiscovery(max_features=0))
    yield "survey: ARI", "corrclass", default
    yield "survey: ARI less that of the exact fit", "corrclass", default - exact


def split(study: str, table: Floats, labels: Ints, seed: int) -> Rows:
    order = np.random.default_rng(seed).permutation(len(labels))
    train, test = np.split(order, [int(TRAINING_SHARE * len(order))])
    for name, method in METHODS.items():
        _, groups, unknown = method(table[train], table[test], labels.max() + 1)
        yield f"{study}: ARI", name, adjusted_rand_score(labels[test], groups)
        if name == "corrclass":
            yield f"{study}: ordinary samples unknown", name, unknown.mean()


def left_out(study: str, table: Floats, labels: Ints) -> Rows:
    for label in np.unique(labels):
        unknown = METHODS["corrclass"](table[labels != label], table[labels == label], 0)[2]
        yield f"{study}: a group left out is unknown", "corrclass", unknown.mean()


def run(data: Path, first: int) -> Rows:
    for simulation, repeats in (
        (chen, 20),
        (fingerprints, 10),
        (planted, 20),
        (structureless, 200),
        (approximation, 5),
    ):
        for seed in range(first, first + repeats):
            yield from simulation(seed)
    for study, column in STUDIES.items():
        table, metadata = load_study(data, study)
        x, labels = table.to_numpy(), pd.factorize(metadata[column])[0]
        for seed in range(first, first + 10):
            yield from split(study, x, labels, seed)
        if study == "hmp-sites":
            yield from left_out(study, x, labels)


def main() -> None:
    parser = argparse.ArgumentParser(description="Accuracy of subgroup discovery.")
    parser.add_argument("data", type=Path, help="the folder of public studies")
    parser.add_argument(
        "--first-seed", type=int, default=5000, help="lower ones tuned the defaults"
    )
    arguments = parser.parse_args()
    rows = pd.DataFrame(run(arguments.data, arguments.first_seed), columns=["measure", "by", "x"])
    values = rows.astype({"x": float}).groupby(["measure", "by"])["x"]
    cells = values.agg(lambda x: f"{x.mean():.3f} ({x.min():.3f})").unstack()
    cells = cells.reindex(index=rows["measure"].unique(), columns=list(METHODS))
    print("Mean (lowest) over seeds", cells.fillna("").to_string(), sep="\n")


if __name__ == "__main__":
    main()
