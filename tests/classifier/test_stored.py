"""Stored classifiers and records: old ones open, and damaged or hostile ones are refused.

The folders under stored/ were written in format version 1 and must never be written again.
"""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qiime2
from qiime2.plugin import ValidationError

from q2_corrclass._core.assessment import pooled
from q2_corrclass._examples.artifacts import table_artifact
from q2_corrclass._types.records import ShareOfClassification

STORED = Path(__file__).parent / "stored"


def imported(kind, folder, **options):
    return qiime2.Artifact.import_data(kind, str(folder), **options)


def read(name):
    return pd.read_csv(STORED / name, sep="\t", index_col=0)


@pytest.fixture(scope="module")
def table():
    counts = read("table.tsv")
    return table_artifact(counts.to_numpy(), samples=counts.index, features=counts.columns)


@pytest.mark.parametrize("rule", ["calibrated", "published"])
def test_a_version_1_classifier_predicts_as_it_did(actions, table, rule):
    found = actions.predict_classification(table, imported("CorrelationClassifier", STORED / rule))
    np.testing.assert_allclose(found.probabilities.view(pd.DataFrame), read(f"{rule}.tsv"), 1e-7)


def test_version_1_affinities_and_shares_open_whole(actions):
    affinities = imported("SampleData[ClassAffinities]", STORED / "affinities")
    share = imported("ClassificationShare", STORED / "share").view(ShareOfClassification)
    frame = affinities.view(qiime2.Metadata).to_dataframe()
    np.testing.assert_array_equal(frame[["a", "b"]], pooled(share.folds, 18).affinities)
    assert share.outline.classifier.classes == ("a", "b") and len(share.batches) == 2
    assert str(actions.separation_plot(affinities).visualization.type) == "Visualization"


def edit_manifest(change):
    def damage(folder):
        manifest = json.loads((folder / "manifest.json").read_text())
        change(manifest)
        (folder / "manifest.json").write_text(json.dumps(manifest))

    return damage


def replace_array(path, content):
    """Swaps the array at a dotted path of fields for the bytes that `content` makes of it."""

    def damage(folder):
        node = json.loads((folder / "manifest.json").read_text())["content"]
        for name in path.split("."):
            node = node["fields"][name]
        with zipfile.ZipFile(folder / "arrays.npz") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = f"{node['array']}.npy"
        members[name] = content(np.load(io.BytesIO(members[name])))
        with zipfile.ZipFile(folder / "arrays.npz", "w") as archive:
            for name, member in members.items():
                archive.writestr(name, member)

    return damage


def saved(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def huge(_):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a stored file ran code",)


def truncate(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:500])


DAMAGE = {
    "newer": (edit_manifest(lambda m: m.update(format_version=99)), "version 99, which is newer"),
    "cut manifest": (truncate("manifest.json"), "damaged"),
    "cut arrays": (truncate("arrays.npz"), "damaged"),
    "another kind": (edit_manifest(lambda m: m["content"].update(kind="os.system")), "damaged"),
    "one class": (edit_manifest(lambda m: m["content"]["fields"]["classes"].pop()), "shape"),
    "shape": (replace_array("model.rule.evidence.ridge", lambda a: saved(a[1:])), "shape"),
    "objects": (replace_array("model.kept", lambda a: saved(np.array([Trap()]))), "plain numbers"),
    "huge": (replace_array("model.rule.kernel.stretch", huge), "larger than the file"),
    "nan": (replace_array("model.rule.combiner.weights", lambda a: saved(a * np.nan)), "finite"),
    "index": (replace_array("model.kept", lambda a: saved(a + 10**9)), "out of range"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_validation_and_prediction_refuse_and_say_why(actions, table, tmp_path, case):
    damage, message = DAMAGE[case]
    folder = shutil.copytree(STORED / "calibrated", tmp_path / "model")
    damage(folder)
    classifier = imported("CorrelationClassifier", folder, validate_level="min")
    with pytest.raises(ValidationError, match=message):
        classifier.validate()
    with pytest.raises(ValueError, match=message):
        actions.predict_classification(table, classifier)
