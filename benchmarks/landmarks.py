"""How far the default rule's AUC moves when landmarks stand in for all training samples.

python -m benchmarks.landmarks DATA
"""

import sys
from unittest.mock import patch

import pandas as pd

from benchmarks.accuracy import cross_validate
from benchmarks.studies import load_study
from q2_corrclass._core.classifier import similarity
from tests.simulations import survey
from tests.studies import study_of


def studies(data):
    for name, column in (("hmp-sites", "habitat"), ("hmp-sites", "site")):
        table, metadata = load_study(data, name)
        yield f"{name} {column}", table.to_numpy(), pd.factorize(metadata[column])[0]
    yield "survey 4,000 × 200, effect 0.5", *survey(99, 4000, 200, effect=0.5)
    for seed, effect in enumerate((0.15, 0.2, 0.3, 0.5), 100):
        yield f"survey 2,000 × 5,000, effect {effect}", *survey(seed, 2000, 5000, effect=effect)


def main():
    for name, x, labels in studies(sys.argv[1]):
        study = study_of(x, labels)
        approximate = cross_validate(study)
        with patch.object(similarity, "MAX_LANDMARKS", 2 * len(labels)):
            exact = cross_validate(study)
        print(f"{name}: landmarks {approximate['AUC']:.4f}, all samples {exact['AUC']:.4f}")


if __name__ == "__main__":
    main()
