"""The semantic types of stored records, and their formats."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.metadata.base import is_id_header
from qiime2.plugin import Plugin, SemanticType

from .._core.arrays import Floats
from .._core.assessment import Part, Result
from .._core.classifier.records import STATUSES, Classification, Design, FittedClassifier
from .._core.schema import stored
from .._core.subgroups.records import Assignment, FittedSubgroups
from .stored import (
    CorrclassArraysFormat,
    CorrclassManifestFormat,
    CorrclassSamplesFormat,
    register_stored,
    stored_format,
)

CorrelationClassifier = SemanticType("CorrelationClassifier")
ClassAffinities = SemanticType("ClassAffinities", variant_of=SampleData.field["type"])
SubgroupModel = SemanticType("SubgroupModel")
Subgroups = SemanticType("Subgroups", variant_of=SampleData.field["type"])
AssessmentPart = SemanticType("AssessmentPart")
# No action makes these two, but files that users have stored must open.
ClassificationShare = SemanticType("ClassificationShare")
SubgroupShare = SemanticType("SubgroupShare")


@stored("first-share")
@dataclass(frozen=True)
class FirstShare:
    samples: tuple[str, ...]
    classifier: FittedClassifier
    design: Design


@stored("classification-share")
@dataclass(frozen=True)
class ShareOfClassification:
    number: int
    total: int
    run: str
    outline: FirstShare | None
    folds: tuple[Result, ...]
    batches: tuple[Result, ...]
    unlabelled: tuple[Result, ...]
    shuffled_aucs: Annotated[Floats, None]


@stored("subgroup-share")
@dataclass(frozen=True)
class ShareOfSubgroups:
    number: int
    total: int
    run: str
    part: Assignment


CorrelationClassifierDirFmt = stored_format(
    "CorrelationClassifierDirFmt",
    FittedClassifier,
    "A classifier fitted by q2-corrclass, as plain numbers and text.",
)
ClassAffinitiesDirFmt = stored_format(
    "ClassAffinitiesDirFmt",
    Classification,
    "Each sample's affinity to each class, its predicted class, and all that a report needs.",
)
SubgroupModelDirFmt = stored_format(
    "SubgroupModelDirFmt",
    FittedSubgroups,
    "A subgroup model fitted by q2-corrclass, as plain numbers and text.",
)
SubgroupsDirFmt = stored_format(
    "SubgroupsDirFmt",
    Assignment,
    "Each sample's pattern, subgroup and status, and all that a report needs.",
)
AssessmentPartDirFmt = stored_format(
    "AssessmentPartDirFmt", Part, "The folds or resamples that one worker ran for a pipeline."
)
ClassificationShareDirFmt = stored_format(
    "ClassificationShareDirFmt", ShareOfClassification, "A share of a cross-validation, from 0.1."
)
SubgroupShareDirFmt = stored_format(
    "SubgroupShareDirFmt", ShareOfSubgroups, "A share of discover-subgroups, from 0.1."
)


def register_records(plugin: Plugin) -> None:
    plugin.register_formats(CorrclassManifestFormat, CorrclassArraysFormat, CorrclassSamplesFormat)
    plugin.register_semantic_types(CorrelationClassifier, ClassAffinities, SubgroupModel, Subgroups)
    plugin.register_semantic_types(AssessmentPart, ClassificationShare, SubgroupShare)
    register_stored(plugin, CorrelationClassifier, CorrelationClassifierDirFmt)
    register_stored(plugin, SampleData[ClassAffinities], ClassAffinitiesDirFmt, affinities_frame)
    register_stored(plugin, SubgroupModel, SubgroupModelDirFmt)
    register_stored(plugin, SampleData[Subgroups], SubgroupsDirFmt, Assignment.frame)
    register_stored(plugin, AssessmentPart, AssessmentPartDirFmt)
    register_stored(plugin, ClassificationShare, ClassificationShareDirFmt)
    register_stored(plugin, SubgroupShare, SubgroupShareDirFmt)


def affinities_frame(record: Classification) -> pd.DataFrame:
    """ψ̄ under each class's name, then the verdict."""
    verdict = {
        "prediction": np.array([*record.classes, np.nan], object)[record.predicted],
        "status": STATUSES[record.status],
        "held-out": np.where(record.held_out, "yes", "no").astype(object),
    }
    taken, names = {*record.classes, *verdict}, []
    for name in record.classes:
        if name in verdict or is_id_header(name):
            while name in taken:
                name = f"class-{name}"
            taken.add(name)
        names.append(name)
    return pd.DataFrame(record.affinities, record.ids, names).assign(**verdict)
