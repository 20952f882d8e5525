"""Community types: against R's DirichletMultinomial, at two depths, on known groups, and at size.

python -m benchmarks.mixture DATA [large] [r] [depth] [known] [clouds] [habitats] [--cache FOLDER]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.metrics import adjusted_rand_score

from q2_corrclass import CommunityTypes
from q2_corrclass._core.mixture.description import describe_types
from q2_corrclass._core.mixture.model import Mixture
from tests import nulls
from tests.mixture import holmes
from tests.studies import study_of

from .mixture_r import fit_in_r
from .studies import LEAST_READS, load_study, populations

MAX_TYPES = 7
PREVALENCE = {"twins": 0, "hiv": 0.1, "vaginal": 0.1, "difficile": 0.1}  # R needs hours for all
KNOWN = {"hmp-sites": "niche", "vaginal": "state_type", "mice": "cage", "difficile": "diagnosis"}


def timed(x, **settings):
    start = time.process_time()
    return CommunityTypes(**settings).fit(x), time.process_time() - start


def against_r(data, cache):
    """Both fits go through the same literal formula. A positive gain is in our favour."""
    CommunityTypes().fit(nulls.population(0, 20, 20))  # loads the libraries
    for name, least in PREVALENCE.items():
        x = load_study(data, name)[0].to_numpy()
        x = x[:, (x > 0).mean(axis=0) >= least]
        x = x[x.any(axis=1)]
        peer, (model, seconds) = fit_in_r(x, MAX_TYPES, cache / name), timed(x)
        gains = {}
        for types, theirs in enumerate(peer, 1):
            ours = CommunityTypes(types).fit(x)
            gain = holmes.log_likelihood(x, ours.alpha_, ours.weights_)
            gain -= holmes.log_likelihood(x, theirs["alpha"].T, theirs["weights"])
            prior = holmes.log_prior(ours.alpha_) - holmes.log_prior(theirs["alpha"])
            gains[types] = {"log likelihood": gain, "log posterior": gain + prior}
        theirs, best = sum(f["seconds"] for f in peer), np.argmin([f["laplace"] for f in peer]) + 1
        print(f"{name} {x.shape}: {model.n_types_} types in {seconds:.2f} s;", end=" ")
        print(f"R {best} in {theirs:.0f} s; {theirs / seconds:.0f} times as fast")
        seeds = np.array(
            [CommunityTypes(random_state=s).fit(x).log_likelihood_ for s in range(1, 5)]
        )
        worst = seeds.min(axis=0) - model.log_likelihood_
        frame = pd.DataFrame(gains)
        frame.loc["worst of 4 more seeds"] = frame.loc["log likelihood"] + worst
        print(frame.round(3), flush=True)


def two_depths(data, cache, runs=2):
    """One population, with half of its samples thinned. How far do the types follow that?"""
    rows = []
    for name, whole in populations(data).items():
        for kept in (0.1, 0.02):
            for seed in range(runs):
                x, shallow = nulls.depth_only(whole, np.random.default_rng(seed), kept)
                x, shallow = x[x.any(axis=1)], shallow[x.any(axis=1)]
                forms = {"counts": x, "proportions": nulls.as_proportions(x), "unmatched": x}
                for form, table in forms.items():
                    labels = CommunityTypes(match_depth=form != "unmatched").fit_predict(table)
                    p = stats.chi2_contingency(pd.crosstab(labels, shallow)).pvalue
                    rows.append((name, kept, form, adjusted_rand_score(labels, shallow), p < 0.05))
    found = pd.DataFrame(rows, columns=["population", "kept", "form", "ARI", "p < 0.05"])
    summary = {"ARI": ["mean", "max"], "p < 0.05": ["sum", "count"]}
    print(found.groupby(["form", "kept"]).agg(summary).round(3), flush=True)


def known_groups(data, cache):
    for name, column in KNOWN.items():
        table, metadata = load_study(data, name)
        model, seconds = timed(sparse.csr_matrix(table))
        score = adjusted_rand_score(metadata[column].fillna(""), model.labels_)
        print(f"{name} {table.shape}: {model.n_types_} types, ARI {score:.2f}, {seconds:.1f} s")


def clouds(data, cache):
    """One population with a real table's covariance: it gets types, but none may be distinct."""
    numbers, distinct = [], 0
    for whole in populations(data).values():
        for size in (50, 200):
            study = study_of(nulls.cloud(whole, np.random.default_rng(size), size))
            model = Mixture().fit(study)
            portraits = describe_types(study, model)[1].summary.description.portraits
            numbers.append(len(model.weights))
            distinct += any(p.distinctness and p.distinctness.verdict == "yes" for p in portraits)
    print(f"numbers of types {numbers}; a distinct one in {distinct} of {len(numbers)} clouds")


def habitats(data, cache, size=400):
    """Each habitat left out of training: how many of its samples, and of others, are unknown?"""
    table, metadata = load_study(data, "hmp-sites")
    rows = np.random.default_rng(0).permutation(np.flatnonzero(table.sum(axis=1) >= LEAST_READS))
    x, habitat = sparse.csr_matrix(table)[rows], metadata["habitat"].to_numpy()[rows]
    for name in np.unique(habitat):
        others = np.flatnonzero(habitat != name)
        model = CommunityTypes().fit(x[others[:size]])
        new, usual = (x[each[:size]] for each in (np.flatnonzero(habitat == name), others[size:]))
        marked = [(model.predict_status(each) == "unknown").mean() for each in (new, usual)]
        print(f"{name}: {marked[0]:.0%} unknown, and {marked[1]:.1%} of the others", flush=True)


def large_table(samples=20_000, features=5000, types=5):
    """About 300 features in each sample, and a few hundred that mark each type."""
    rng = np.random.default_rng(0)
    base = rng.lognormal(0, 2, features)
    alpha = base * np.exp(
        rng.normal(0, 2, (types, features)) * (rng.random((types, features)) < 0.1)
    )
    alpha *= 100 / alpha.sum(axis=1, keepdims=True)
    sizes = np.arange(1, types + 1) * 500 // (types * (types + 1) // 2)
    sizes[-1] += 500 - sizes.sum()
    blocks, labels = [], []
    for _ in range(samples // 500):
        x, drawn = holmes.draw(rng, alpha, sizes, rng.integers(5000, 50_000, 500))
        blocks.append(sparse.csr_matrix(x))
        labels.append(drawn)
    return sparse.vstack(blocks, "csr"), np.concatenate(labels)


def large(data, cache):
    """Run it alone, since the peak is that of the whole process."""
    x, labels = large_table()
    model, seconds = timed(x)
    status = Path("/proc/self/status").read_text().split()
    print(
        f"{x.shape}, {x.nnz:,} cells: {model.n_types_} types, "
        f"ARI {adjusted_rand_score(labels, model.labels_):.2f}, {seconds:.0f} s, "
        f"{int(status[status.index('VmHWM:') + 1]) / 2**20:.2f} GiB"
    )


if __name__ == "__main__":
    parts = {"large": large, "r": against_r, "depth": two_depths, "known": known_groups}
    parts |= {"clouds": clouds, "habitats": habitats}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--cache", type=Path, default=Path("build/r-fits"), help="keeps R's fits")
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments.data, arguments.cache)
