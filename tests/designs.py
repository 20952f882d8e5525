"""A study's findings, from the core alone, and designs in which the right ones are known."""

from dataclasses import replace

import numpy as np

from q2_corrclass._core.classifier.conclusions import conclude
from q2_corrclass._core.classifier.evaluation import evaluate
from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.classifier.records import FittedClassifier
from q2_corrclass._core.classifier.validation import plan, validated
from q2_corrclass._core.covariates import Covariate
from q2_corrclass._core.splitters import Folds
from tests import nulls
from tests.studies import study_of


def analyse(*study, **options):
    """The findings by name, and the scores."""
    record, truth = classified(*study, **options)
    return {each.name: each for each in conclude(record, truth)}, truth


def classified(x, labels, subjects=None, batches=None, covariates=(), permutations=0, **settings):
    """A cross-validation and its scores. `covariates` are columns of numbers, by name."""
    study, settings = study_of(x, labels, subjects, batches), ClassifierSettings(**settings)
    assessment, fitted = (
        plan(settings, Folds(), permutations),
        FittedClassifier.fit(study, settings),
    )
    results, rows = assessment.collate([assessment.run(study)]), study.table.samples
    columns = tuple(Covariate(k, np.asarray(v, float)[rows]) for k, v in dict(covariates).items())
    named = replace(study.table, samples=rows.map(str))
    record = validated(named, replace(study, table=named), fitted, Folds(), results, columns)
    return record, evaluate(record, None, None)


def lowered(x, rows, rng, fraction=1 / 3):
    """That fraction of the features, ten times rarer in these samples."""
    return nulls.thin(x, np.where(np.outer(rows, rng.random(x.shape[1]) < fraction), 0.1, 1), rng)


def covariate(x, rng, effect=0.0, gaps=0.0, idle=0):
    """`by_covariate`, perhaps with a real effect on that fraction of the features, with gaps in
    the record of the drug, and among idle covariates."""
    x, labels, drug = nulls.by_covariate(x, rng)
    columns = {"drug": np.where(rng.random(len(x)) < gaps, np.nan, drug)}
    columns |= {f"idle {number}": rng.normal(size=len(x)) for number in range(idle)}
    return {"x": lowered(x, labels == 1, rng, effect), "labels": labels, "covariates": columns}


def ageing(x, rng):
    """Cases are older, and a third of the features dwindle with age. Given age, they are alike."""
    x, labels = nulls.halves(x, rng)
    age, affected = rng.normal(45 + 12 * labels, 10), rng.random(x.shape[1]) < 1 / 3
    kept = np.exp(-np.outer(age - age.min(), affected) / 12)
    return {"x": nulls.thin(x, kept, rng), "labels": labels, "covariates": {"age": age}}


def cages(x, rng, per_class=2, size=96):
    """Each cage has its own community, and the cages are dealt to classes that mean nothing."""
    x = nulls.halves(x, rng, size)[0]
    cage = np.arange(len(x)) % (2 * per_class)
    for each in np.unique(cage):
        x = lowered(x, cage == each, rng)
    return {"x": x, "labels": cage % 2, "batches": cage}


def lopsided(x, rng, effect=0.0):
    """Eight batches, each with its own community and nine tenths of one class. The classes differ
    only by a real effect on that fraction of the features."""
    study = cages(x, rng, per_class=4, size=160)
    labels = study["labels"] ^ (np.arange(len(study["x"])) // 8 % 10 == 0)
    return study | {"x": lowered(study["x"], labels == 1, rng, effect), "labels": labels}
