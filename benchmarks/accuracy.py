"""Both rules beside their peers, on the same subject-aware folds.

    python -m benchmarks.accuracy DATA [--seed 0]

DATA holds tasks.tsv (table, label, subject) and a folder for each table.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.studies import load_study
from q2_corrclass import CLRTransformer, CorrelationClassifier
from q2_corrclass._core.folds import assign_folds
from tests.simulations import rewired

REPEATS, FOLDS = 3, 5
PEER_PREVALENCE = 0.1  # the log-ratio peers are given the commoner features only


def ours(rule):
    def method(x, labels, subjects, new):
        return [CorrelationClassifier(rule).fit(x, labels, subjects).predict_proba(new)]

    return method


def forest(x, labels, subjects, new):
    """q2-sample-classifier's default: 100 trees on the table as it is."""
    return [RandomForestClassifier(100, random_state=0).fit(x, labels).predict_proba(new)]


def log_ratios(x, new):
    common = (x > 0).mean(axis=0) >= PEER_PREVALENCE
    pretreatment = make_pipeline(CLRTransformer(), StandardScaler())
    return pretreatment.fit_transform(x[:, common]), pretreatment.transform(new[:, common])


def ridge(x, labels, subjects, new):
    x, new = log_ratios(x, new)
    folds = assign_folds(labels, subjects, FOLDS, 0)
    model = LogisticRegressionCV(
        Cs=np.logspace(-4, 1, 6),
        cv=[(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)],
        scoring="neg_log_loss",
        class_weight="balanced",
        max_iter=1000,
    )
    return [model.fit(x, labels).predict_proba(new)]


def papers_svm(x, labels, new):
    return SVC(C=1, gamma=0.05, probability=True, random_state=0).fit(x, labels).predict_proba(new)


def svm(x, labels, subjects, new):
    x, new = log_ratios(x, new)
    return [papers_svm(x, labels, new)]


def svm_rfe(x, labels, subjects, new):
    """As in the paper, with 5, 10, 15 and half of the features; their scores are averaged."""
    x, new = log_ratios(x, new)
    kept, results = np.arange(x.shape[1]), []
    for count in sorted((5, 10, 15, x.shape[1] // 2), reverse=True):
        rfe = RFE(SVC(kernel="linear", C=1), n_features_to_select=count, step=0.1)
        kept = kept[rfe.fit(x[:, kept], labels).support_]
        results.append(papers_svm(x[:, kept], labels, new[:, kept]))
    return results


METHODS = {
    "calibrated": ours("calibrated"),
    "published": ours("published"),
    "forest": forest,
    "ridge": ridge,
    "SVM": svm,
    "SVM-RFE": svm_rfe,
}


def scores(labels, probabilities):
    truth = np.eye(probabilities.shape[1])[labels]
    errors = pd.Series(((probabilities - truth) ** 2).sum(axis=1))
    return {
        "AUC": roc_auc_score(truth, probabilities),
        "balanced accuracy": balanced_accuracy_score(labels, probabilities.argmax(axis=1)),
        "class-weighted Brier": errors.groupby(labels).mean().mean(),
    }


def cross_validate(task, method, seed, x, labels, subjects):
    warnings.simplefilter("ignore")
    folds = assign_folds(labels, subjects, FOLDS, seed)
    outs = [folds == fold for fold in np.unique(folds)]
    found = [METHODS[method](x[~out], labels[~out], subjects[~out], x[out]) for out in outs]
    known = np.concatenate([labels[out] for out in outs])
    return [{"task": task, "method": method} | scores(known, np.vstack(p)) for p in zip(*found)]


def tasks(data):
    for task in pd.read_csv(data / "tasks.tsv", sep="\t", keep_default_na=False).itertuples():
        table, metadata = load_study(data, task.table)
        used = metadata[task.label].notna() & (table.sum(axis=1) > 0)
        subjects = metadata[task.subject] if task.subject else metadata.index.to_series()
        codes = (
            pd.factorize(cells[used], sort=True)[0] for cells in (metadata[task.label], subjects)
        )
        yield task.table, (table[used].to_numpy(), *codes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="of the first repeat's folds")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    studies = dict(tasks(options.data))
    seeds = range(options.seed, options.seed + REPEATS)
    cases = [(name, seed, study) for name, study in studies.items() for seed in seeds]
    cases += [("rewired", seed, (*rewired(100 + seed), np.arange(200))) for seed in seeds]
    rows = Parallel(options.jobs)(
        delayed(cross_validate)(name, method, seed, *study)
        for name, seed, study in cases
        for method in options.methods
    )
    means = pd.DataFrame(sum(rows, [])).groupby(["task", "method"], sort=False).mean()
    for score in means:
        table = means[score].unstack().loc[[*studies, "rewired"], options.methods]
        table.loc["mean of the real tasks"] = table.loc[list(studies)].mean()
        print(f"\n{score}\n{table.round(4).to_string()}")


if __name__ == "__main__":
    main()
