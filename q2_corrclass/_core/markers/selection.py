"""How panels of every size fare when held out, and how steadily their markers are chosen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from ..._text import count
from ..arrays import Bools, Floats, Ints, check_codes
from ..assessment import Result, Splitter, Trial, pooled
from ..classifier.importance import FeatureProfiles, profile
from ..classifier.records import Classification
from ..findings import Finding, Verdict
from ..model import Method
from ..schema import stored
from ..splitters import Folds
from ..statistics.scores import Estimate, Scorer, interval, shown
from ..study import Study
from .panel import Panel, PanelSettings

SMALL_LOSS = 0.05  # of AUC: the most that a panel may lose and still count as about as good
MOST_FILLED = 90  # percent of the average sample: few communities are so nearly all markers


@stored("sizes-result")
@dataclass(frozen=True, kw_only=True)
class SizesResult(Result):
    by_size: Annotated[Floats, "sizes", None, None]  # the held-out samples' probabilities
    order: Annotated[Ints, "sizes"]  # the markers, as they were chosen


@stored("panel-sizes")
@dataclass(frozen=True)
class PanelSizes(Splitter):
    """As `Folds`, and each fold is also predicted by panels of every other size."""

    folds: Folds

    def trials(self, study: Study, method: Method) -> list[Trial]:
        assert isinstance(method, PanelSettings)
        assigned = self.folds.assign(study)
        return [partial(self._run, study, method, assigned == fold) for fold in np.unique(assigned)]

    def _run(self, study: Study, method: PanelSettings, out: Bools) -> Result:
        study = method.matched(study)
        (panel, sizes), x = method.fit_sizes(study.rows(study.apart_from(out))), study.x[out]
        return SizesResult(
            np.flatnonzero(out),
            panel.predict_matched(x, every=True),
            by_size=sizes.probabilities(x, study.scale),
            order=sizes.columns,
        )


@stored("selection")
@dataclass(frozen=True, kw_only=True)
class Selection(Classification):
    """The cross-validation of a panel. Each estimate is a value and its 95% interval."""

    by_size: Annotated[Floats, None, 3]  # held-out AUC of one marker, of two, and so on
    whole: Annotated[Floats, 3]  # that of the classifier on all features
    change: Annotated[Floats, 3]  # from that to the panel's, paired
    picks: Annotated[Ints, None, None]  # folds × the first markers, as many as the panel has
    markers: FeatureProfiles  # of the final panel, in its order
    depth: float | None  # the training samples' median, at matched depth

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.validation is None:
            raise ValueError("it has no cross-validation")
        columns = np.r_[self.picks.ravel(), self.markers.columns]
        check_codes(columns, len(self.validation.design.features), "markers")

    def times_chosen(self, columns: Ints) -> Ints:
        return (self.picks.reshape(-1, 1) == columns).sum(axis=0)

    def findings(self, usual: list[Finding]) -> list[Finding]:
        """Those of any classification, with the panel's own after the first."""
        separation, *others = usual
        # What the whole table shows is no conclusion about the panel.
        table = "abundance", "structure"
        others = [replace(each, role="detail") if each.name in table else each for each in others]
        separated = separation.verdict == "yes"
        return [
            separation,
            self._enough(separated),
            self._steady(separated),
            *self._whole(),
            *others,
        ]

    def _whole(self) -> Iterator[Finding]:
        filled = self.markers.means.sum(axis=0).mean()
        if self.markers.relative and filled > MOST_FILLED:
            text = (
                f"The markers make up {filled:.0f}% of the average sample. If the table was "
                "filtered to them, their percentages are not those of the whole sample, and both "
                "the scores and the formula mislead. Give the unfiltered table."
            )
            yield Finding("whole sample", "cannot tell", text, "caveat")

    def _enough(self, separated: bool) -> Finding:
        whole, change = Estimate(*self.whole), Estimate(*self.change)
        size = len(self.markers.columns)
        verdict: Verdict = "no" if change.high < 0 else "cannot tell"
        if separated and change.low > -SMALL_LOSS:
            verdict = "yes"
        compared = {
            "yes": f"comes within {SMALL_LOSS} in AUC of",
            "no": "does worse than",
            "cannot tell": "has not been shown to do as well as",
        }[verdict]
        text = (
            f"These scores are of panels chosen inside the folds. The final one has "
            f"{count(size, 'marker')}, and such a panel "
            f"{compared} the classifier on all features (AUC {shown(whole.value)}; difference "
            f"{shown(change.value).replace('-', '−')}, 95% interval {interval(change)})."
        )
        if size < (getattr(self.summary.settings, "markers", None) or 0):
            text += " More markers were asked for, but no other feature is common enough."
        return Finding("panel suffices", verdict, text, "conclusion")

    def _steady(self, separated: bool) -> Finding:
        times, folds = self.times_chosen(self.markers.columns), len(self.picks)
        steady = np.count_nonzero(2 * times > folds)
        text = f"Markers that most of the {folds} folds chose too: {steady} of {len(times)}."
        if not separated:
            text += " Folds overlap, so even chance markers recur; these have not been shown real."
            return Finding("steady markers", "cannot tell", text)
        if 2 * steady >= len(times):
            text += (
                " Folds overlap, so a chance marker can recur; the later ones are the least sure."
            )
            return Finding("steady markers", "yes", text)
        text += " Another study would choose many others, so read little into any one of them."
        return Finding("steady markers", "no", text, "caveat")


def selected(
    study: Study, panel: Panel, record: Classification, results: dict[str, list[Result]]
) -> Selection:
    """`results` has the tasks of a classification, and `PanelSizes` as "folds"."""
    folds = [each for each in results["folds"] if isinstance(each, SizesResult)]
    sizes, size = min(len(fold.order) for fold in folds), len(panel.kept)
    by_size = np.empty((sizes, len(study), len(record.classes)))
    for fold in folds:
        by_size[:, fold.held_out] = fold.by_size[:sizes]
    scorer = Scorer(study.labels.codes, study.units.codes, cross_validated=True)
    own, whole = (pooled(results[task], len(study)).scores for task in ("folds", "evidence"))
    matched = panel.settings.matched(study)
    depth = matched.depth if study.scale.relative else None
    return Selection(
        **vars(record),
        by_size=np.array([scorer.auc(each) for each in by_size]),
        whole=np.array(scorer.auc(whole)),
        change=np.array(scorer.gain(own, whole)),
        picks=np.array([fold.order[: min(size, sizes)] for fold in folds]),
        markers=profile(matched, panel.kept, size),
        depth=None if depth is None else float(np.median(depth)),
    )
