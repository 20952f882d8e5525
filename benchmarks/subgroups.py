"""Accuracy of subgroup discovery on held-out samples, beside k-means and spectral co-clustering.

    python -m benchmarks.subgroups DATA_FOLDER [PART ...]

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

from q2_corrclass import CorrelationClassifier, SubgroupDiscovery
from q2_corrclass._core.arrays import Bools, Floats, Ints, Matrix
from q2_corrclass._core.statistics.agreement import majority_labels
from q2_corrclass._core.subgroups import classifiers, profiles
from q2_corrclass._core.subgroups.biclusters import SearchSettings
from q2_corrclass._core.subgroups.model import CompositeSettings
from q2_corrclass._core.subgroups.patterns import pattern_numbers
from q2_corrclass._core.subgroups.profiles import make_profiles
from tests import nulls, simulations
from tests.studies import study_of

from .studies import LEAST_READS, load_study, populations

Grouping = tuple[Ints, Ints, Bools]  # groups of the training and test samples, and test unknowns
Method = Callable[[Matrix, Matrix, int], Grouping]
Rows = Iterator[tuple[str, str, float]]  # measure, method, value

TRAINING_FRACTION = 0.6
STUDIES = {"vaginal": "state_type", "hmp-sites": "habitat", "lung": "histology"}
SPLITS = {"vaginal": 50, "hmp-sites": 3, "lung": 50}  # a small study needs many


def composite(train: Matrix, test: Matrix, model: SubgroupDiscovery) -> Grouping:
    model.fit(train)
    groups = pattern_numbers(np.vstack([model.predict_patterns(x) for x in (train, test)]))
    return groups[: len(train)], groups[len(train) :], model.predict_status(test) == "unknown"


def k_means(train: Matrix, test: Matrix, choices: Iterable[int]) -> Grouping:
    study = study_of(train)
    profiler = make_profiles(study).most_variable().profiler
    seen, new = (profiler.select(profiler.rarefy(study.scale.arrange(x))) for x in (train, test))
    fits = [KMeans(k, n_init=5, random_state=0).fit(seen) for k in choices]
    best = max(fits, key=lambda fit: silhouette_score(seen, fit.labels_))
    return best.labels_, best.predict(new), np.zeros(len(test), bool)


METHODS: dict[str, Method] = {
    "corrclass": lambda train, test, k: composite(train, test, SubgroupDiscovery()),
    "coarse level": lambda train, test, k: composite(
        train, test, SubgroupDiscovery(level="coarse")
    ),
    "k-means, told k": lambda train, test, k: k_means(train, test, [k]),
    "k-means, silhouette": lambda train, test, k: k_means(train, test, range(2, 11)),
    "spectral, told k": lambda train, test, k: composite(
        train, test, SubgroupDiscovery("spectral", n_biclusters=k, gate=False)
    ),
}


SIMULATED = {name: method for name, method in METHODS.items() if name != "coarse level"}


def _by_majority(method: Method, train: Matrix, labels: Ints, test: Matrix) -> tuple[Ints, Bools]:
    seen, new, unknown = method(train, test, len(np.unique(labels)))
    return majority_labels(seen, labels, new, CompositeSettings.min_subgroup_size), unknown


def chen(seed: int) -> Rows:
    for signal in (11, 8):
        (train, labels), (test, truth) = simulations.chen(seed, signal)
        for name, method in SIMULATED.items():
            right = _by_majority(method, train, labels, test)[0] == truth
            yield f"chen, signal {signal}: accuracy", name, right.mean()
            yield f"chen, signal {signal}: S4 sensitivity", name, right[truth == 4].mean()


def fingerprints(seed: int) -> Rows:
    (train, labels), (test, truth) = simulations.fingerprints(seed)
    for name, method in SIMULATED.items():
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


def boundaries(seed: int) -> Rows:
    for samples in (100, 400, 2000):
        found = len(SubgroupDiscovery().fit(simulations.bridged(seed, samples)[0]).patterns_)
        yield f"two bridged communities, {samples} samples: just two", "corrclass", found == 2


def _any_bicluster(x: Floats) -> bool:
    return SearchSettings().find(study_of(x)).samples.size > 0


def structureless(seed: int) -> Rows:
    counts, noise = simulations.two_runs(seed), np.random.default_rng(seed).normal(size=(100, 300))
    for name, table in (*_kinds(counts, "two runs"), ("Gaussian noise", noise)):
        yield f"{name}: any bicluster", "corrclass", _any_bicluster(table)


def _kinds(counts: Floats, name: str) -> Iterator[tuple[str, Floats]]:
    yield f"{name}, counts", counts
    yield f"{name}, proportions", nulls.as_proportions(counts)
    yield f"{name}, presence", 1.0 * (counts > 0)


def clouds(data: Path, first: int) -> Rows:
    for population in populations(data).values():
        for seed in range(first, first + 10):
            rng = np.random.default_rng(seed)
            tables = [(f"cloud of {n}", nulls.cloud(population, rng, n)) for n in (50, 200, 600)]
            tables += _kinds(nulls.depth_only(tables[1][1], rng)[0], "cloud at two depths")
            for name, table in tables:
                yield f"{name}: any bicluster", "corrclass", _any_bicluster(table)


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
    train, test = np.split(order, [int(TRAINING_FRACTION * len(order))])
    for name, method in METHODS.items():
        _, groups, unknown = method(table[train], table[test], labels.max() + 1)
        yield f"{study}: ARI", name, adjusted_rand_score(labels[test], groups)
        if name == "corrclass":
            yield f"{study}: ordinary samples unknown", name, unknown.mean()


def _studies(data: Path, names: Iterable[str]) -> Iterator[tuple[str, Floats, pd.DataFrame]]:
    for name in names:
        table, metadata = load_study(data, name)
        yield name, table.to_numpy(), metadata


def held_out(data: Path, first: int) -> Rows:
    for study, x, metadata in _studies(data, STUDIES):
        for seed in range(first, first + SPLITS[study]):
            yield from split(study, x, pd.factorize(metadata[STUDIES[study]])[0], seed)


def recovery(data: Path, first: int) -> Rows:
    """How well the best bicluster matches each known group, in a whole table and in draws of it."""
    columns = {"hmp-sites": "niche", "vaginal": "state_type"}
    for study, x, metadata in _studies(data, columns):
        groups = pd.get_dummies(metadata[columns[study]]).to_numpy(float)
        for draw in range(6):
            rows = np.random.default_rng(first + draw).random(len(x)) < (0.8 if draw else 1)
            found, true = SearchSettings().find(study_of(x[rows])).samples, groups[rows]
            shared = true.T @ found
            best = (shared / (true.sum(axis=0)[:, None] + found.sum(axis=0) - shared)).max(axis=1)
            name = f"{study}, {'80% draws' if draw else 'whole'}"
            yield f"{name}: mean best Jaccard", "corrclass", best.mean()
            yield f"{name}: biclusters", "corrclass", found.shape[1]


def novelty(data: Path, first: int) -> Rows:
    ((_, x, metadata),) = _studies(data, ["hmp-sites"])
    habitat, site = metadata["habitat"].str[7:].to_numpy(), metadata["site"].to_numpy(str)
    nares, ear = site == "Anterior_nares", np.char.endswith(site, "crease")
    oral, deep = habitat == "oral cavity", x.sum(axis=1) >= LEAST_READS
    cases = [
        (f"subgroups without {h}", habitat != h, habitat == h, None) for h in np.unique(habitat)
    ]
    cases += [
        ("nares and skin classifier, oral", habitat == "skin", oral, nares),
        ("nares and ear classifier, oral", nares | ear, oral, nares),
        ("oral classifier, skin", oral, habitat == "skin", metadata["niche"].to_numpy()),
    ]
    for name, known, unseen, labels in cases:
        for seed in range(first, first + 3):
            rng = np.random.default_rng(seed)
            train = known & (rng.random(len(x)) < TRAINING_FRACTION)
            usual = x[known & ~train & deep]
            thinned = nulls.thin(usual, 100 / usual.sum(axis=1, keepdims=True), rng)
            tables = x[unseen], x[known & ~train], usual, thinned
            if labels is None:
                model = SubgroupDiscovery().fit(x[train])
                marked = [model.predict_status(each) == "unknown" for each in tables]
            else:
                classifier = CorrelationClassifier().fit(x[train], labels[train])
                marked = [classifier.unlike_every_class(each) for each in tables]
            kinds = "unseen", "ordinary", f"ordinary of {LEAST_READS} reads", "those at 100 reads"
            for kind, each in zip(kinds, marked):
                yield f"{name}: {kind} marked", "corrclass", each.mean()


def simulated(data: Path, first: int) -> Rows:
    for simulation, repeats in (
        (chen, 20),
        (fingerprints, 5),
        (planted, 20),
        (boundaries, 20),
        (structureless, 50),
        (approximation, 1),
    ):
        for seed in range(first, first + repeats):
            yield from simulation(seed)


PARTS = {part.__name__: part for part in (recovery, novelty, clouds, held_out, simulated)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Accuracy of subgroup discovery.")
    parser.add_argument("data", type=Path, help="the folder of public studies")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default all")
    parser.add_argument(
        "--first-seed", type=int, default=5000, help="lower ones tuned the defaults"
    )
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        found = PARTS[part](arguments.data, arguments.first_seed)
        rows = pd.DataFrame(found, columns=["measure", "by", "x"])
        values = rows.astype({"x": float}).groupby(["measure", "by"])["x"]
        cells = values.agg(lambda x: f"{x.mean():.3f} ({x.min():.3f})").unstack()
        cells = cells.reindex(index=rows["measure"].unique(), columns=rows["by"].unique())
        print(
            f"{part}: mean (lowest) over seeds", cells.fillna("").to_string(), sep="\n", flush=True
        )


if __name__ == "__main__":
    main()
