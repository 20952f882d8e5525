"""Results outside the plugin: as files, as metadata, and as scikit-learn estimators."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass import CommunityTypes, CorrelationClassifier, SubgroupDiscovery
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


def test_a_stored_classifier_is_an_estimator_and_back(actions, results, table):
    frame, labels = table.view(pd.DataFrame), study.metadata().to_dataframe()["community"]
    expected = actions.predict_classification(table, results["classifier"]).probabilities
    viewed = results["classifier"].view(CorrelationClassifier)
    np.testing.assert_allclose(viewed.predict_proba(frame), expected.view(pd.DataFrame))
    assert list(viewed.classes_) == ["lake", "river", "spring"]
    for estimator in (viewed, CorrelationClassifier().fit(frame, labels)):
        stored = qiime2.Artifact.import_data("CorrelationClassifier", estimator)
        found = actions.predict_classification(table, stored)
        np.testing.assert_allclose(
            found.probabilities.view(pd.DataFrame), expected.view(pd.DataFrame)
        )
        assert set(found.affinities.view(pd.DataFrame)["held-out"]) == {"no"}


@pytest.mark.parametrize(
    ("kind", "other"), [(SubgroupDiscovery, CommunityTypes), (CommunityTypes, SubgroupDiscovery)]
)
def test_a_subgroup_estimator_is_a_stored_model_and_back(actions, table, kind, other):
    frame = table.view(pd.DataFrame)
    fitted = kind().fit(frame)
    stored = qiime2.Artifact.import_data("SubgroupModel", fitted)
    found = actions.predict_subgroups(table, stored).subgroups.view(pd.DataFrame)
    known = fitted.labels_ >= 0
    assert list(found["subgroup"][known]) == [f"S{label + 1}" for label in fitted.labels_[known]]
    np.testing.assert_array_equal(stored.view(kind).predict(frame), fitted.labels_)
    with pytest.raises(ValueError, match=kind.__name__):
        stored.view(other)


def test_an_estimator_without_feature_ids_cannot_be_stored():
    with pytest.raises(ValueError, match="Fit it on a DataFrame"):
        qiime2.Artifact.import_data("SubgroupModel", SubgroupDiscovery().fit(study.communities(0)))
