"""Write a small simulated study for the demo and the tutorial: `python -m q2_corrclass.demo DIR`.

None of it is real data. Cases have more of taxa 1 to 5, and in cases taxa 6 to 20 move together.
Cases take antibiotics more often, and antibiotics lower taxa 21 to 23. Apart from that, each
subject has one of three communities, which also sets its survival. Age and run have no effect.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import qiime2

from ._examples.artifacts import ids, sample_metadata, table_artifact

SUBJECTS, NEW_SUBJECTS, VISITS, FEATURES = 90, 15, 2, 120
COMMUNITIES = np.array(["community-A", "community-B", "community-C"])
MEAN_SURVIVAL, FOLLOW_UP = np.array([60, 30, 12]), 48  # in months


def write_study(folder: Path) -> None:
    rng = np.random.default_rng(0)
    subjects = SUBJECTS + NEW_SUBJECTS
    subject = np.arange(subjects).repeat(VISITS)
    case = subject % 2 == 1
    community = rng.integers(len(COMMUNITIES), size=subjects)[subject]
    antibiotics = rng.random(subjects)[subject] < np.where(case, 0.65, 0.15)
    months = rng.exponential(MEAN_SURVIVAL[community[::VISITS]])[subject]

    logs = 0.5 * rng.standard_normal((subjects, FEATURES))[subject]
    logs += np.sqrt(0.75) * rng.standard_normal(logs.shape)
    logs[case, :5] += 1.4
    logs[case, 5:20] = 0.4 * logs[case, 5:20] + 0.92 * rng.standard_normal((case.sum(), 1))
    logs[antibiotics, 20:23] -= 1.5
    logs += 3 * ((np.arange(FEATURES) - 30) // 8 == community[:, None])  # eight taxa a community
    levels = np.exp(rng.normal(0, 1, FEATURES) + logs)
    depths = rng.lognormal(9.3, 0.4, len(subject)).astype(int)
    counts = rng.multinomial(depths, levels / levels.sum(axis=1, keepdims=True))

    samples, old = ids("simulated", len(subject)), SUBJECTS * VISITS
    first_visit = np.arange(len(subject)) % VISITS == 0
    folder.mkdir(parents=True, exist_ok=True)
    table_artifact(counts[:old], samples=samples[:old]).save(folder / "table.qza")
    table_artifact(counts[old:], samples=samples[old:]).save(folder / "new-table.qza")
    sample_metadata(
        samples,
        group=np.where(case, "simulated case", "simulated control"),
        subject=[f"subject-{number + 1}" for number in subject],
        run=[f"run-{number % 3 + 1}" for number in subject],
        community=COMMUNITIES[community],
        months=np.where(first_visit, np.minimum(months, FOLLOW_UP).round(1), np.nan),
        died=np.where(first_visit, months < FOLLOW_UP, np.nan),
        age=rng.integers(30, 80, subjects)[subject],
        antibiotics=np.where(antibiotics, "yes", "no"),
    ).save(str(folder / "metadata.tsv"))
    lineages = [f"k__Simulated; g__Genus{number}" for number in range(1, FEATURES + 1)]
    taxonomy = pd.DataFrame(
        {"Taxon": lineages}, pd.Index(ids("taxon", FEATURES), name="Feature ID")
    )
    qiime2.Artifact.import_data("FeatureData[Taxonomy]", taxonomy).save(folder / "taxonomy.qza")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    write_study(parser.parse_args().folder)
