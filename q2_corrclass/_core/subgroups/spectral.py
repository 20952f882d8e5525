"""Scikit-learn's spectral co-clustering: a set number of blocks that do not overlap."""

import numpy as np

from ..arrays import Bools, Floats
from .markers import levels


class Coclustering:
    """`members` is samples × biclusters, and `features` is features × biclusters."""

    def __init__(self, profiles: Floats, min_size: int, count: int, seed: int) -> None:
        from sklearn.cluster import SpectralCoclustering

        if count > min(profiles.shape):
            raise ValueError(
                f"Spectral co-clustering cannot make {count} biclusters of "
                f"{len(profiles)} samples and {profiles.shape[1]} features that vary. "
                "Lower n_biclusters."
            )
        # The method reads cells as the weights of links, so every row needs some above zero.
        links = profiles - np.minimum(profiles.min(axis=0), 0) + np.finfo(np.float32).eps
        fitted = SpectralCoclustering(count, random_state=seed)
        members, features = (side.T for side in fitted.fit(links).biclusters_)
        size = members.sum(axis=0)
        sound = (size >= min_size) & (size < len(members)) & features.any(axis=0)
        kept = [index for index in np.argsort(-size, kind="stable") if sound[index]]
        self.members, self.features = members[:, kept], features[:, kept]
        self.scores = profiles @ self.features

    def assign(self, profiles: Floats) -> Bools:
        """A further sample joins the block on whose features it is most like a member."""
        level = levels(self.scores, self.members, profiles @ self.features)
        return (level == level.max(axis=1, keepdims=True)) & (level > 0.5)
