"""The known labels that a report scores against."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import qiime2

from ..._actions.metadata import read_labels, read_subjects, require_rows
from ..._core.arrays import Ints
from ..._core.classifier.scores import Estimate, Scorer
from ..._text import some
from ..._types.affinities import Affinities


@dataclass(frozen=True)
class Truth:
    labels: Ints  # of every sample: a class, or -1
    strangers: dict[str, int]  # labels that the classifier has no class for, and their samples
    scored: Ints  # the samples that count in the scores
    subject_column: str | None
    scorer: Scorer | None
    auc: Estimate | None  # needs two classes among the scored samples
    as_validated: bool  # these are the very labels of the cross-validation


def read_truth(
    record: Affinities,
    metadata: qiime2.MetadataColumn | None,
    subjects: qiime2.MetadataColumn | None,
    missing_samples: str,
) -> Truth:
    """Labels from the metadata if given, or else the record's own. Held-out samples count alone
    where there are any, since training samples would flatter the scores."""
    samples = pd.Index(record.samples, dtype=object)
    design = record.validation and record.validation.design
    own, who = np.full(len(samples), -1), np.arange(len(samples)) + len(samples)
    if design:
        own[design.rows], who[design.rows] = design.labels, design.subjects
    labels = own
    strangers: dict[str, int] = {}
    if metadata is not None:
        require_rows(samples, metadata, missing_samples)
        labels, strangers = _as_classes(metadata, samples, record.classes)
    known = (labels >= 0) & record.classified
    scored = np.flatnonzero(known & record.held_out if (known & record.held_out).any() else known)
    column = record.training.subject_column if design else None
    groups: Ints | None = who[scored]
    if subjects is not None and len(scored):
        column, groups = subjects.name, read_subjects(subjects, samples[scored])
    scorer = Scorer(labels[scored], groups, cross_validated=bool(design)) if len(scored) else None
    auc = scorer.auc(record.probabilities[scored]) if scorer and len(scorer.classes) > 1 else None
    as_validated = bool(design) and np.array_equal(np.where(known, labels, -1), own)
    return Truth(labels, strangers, scored, column, scorer, auc, as_validated)


def _as_classes(
    column: qiime2.MetadataColumn, samples: pd.Index, classes: tuple[str, ...]
) -> tuple[Ints, dict[str, int]]:
    found = read_labels(column, samples)
    position = pd.Index(classes, dtype=object).get_indexer(list(found.names))
    if found.names and (position < 0).all():
        raise ValueError(
            f"Column '{column.name}' has {some(found.names)}, but the classes are {some(classes)}. "
            "Give the column that holds these classes, spelled the same."
        )
    spelled = {name.casefold(): name for name in classes}
    strangers = {}
    for code in np.flatnonzero(position < 0):
        name = found.names[code]
        if name.casefold() in spelled:
            raise ValueError(
                f"Column '{column.name}' has '{name}', and the classifier has "
                f"'{spelled[name.casefold()]}', which differ only in letter case. Spell them alike."
            )
        strangers[name] = int(np.count_nonzero(found.codes == code))
    return np.append(position, -1)[found.codes], strangers
