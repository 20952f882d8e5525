"""Whether the classifier withstands sequencing depth, small studies and new cohorts.

    python -m benchmarks.depth DATA [--parts null tasks small cohorts]

DATA is as for `benchmarks.accuracy`.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.accuracy import scores, tasks
from benchmarks.studies import load_study, populations
from q2_corrclass._core.assessment import pooled
from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.model import ONE_SIDED
from q2_corrclass._core.splitters import Folds
from tests import nulls
from tests.simulations import rewired
from tests.studies import groups_of, study_of

DEFAULT, UNMATCHED = ClassifierSettings(), ClassifierSettings(match_depth=False)
CASES = {
    "a tenth": nulls.depth_only,
    "a hundredth": partial(nulls.depth_only, kept=0.01),
    "deeper and shallower": nulls.depth_spread,
    "a tenth, denoised": nulls.depth_denoised,
}


def held_out_auc(x, labels, settings=DEFAULT):
    study = study_of(x, labels)
    found = pooled((trial() for trial in Folds().trials(study, settings)), len(study))
    return scores(study.labels.codes, found.scores)["AUC"]


def null(data, runs=6):
    """Held-out AUC where the classes differ in depth alone."""
    rows = []
    for number, population in enumerate(populations(data).values()):
        for name, case in CASES.items():
            for run in range(runs):
                x, labels = case(population, np.random.default_rng([number, run]))
                row = {"case": name, "counts": held_out_auc(x, labels)}
                row["proportions"] = held_out_auc(nulls.as_proportions(x), labels)
                if run == 0:
                    row["counts, unmatched"] = held_out_auc(x, labels, UNMATCHED)
                rows.append(row)
    return pd.DataFrame(rows).groupby("case", sort=False).mean()


def at_a_tenth(study, rng):
    reads = study.scale.as_reads(study.x).copy()
    reads.data = nulls.thin(np.rint(reads.data), 0.1, rng)
    reads.eliminate_zeros()
    return study.scale.arrange(reads)


def on_tasks(data, repeats=5):
    """What matching costs, and what is lost on new samples at a tenth of their depth."""
    rows = []
    studies = {name: study_of(*task) for name, task in tasks(data)}
    for name, study in (studies | {"rewired": study_of(*rewired(100))}).items():
        labels = study.labels.codes
        for seed in range(repeats):
            folds, row = Folds(random_state=seed).assign(study), {"task": name}
            shallow = at_a_tenth(study, np.random.default_rng(seed))
            for title, settings in (("", DEFAULT), (", unmatched", UNMATCHED)):
                settings = replace(settings, random_state=seed)
                matched = settings.matched(study)
                found = np.empty((3, len(study), labels.max() + 1))
                for out in (folds == fold for fold in np.unique(folds)):
                    model = settings.fit(study.rows(~out))
                    for each, x in zip(found, (matched.x, study.x, shallow)):
                        each[out] = model.predict_matched(x[out], every=True).scores
                scored = [scores(labels, np.nan_to_num(each, nan=0.5)) for each in found]
                row["AUC" + title] = scored[0]["AUC"]
                row["accuracy" + title] = scored[1]["balanced accuracy"]
                row["at a tenth" + title] = scored[2]["balanced accuracy"]
                row.setdefault("reads kept", matched.reads_kept)
            rows.append(row)
    table = pd.DataFrame(rows).groupby("task", sort=False).mean()
    table.loc["mean of the real tasks"] = table.loc[list(studies)].mean()
    table.loc["without ibd-timeseries"] = table.loc[list(studies)].drop("ibd-timeseries").mean()
    return table


def small(data, runs=20, new=100):
    """How often predictions are right, by their probability, after training on few subjects."""
    found, rng = [], np.random.default_rng(1)
    for _, (x, labels, subjects) in tasks(data):
        study = study_of(x, labels, subjects)
        for size in np.repeat([3, 5, 10], runs):
            rows = rng.permutation(len(x))
            rows = rows[np.sort(np.unique(subjects[rows], return_index=True)[1])]
            trained = np.concatenate([rows[labels[rows] == c][:size] for c in np.unique(labels)])
            out = rng.permutation(np.flatnonzero(~np.isin(subjects, subjects[trained])))[:new]
            if len(np.unique(labels[out])) <= labels.max():
                continue
            given = DEFAULT.fit(study.rows(trained)).predict_matched(study.x[out], True).scores
            weight = 1 / np.bincount(labels[out])[labels[out]]  # classes count equally
            claimed, right = given.max(axis=1), given.argmax(axis=1) == labels[out]
            columns = {"size": size, "band": pd.cut(claimed, [0, 0.6, 0.75, 0.9, 1])}
            columns |= {"weight": weight, "claimed": weight * claimed, "right": weight * right}
            found.append(pd.DataFrame(columns))
    sums = pd.concat(found).groupby(["size", "band"], observed=True).sum()
    table = sums[["claimed", "right"]].div(sums["weight"], axis=0)
    return table.assign(fraction=sums["weight"] / sums["weight"].groupby("size").transform("sum"))


def cohorts(data, repeats=5):
    """Each cohort of `colorectal-cohorts` left out, and then each of its classes as a batch."""
    table, metadata = load_study(data, "colorectal-cohorts")
    known = metadata["diagnosis"].notna()
    columns = (metadata[column][known].to_numpy() for column in ("diagnosis", "cohort"))
    study = study_of(sparse.csr_matrix(table[known]), next(columns), batches=next(columns))
    labels, rows = study.labels.codes, []
    for seed in range(repeats):
        settings = replace(DEFAULT, random_state=seed)
        for code, name in enumerate(study.batches.names):
            out = study.batches.codes == code
            model, x, whole = settings.fit(study.rows(~out)), study.x[out], np.zeros(out.sum())
            alone, centred, by_class, matched = (
                model.predict_matched(new, True, groups_of(batches, "batch"))
                for new, batches in (
                    (x, None),
                    (x, whole),
                    (x, labels[out]),
                    (settings.matched(study).x[out], whole),
                )
            )
            scored, thinned = (scores(labels[out], each.scores) for each in (centred, matched))
            rows.append(
                {"cohort": name, "AUC": scored["AUC"], "accuracy": scored["balanced accuracy"]}
                | {
                    "AUC, matched": thinned["AUC"],
                    "accuracy, matched": thinned["balanced accuracy"],
                }
                | {"accuracy, alone": scores(labels[out], alone.scores)["balanced accuracy"]}
                | {"taken for one class": np.mean(centred.centring == ONE_SIDED)}
                | {"one class caught": np.mean(by_class.centring == ONE_SIDED)}
            )
    table = pd.DataFrame(rows).groupby("cohort").mean()
    table.loc["mean"] = table.mean()
    return table


PARTS = {"null": null, "tasks": on_tasks, "small": small, "cohorts": cohorts}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in map(PARTS.get, options.parts):
        print(f"\n{part.__doc__}\n{part(options.data).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
