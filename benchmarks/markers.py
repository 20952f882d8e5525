"""Importances, explanations and panels on public tables.

    python -m benchmarks.markers DATA [--parts importances planted panels]

DATA holds tasks.tsv (table, label, subject) and a folder for each table.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, lars_path

from benchmarks.accuracy import tasks
from benchmarks.studies import load_study, populations
from q2_corrclass._core.assessment import pooled
from q2_corrclass._core.classifier.importance import find_differences
from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.classifier.records import FittedClassifier
from q2_corrclass._core.markers.explanation import explain
from q2_corrclass._core.markers.panel import PanelSettings
from q2_corrclass._core.splitters import Folds
from q2_corrclass._core.statistics.scores import auc
from tests.nulls import as_proportions
from tests.planted import four_markers
from tests.studies import study_of, table_of

SEEDS, PANEL = range(10, 15), 10


def importances(data):
    table, metadata = load_study(data, "difficile")
    study = study_of(table.to_numpy(), metadata["diagnosis"].to_numpy())
    found = find_differences(study, ClassifierSettings(), skills=(1, 0.5)).profiles
    frame = pd.DataFrame(found.effects, table.columns[found.columns], ["AUC", "low", "high"])
    frame["highest in"] = np.array(study.labels.names)[found.highest]
    frame["rank"] = np.arange(len(frame)) + 1
    print(f"Directed, with an interval above 0.5: {(frame['low'][:20] > 0.5).sum()} of 20")
    return frame.groupby("highest in").head(2)


def planted(data):
    """Fitted on 160 samples or two thirds of the population; the others are explained."""
    rows = []
    for name, counts in populations(data).items():
        for seed in SEEDS:
            x, labels, markers = four_markers(counts, np.random.default_rng(seed), size=240)
            split = 2 * len(x) // 3
            study = study_of(x[:split], labels[:split])
            fitted = FittedClassifier.fit(study, ClassifierSettings())
            leading = explain(fitted, table_of(x[split:]))[1].argmax(axis=1)
            row = {"population": name, "led": np.isin(fitted.model.kept[leading], markers).mean()}
            for label, size in (("of 4", 4), ("of 10", PANEL), ("by default", None)):
                panel = PanelSettings(markers=size).fit(study)
                row[f"recovered {label}"] = np.isin(markers, panel.kept).mean()
            rows.append(row | {"default size": len(panel.kept)})
    return with_mean(pd.DataFrame(rows).groupby("population").mean())


def lasso(x, labels, new):
    """The first ten of the lasso's path on standardised log10(proportion + 1e-5), with its own
    weights and with those of a logistic regression."""
    common = (x > 0).mean(axis=0) >= 0.1
    x, new = (np.log10(as_proportions(each)[:, common] + 1e-5) for each in (x, new))
    x, new = ((each - x.mean(axis=0)) / (x.std(axis=0) + 1e-9) for each in (x, new))
    path = lars_path(x, labels - labels.mean(), method="lasso", max_iter=4 * PANEL)[2].T
    weights = path[np.count_nonzero(path, axis=1) <= PANEL][-1]
    refit = LogisticRegression(class_weight="balanced").fit(x[:, weights != 0], labels)
    return np.column_stack([new @ weights, refit.decision_function(new[:, weights != 0])])


def held_out_auc(study, settings, folds):
    results = (trial() for trial in folds.trials(study, settings))
    return auc(study.labels.codes, pooled(results, len(study)).scores)


def panels(data):
    rows = []
    for name, (x, labels, subjects) in tasks(data):
        for seed in SEEDS if labels.max() == 1 else ():
            study, folds = study_of(x, labels, subjects), Folds(random_state=seed)
            methods = {
                "ten": PanelSettings(markers=PANEL),
                "ten, unmatched": PanelSettings(markers=PANEL, match_depth=False),
                "default size": PanelSettings(),
                "all features": ClassifierSettings(),
            }
            row = {label: held_out_auc(study, each, folds) for label, each in methods.items()}
            assigned = folds.assign(study)
            matched = ClassifierSettings().matched(study).x.toarray()
            for suffix, cells in (("", matched), (", unmatched", x)):
                scores = np.empty((len(x), 2))
                for out in (assigned == fold for fold in np.unique(assigned)):
                    scores[out] = lasso(cells[~out], labels[~out], cells[out])
                for label, each in zip(("lasso", "refitted"), scores.T):
                    row[label + suffix] = auc(labels, np.column_stack([-each, each]))
            random = next(study.shuffles(np.random.default_rng(seed)))
            row["random labels"] = held_out_auc(
                study_of(x, random, subjects), methods["ten"], folds
            )
            rows.append(row | {"task": name})
    return with_mean(pd.DataFrame(rows).groupby("task", sort=False).mean())


def with_mean(frame):
    return pd.concat([frame, frame.mean().to_frame("mean").T])


def main():
    parts = {part.__name__: part for part in (importances, planted, panels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for name in options.parts:
        print(f"\n{name}\n{parts[name](options.data).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
