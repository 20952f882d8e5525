"""Both rules beside their peers, on the same subject-aware folds of the same depth-matched table.

    python -m benchmarks.accuracy DATA [--seed 100]

DATA holds tasks.tsv (table, label, subject) and a folder for each table.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.peers import PEERS
from benchmarks.studies import load_study
from q2_corrclass._core.assessment import pooled
from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.splitters import Folds
from tests.simulations import rewired
from tests.studies import study_of

REPEATS = 3
METHODS = ("calibrated", "published", *PEERS)


def scores(labels, probabilities):
    truth = np.eye(probabilities.shape[1])[labels]
    errors = pd.Series(((probabilities - truth) ** 2).sum(axis=1))
    return {
        "AUC": roc_auc_score(truth, probabilities),
        "balanced accuracy": balanced_accuracy_score(labels, probabilities.argmax(axis=1)),
        "class-weighted Brier": errors.groupby(labels).mean().mean(),
    }


def cross_validate(study, method="calibrated", seed=0):
    """The mean scores of the method's variants. Ours are those of `classify-samples`."""
    warnings.simplefilter("ignore")
    study, folds = ClassifierSettings(random_state=seed).matched(study), Folds(random_state=seed)
    labels = study.labels.codes
    if method not in PEERS:
        trials = folds.trials(study, ClassifierSettings(method, random_state=seed))
        return pd.Series(scores(labels, pooled((trial() for trial in trials), len(study)).scores))
    x, subjects, assigned = study.x.toarray(), study.subjects.codes, folds.assign(study)
    outs = [assigned == fold for fold in np.unique(assigned)]
    found = [PEERS[method](x[~out], labels[~out], subjects[~out], x[out]) for out in outs]
    known = np.concatenate([labels[out] for out in outs])
    return pd.DataFrame([scores(known, np.vstack(variant)) for variant in zip(*found)]).mean()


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
    parser.add_argument("--seed", type=int, default=100, help="of the first repeat's folds")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    studies = {name: study_of(*task) for name, task in tasks(options.data)}
    seeds = range(options.seed, options.seed + REPEATS)
    cases = {(name, seed): study for name, study in studies.items() for seed in seeds}
    cases |= {("rewired", seed): study_of(*rewired(100 + seed)) for seed in seeds}
    runs = [(name, seed, method) for name, seed in cases for method in options.methods]
    found = Parallel(options.jobs)(
        delayed(cross_validate)(cases[name, seed], method, seed) for name, seed, method in runs
    )
    means = pd.DataFrame(found, pd.MultiIndex.from_tuples(runs)).groupby(level=[0, 2]).mean()
    for score in means:
        table = means[score].unstack().loc[[*studies, "rewired"], list(options.methods)]
        table.loc["mean of the real tasks"] = table.loc[list(studies)].mean()
        print(f"\n{score}\n{table.round(4).to_string()}")


if __name__ == "__main__":
    main()
