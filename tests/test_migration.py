"""Models of every kind of table, stored in format version 1, predict what they did.

The files under stored/ were written by that version and must never be written again. It read the
percentages, whose totals vary, as counts.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._examples.artifacts import ids, table_artifact

STORED = Path(__file__).parent / "stored"
COUNTS = np.loadtxt(STORED / "counts.tsv")
TABLES = {
    "percentages": COUNTS / 3 * np.linspace(0.87, 1, 26)[:, None],
    "proportions": COUNTS / 300,
    "presence": 1.0 * (COUNTS > 8),
    "continuous": np.log(COUNTS + 0.5) - 2,
}


@pytest.mark.parametrize("kind", TABLES)
def test_version_1_models(actions, kind):
    new = table_artifact(TABLES[kind][20:], samples=ids("new", 6))
    classifier = qiime2.Artifact.import_data("CorrelationClassifier", STORED / f"{kind}-classifier")
    model = qiime2.Artifact.import_data("SubgroupModel", STORED / f"{kind}-subgroups")
    classes = actions.predict_classification(new, classifier)
    found = actions.predict_subgroups(new, model).subgroups.view(pd.DataFrame)
    found["probability"] = classes.probabilities.view(pd.DataFrame)["a"]
    found["class status"] = classes.affinities.view(pd.DataFrame)["status"]
    expected = pd.read_csv(STORED / "expected.tsv", sep="\t", index_col=0).loc[kind]
    pd.testing.assert_frame_equal(
        found[expected.columns], expected.set_axis(found.index), rtol=1e-6
    )
