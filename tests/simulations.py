"""Simulated studies for the tests and the benchmarks.

Tables are samples × features. None of this is real data.
"""

import numpy as np
from scipy import sparse

from q2_corrclass._core.arrays import Floats, Ints, Matrix
from q2_corrclass._examples.counts import marked, sequence  # noqa: F401

Labelled = tuple[Matrix, Ints]

MODULES = 5
MODULE_FRACTION = 0.3  # the part of a feature's log-abundance variance that its module explains


def _covarying(rng: np.random.Generator, samples: int, module: Ints, sign: Ints) -> Floats:
    """Unit-variance noise in which the features of a module move together."""
    drivers = rng.standard_normal((samples, MODULES))
    own = rng.standard_normal((samples, len(module)))
    return np.sqrt(MODULE_FRACTION) * sign * drivers[:, module] + np.sqrt(1 - MODULE_FRACTION) * own


def _wiring(rng: np.random.Generator, features: int) -> tuple[Ints, Ints]:
    return rng.permutation(features) % MODULES, rng.choice([-1, 1], features)


def rewired(seed: int, per_class: int = 100, features: int = 100) -> Labelled:
    """Counts for two classes with equal mean abundances and unrelated modules."""
    rng = np.random.default_rng(seed)
    mean = rng.normal(0, 1.2, features)
    noise = np.vstack([_covarying(rng, per_class, *_wiring(rng, features)) for _ in range(2)])
    depths = rng.lognormal(9, 0.5, len(noise))
    return sequence(rng, np.exp(mean + noise), depths), np.repeat([0, 1], per_class)


def same_structure(
    seed: int,
    sizes: tuple[int, int] = (50, 50),
    shift: float = 0.0,
    depth_ratio: float = 1,
    features: int = 50,
) -> Labelled:
    """Counts for two groups with one set of modules, differing at most in size, means or depth."""
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 1], sizes)
    mean = rng.normal(0, 1.2, features) + labels[:, None] * rng.normal(0, shift, features)
    noise = _covarying(rng, len(labels), *_wiring(rng, features))
    depths = rng.lognormal(8, 0.5, len(labels)) * depth_ratio**labels
    return sequence(rng, np.exp(mean + noise), depths), labels


def chen(seed: int, signal: float = 11) -> tuple[Labelled, Labelled]:
    """Chen 2014's simulation: 100 training and 1,000 test samples in subgroups 1 to 4.

    The paper does not give the density of subgroup 4's scattered signal; we take one half.
    """
    rng = np.random.default_rng(seed)
    chance = np.zeros((5, 300))
    chance[1, :50] = chance[2, :100] = chance[3, 50:100] = 1
    chance[4, :100] = 0.5
    subgroups, sizes = np.arange(1, 5), np.array([40, 10, 40, 10])

    def sample(labels: Ints) -> Labelled:
        noise = rng.standard_normal((len(labels), 300))
        raised = rng.random(noise.shape) < chance[labels]
        return np.where(raised, signal + 1.2 * noise, 6 + noise), labels

    return sample(subgroups.repeat(sizes)), sample(rng.choice(subgroups, 1000, p=sizes / 100))


def fingerprints(seed: int, per_type: int = 1000) -> tuple[Labelled, Labelled]:
    """Band patterns of five serotypes with subtypes. The test set adds decoys, labelled -1."""
    rng = np.random.default_rng(seed)
    bands, known, serotypes = 60, 5, 32
    frequency = rng.gamma(2, 1, bands)

    def move_bands(pattern: Floats, count: int) -> Floats:
        sides = [np.flatnonzero(pattern == value) for value in (0, 1)]
        flipped = np.concatenate([rng.choice(side, count, replace=False) for side in sides])
        return np.where(np.isin(np.arange(bands), flipped), 1 - pattern, pattern)

    founders = np.zeros((serotypes, bands))
    for founder in founders:
        founder[rng.choice(bands, 15, replace=False, p=frequency / frequency.sum())] = 1
    founders[known - 1] = move_bands(founders[0], 6)  # two of the known serotypes are close kin
    variants = [
        [move_bands(founder, int(count)) for count in rng.integers(1, 4, rng.integers(1, 4))]
        for founder in founders
    ]

    def sample(types: Ints) -> Labelled:
        true = np.array(
            [founders[t] if rng.random() < 0.6 else rng.choice(variants[t]) for t in types]
        )
        seen = rng.random(true.shape) < np.where(true == 1, 0.9, 0.03)
        return seen.astype(float), np.where(types < known, types, -1)

    ordinary = np.arange(known).repeat(per_type)
    decoys = rng.integers(known, serotypes, per_type)
    return sample(ordinary), sample(np.concatenate([ordinary, decoys]))


def two_runs(seed: int, samples: int = 150, features: int = 400) -> Floats:
    """One community, sequenced in a shallow and a deep run. Odd seeds are overdispersed."""
    rng = np.random.default_rng(seed)
    spread = 1.5 if seed % 2 else 0
    levels = np.exp(rng.normal(0, 2, features) + rng.normal(0, spread, (samples, features)))
    depths = rng.choice([1500, 40_000], samples) * rng.lognormal(0, 0.2, samples)
    return sequence(rng, levels, depths)


def planted(
    seed: int, samples: int = 300, features: int = 500
) -> tuple[Floats, list[tuple[Ints, Ints]]]:
    """Gaussian noise under six raised blocks that may overlap, with each one's rows and columns."""
    rng = np.random.default_rng(seed)
    table = rng.standard_normal((samples, features))
    blocks = [(rng.permutation(samples)[:60], rng.permutation(features)[:30]) for _ in range(6)]
    for block in blocks:
        table[np.ix_(*block)] += 2.5
    return table, blocks


def survey(
    seed: int, samples: int, features: int, classes: int = 3, effect: float = 1.0
) -> Labelled:
    """Sparse counts like a large survey's: a few common taxa, a long rare tail, uneven depths.

    Each class raises its own twentieth of the taxa, in both prevalence and abundance, by `effect`.
    """
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=samples)
    rank = rng.permutation(features)
    common = 1 / (1 + rank / min(60, features / 20))  # the chance that a sample holds each taxon
    raised = np.exp(effect * (rng.random((classes, features)) < 0.05))
    rows = []
    for label, depth in zip(labels, rng.lognormal(9.3, 0.6, samples)):
        taxa = np.flatnonzero(rng.random(features) < 0.9 * common * raised[label])
        levels = np.sqrt(common[taxa]) * raised[label, taxa] * rng.lognormal(0, 1.5, len(taxa))
        reads = rng.multinomial(int(depth), levels / levels.sum())
        rows.append((reads[reads > 0], taxa[reads > 0]))
    reads, taxa = (np.concatenate(part) for part in zip(*rows))
    starts = np.cumsum([0] + [len(row[0]) for row in rows])
    return sparse.csr_matrix((reads, taxa, starts), (samples, features), float), labels


def bridged(seed: int, samples: int, mixed: float = 0.1) -> Labelled:
    """Counts of two communities. A fraction are `mixed` evenly, and labelled by the larger part."""
    rng = np.random.default_rng(seed)
    part = np.where(rng.random(samples) < mixed, rng.random(samples), rng.random(samples) < 0.5)
    pure = rng.lognormal(0, 1.5, (2, 100))
    levels = np.c_[part, 1 - part] @ (pure / pure.sum(axis=1, keepdims=True))
    levels *= rng.lognormal(0, 0.5, levels.shape)
    return sequence(rng, levels, np.full(samples, 5000)), (part > 0.5).astype(np.int64)


def niches(seed: int, per_niche: int = 40) -> Labelled:
    """Counts of three habitats: niches 0 and 1, niches 2 and 3, and niche 4."""
    rng = np.random.default_rng(seed)
    niche, block = np.arange(5).repeat(per_niche)[:, None], np.arange(160) // 20
    raised = 3 * (block == niche // 2) + 1.5 * ((block == niche + 3) & (niche < 4))
    levels = np.exp(raised + rng.normal(0, 0.7, raised.shape))
    return sequence(rng, levels, np.full(len(niche), 10_000)), niche.ravel()
