"""Results outside the plugin: as files, as metadata, and as scikit-learn estimators."""

from pathlib import Path

import pandas as pd
import pytest
import qiime2

from q2_corrclass._examples import subgroups as study
from q2_corrclass._types.stored import CorrclassSamplesFormat


@pytest.fixture(scope="module")
def table():
    return study.counts()


@pytest.fixture(scope="module")
def results(actions, table):
    (classifier,) = actions.fit_classifier(table, study.metadata().get_column("community"))
    (biclusters,) = actions.find_biclusters(table)
    (model,) = actions.fit_subgroups(table, biclusters)
    return {
        "classifier": classifier,
        "affinities": actions.predict_classification(table, classifier).affinities,
        "biclusters": biclusters,
        "model": model,
        "subgroups": actions.predict_subgroups(table, model).subgroups,
    }


@pytest.mark.parametrize(
    ("name", "kind"), [("affinities", "ClassAffinities"), ("subgroups", "Subgroups")]
)
def test_an_export_has_a_table_and_imports_again(results, exported, name, kind):
    folder, expected = exported(results[name]), results[name].view(pd.DataFrame)
    found = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0, dtype={"pattern": str})
    pd.testing.assert_frame_equal(found, expected, rtol=1e-5, check_dtype=False)
    again = qiime2.Artifact.import_data(f"SampleData[{kind}]", folder)
    pd.testing.assert_frame_equal(again.view(pd.DataFrame), expected)


def test_a_version_1_record_gives_its_table_on_request():
    folder = Path(__file__).parent / "subgroups" / "stored" / "subgroups"
    file = qiime2.Artifact.import_data("SampleData[Subgroups]", folder).view(CorrclassSamplesFormat)
    assert file.path.read_text().startswith("sample-id\tpattern\tsubgroup")


def test_bicluster_memberships_filter_a_table(results, table):
    from qiime2.plugins import feature_table

    metadata = results["biclusters"].view(qiime2.Metadata)
    (kept,) = feature_table.actions.filter_samples(table, metadata=metadata, where="[in B2]='yes'")
    assert list(kept.view(pd.DataFrame).index) == list(table.view(pd.DataFrame).index[30:54])
