"""The paper's three binary classifiers, kept as plain arrays once they are fitted."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from ..arrays import Bools, Floats, Ints, check_codes, row_blocks, row_squares
from ..order import at_most
from ..schema import stored

MAX_KERNEL = 5000  # samples: a kernel matrix of 200 MB
NEAR_MARGIN = 1.2  # the margin is at 1, and moves a little in the second fit
TREES = 100
LEAF = -1  # what scikit-learn gives as the children of a leaf
VARIANCE_FLOOR = 0.01  # of the mean variance: a feature may be constant within both classes


@stored("support-vectors")
@dataclass(frozen=True)
class SupportVectors:
    """A support vector machine with a radial kernel and scikit-learn's default settings."""

    vectors: Annotated[Floats, "vectors", "markers"]
    coefficients: Annotated[Floats, "vectors"]
    intercept: float
    gamma: float

    def __post_init__(self) -> None:
        if self.gamma <= 0 or not self.vectors.size:
            raise ValueError("a support vector machine is incomplete")

    @classmethod
    def fit(cls, x: Floats, members: Bools, seed: int) -> "SupportVectors":
        """A kernel is quadratic in samples, but only those near the boundary shape it. So a large
        table is fitted on a draw, and then on the samples that this puts in or near the margin."""
        gamma = 1 / (x.shape[1] * x.var() or 1)

        def solve(rows: Ints) -> tuple[SupportVectors, Ints]:
            block = x[rows]
            with config_context(assume_finite=True, skip_parameter_validation=True):
                fitted = SVC(kernel="precomputed").fit(_kernel(block, block, gamma), members[rows])
            support, intercept = rows[fitted.support_], float(fitted.intercept_[0])
            return cls(x[support], fitted.dual_coef_[0], intercept, gamma), support

        if len(x) <= MAX_KERNEL:
            return solve(np.arange(len(x)))[0]
        sides = [at_most(np.flatnonzero(side), MAX_KERNEL // 4) for side in (members, ~members)]
        draft, support = solve(np.concatenate(sides))
        near = np.flatnonzero(np.where(members, 1, -1) * draft.decide(x) < NEAR_MARGIN)
        return solve(np.union1d(support, at_most(near, MAX_KERNEL)))[0]

    def decide(self, x: Floats) -> Floats:
        sums = [
            _kernel(x[rows], self.vectors, self.gamma) @ self.coefficients
            for rows in row_blocks(len(x), len(self.vectors))
        ]
        return np.concatenate(sums) + self.intercept

    def predict(self, x: Floats) -> Bools:
        return self.decide(x) > 0


def _kernel(x: Floats, y: Floats, gamma: float) -> Floats:
    """As scikit-learn's `rbf_kernel`, whose checks cost more than a small table's kernel."""
    cells = x @ y.T
    cells *= 2 * gamma
    cells -= gamma * row_squares(x)[:, None]
    cells -= gamma * row_squares(y)
    return np.exp(cells, out=cells)


@stored("forest")
@dataclass(frozen=True)
class Forest:
    """A random forest, with the nodes of all its trees in one list."""

    width: int
    roots: Annotated[Ints, "trees"]
    children: Annotated[Ints, "nodes", 2]
    feature: Annotated[Ints, "nodes"]
    threshold: Annotated[Floats, "nodes"]
    fraction: Annotated[Floats, "nodes"]  # of members among a node's training samples

    def __post_init__(self) -> None:
        nodes = len(self.children)
        inner = np.flatnonzero(self.children[:, 0] != LEAF)
        check_codes(self.feature[inner], self.width, "features")
        links = np.concatenate([self.roots, self.children[inner].ravel()])
        # With one way into each node, a walk from a root can neither loop nor be repeated.
        if not nodes or not len(self.roots) or not np.array_equal(np.sort(links), range(nodes)):
            raise ValueError("a forest's nodes do not form trees")

    @classmethod
    def fit(cls, x: Floats, members: Bools, seed: int) -> "Forest":
        fitted = RandomForestClassifier(TREES, random_state=seed).fit(x, members)
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        classes = np.vstack([tree.value[:, 0] for tree in trees])
        return cls(
            x.shape[1],
            roots,
            np.where(children == LEAF, LEAF, children + roots.repeat(sizes)[:, None]),
            np.concatenate([tree.feature for tree in trees]),
            np.concatenate([tree.threshold for tree in trees]),
            classes[:, 1] / classes.sum(axis=1),
        )

    def predict(self, x: Floats) -> Bools:
        cells = x.astype(np.float32)  # as scikit-learn compares them
        blocks = row_blocks(len(x), len(self.roots))
        return np.concatenate([self._mean_fraction(cells[rows]) > 0.5 for rows in blocks])

    def _mean_fraction(self, x: np.ndarray) -> Floats:
        node = np.tile(self.roots, len(x))
        walking = np.arange(len(node))
        while len(walking := walking[self.children[node[walking], 0] != LEAF]):
            here = node[walking]
            above = x[walking // len(self.roots), self.feature[here]] > self.threshold[here]
            node[walking] = self.children[here, above.astype(int)]
        return self.fraction[node].reshape(len(x), -1).mean(axis=1)


@stored("discriminant")
@dataclass(frozen=True)
class Discriminant:
    """Diagonal linear discriminant analysis (DLDA), with equal priors."""

    weights: Annotated[Floats, "markers"]
    midpoint: Annotated[Floats, "markers"]

    @classmethod
    def fit(cls, x: Floats, members: Bools, seed: int) -> "Discriminant":
        inside, outside = x[members].mean(axis=0), x[~members].mean(axis=0)
        pooled = (x - np.where(members[:, None], inside, outside)).var(axis=0)
        floor = VARIANCE_FLOOR * x.var(axis=0).mean() or 1
        return cls((inside - outside) / np.maximum(pooled, floor), (inside + outside) / 2)

    def predict(self, x: Floats) -> Bools:
        return (x - self.midpoint) @ self.weights > 0


@stored("constant")
@dataclass(frozen=True)
class Constant:
    """Stands in for a classifier that had only one kind of sample to learn from."""

    answer: bool

    def predict(self, x: Floats) -> Bools:
        return np.full(len(x), self.answer)


BinaryClassifier = SupportVectors | Forest | Discriminant | Constant
CLASSIFIERS: dict[str, type[SupportVectors | Forest | Discriminant]] = {
    "svm": SupportVectors,
    "rf": Forest,
    "dlda": Discriminant,
}
