"""What every model of subgroups does, whether it joins classifiers or is a mixture."""

from typing import ClassVar

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..model import Model
from ..settings import Settings


class SubgroupSettings(Settings):
    min_subgroup_size: int  # a subgroup with fewer training samples is minor


class SubgroupModel(Model):
    """Its scores have a column for each bicluster, and a subgroup is a pattern of them.

    They are 0 or 1, unless the model is `soft`. Then they are the probabilities of types that
    exclude one another, each type is a bicluster, and a single type is no bicluster at all.
    """

    soft: ClassVar[bool] = False

    settings: SubgroupSettings
    patterns: Bools  # of the training samples, the commonest first
    sizes: Ints

    @property
    def majors(self) -> int:
        return int(np.count_nonzero(self.sizes >= self.settings.min_subgroup_size))


def patterns_of(scores: Floats, soft: bool) -> Bools:
    """Samples × biclusters. A sample that was not judged is in none."""
    if not soft:
        return scores == 1
    types = np.arange(scores.shape[1] if scores.shape[1] > 1 else 0)
    return (scores.argmax(axis=1)[:, None] == types) & ~np.isnan(scores[:, :1])
