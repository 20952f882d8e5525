"""Imported, stored, damaged and hostile files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qiime2
from qiime2.plugin import ValidationError

from q2_corrclass._core.subgroups.biclusters import BiclusterList
from q2_corrclass._core.subgroups.records import FittedSubgroups
from q2_corrclass._examples.artifacts import ids, table_artifact
from q2_corrclass._storage.model_file import load_model
from q2_corrclass._types.records import ShareOfSubgroups

STORED = Path(__file__).parent / "stored"  # format version 1, written with QIIME 2 2024.5
HEADER = "bicluster\taxis\tid\n"


@pytest.fixture
def imported(tmp_path):
    def load(text):
        (tmp_path / "file.tsv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return qiime2.Artifact.import_data("Biclusters", tmp_path / "file.tsv")

    return load


def lines(name, samples, features):
    sides = {"sample": samples, "feature": features}
    return "".join(f"{name}\t{axis}\t{each}\n" for axis in sides for each in sides[axis])


def test_biclusters_from_another_tool(actions, table, imported):
    """As a spreadsheet saves them, and marked by features that are low rather than raised."""
    text = HEADER + lines(
        '"not river"', np.delete(ids("simulated", 72), np.s_[30:54]), ["taxon-07"]
    )
    text += lines("not river", [], ids("taxon", 40)[6:12]) + "\t\t\n"
    biclusters = imported("\ufeff" + text.replace("\n", "\r\n"))
    (only,) = biclusters.view(BiclusterList).items
    assert (only.name, len(only.samples), len(only.features)) == ("not river", 48, 6)
    (subgroups,) = actions.predict_subgroups(table, actions.fit_subgroups(table, biclusters)[0])
    assert "".join(subgroups.view(pd.DataFrame).pattern) == "1" * 30 + "0" * 24 + "1" * 18


@pytest.mark.parametrize(
    "text",
    [
        "ID\tBicluster\tAxis\ns\tB1\tSample\nf\tB1\tFEATURE\n",
        "bicluster\taxis\tid\tnote\nB1\tsample\ts\tseen twice\nB1\tfeature\tf\n",
        "bicluster\taxis\tid\t\nB1\tsample\ts\t\nB1\tfeature\tf\t\n",
        "\n bicluster\taxis \tid\nB1 \t sample\ts \nB1\tfeature\t f\n",
    ],
)
def test_an_untidy_bicluster_file_reads_as_the_clean_one(imported, text):
    clean = imported(HEADER + lines("B1", "s", "f"))
    assert imported(text).view(BiclusterList) == clean.view(BiclusterList)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "not the header"),
        ("bicluster,axis,id\n", "not the header, but has 'bicluster,axis,id'"),
        (HEADER + "a\tsample", "line 2 has a blank cell: 'a', 'sample'"),
        (HEADER + "a\trow\tx\n", "axis on line 2 is 'row'"),
        (HEADER + "a\tsample\tx\n", "'a' has no feature"),
        (HEADER + 'a\tsample\t"x\n', "unexpected end"),
        (HEADER + "a\tsample\t" + "x" * 10**6, "field limit"),
        (HEADER + "".join(lines(n, "s", "f") for n in range(999)), "over 200 biclusters"),
        (b"\x80\x04\x95cos\nsystem", "decode"),
    ],
    ids=range(9),
)
def test_bad_bicluster_files(imported, text, message):
    with pytest.raises(ValidationError, match=message):
        imported(text)


@pytest.mark.parametrize(
    "samples, features, message",
    [
        (["nobody"], ["taxon-01"], "lacks 1 sample of bicluster 'a': 'nobody'"),
        (["simulated-01"], ["nothing"], "lacks 1 feature of bicluster 'a': 'nothing'"),
        (ids("simulated", 72), ["taxon-01"], "holds all of the samples"),
    ],
)
def test_biclusters_of_another_table(actions, table, imported, samples, features, message):
    with pytest.raises(ValueError, match=message):
        actions.fit_subgroups(table, imported(HEADER + lines("a", samples, features)))


def stored_table():
    frame = pd.read_csv(STORED / "new.tsv", sep="\t", index_col=0)
    return table_artifact(frame.to_numpy(), samples=frame.index, features=frame.columns)


@pytest.mark.parametrize("classifier", ["svm", "rf", "dlda"])
def test_stored_models_predict_as_they_did(actions, classifier):
    model = qiime2.Artifact.import_data("SubgroupModel", STORED / classifier)
    found = actions.predict_subgroups(stored_table(), model)[0].view(pd.DataFrame)
    expected = qiime2.Artifact.import_data("SampleData[Subgroups]", STORED / "subgroups")
    pd.testing.assert_frame_equal(found, expected.view(pd.DataFrame), rtol=1e-9)
    assert found.pattern.tolist()[:4] == ["10", "10", "01", "01"]
    assert found.status.tolist()[-2:] == ["unknown", "empty"]


def test_the_other_stored_formats_open(actions):
    biclusters = qiime2.Artifact.import_data("Biclusters", STORED / "biclusters.tsv")
    assert [len(item.samples) for item in biclusters.view(BiclusterList).items] == [12, 8]
    share = qiime2.Artifact.import_data("SubgroupShare", STORED / "share")
    record = share.view(ShareOfSubgroups).part
    assert len(record.samples) == 20 and len(record.resamples) == 1


def tamper(folder, field, change):
    """Change the first array or value that is stored under the name `field`."""

    def holders(node):
        if isinstance(node, dict) and field in node:
            yield node
        if isinstance(node, (dict, list)):
            for child in node.values() if isinstance(node, dict) else node:
                yield from holders(child)

    manifest = json.loads((folder / "manifest.json").read_text())
    holder = next(holders(manifest))
    if isinstance(holder[field], dict):
        arrays, key = dict(np.load(folder / "arrays.npz")), holder[field]["array"]
        np.savez(folder / "arrays.npz", **arrays | {key: change(arrays[key])})
    else:
        holder[field] = change(holder[field])
        (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    "classifier, field, change",
    [
        ("rf", "children", lambda a: np.where(a >= 0, 0, a)),  # a loop
        ("rf", "children", lambda a: a * 10**6),
        ("rf", "roots", lambda a: a.repeat(1000)),
        ("rf", "feature", lambda a: a + 99),
        ("svm", "vectors", lambda a: a[:, :-1]),
        ("svm", "vectors", lambda a: a.astype(object)),
        ("svm", "coefficients", lambda a: a * np.nan),
        ("svm", "gamma", lambda _: -1e9),
        ("dlda", "midpoint", lambda a: a[1:]),
        ("dlda", "columns", lambda a: a - 99),
        ("dlda", "profiles", lambda a: a[:, 1:]),
        ("dlda", "near", lambda _: 10**12),
        ("dlda", "limit", lambda _: 0),
        ("dlda", "references", lambda items: items[1:]),
        ("dlda", "width", lambda _: 10**12),
        ("dlda", "scale", lambda a: a * 0),
        ("dlda", "subgroup", lambda a: a + 9),
        ("dlda", "patterns", lambda a: ~a),
        ("dlda", "kind", lambda _: "os.system"),
    ],
)
def test_hostile_models_are_refused(tmp_path, classifier, field, change):
    folder = shutil.copytree(STORED / classifier, tmp_path / "model")
    tamper(folder, field, change)
    with pytest.raises(ValueError, match="damaged"):
        load_model(FittedSubgroups, folder)


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_validation_and_prediction_say_which(actions, tmp_path, fault):
    folder = shutil.copytree(STORED / "svm", tmp_path / "model")
    if fault == "newer":
        tamper(folder, "format_version", lambda version: version + 99)
    else:
        (folder / "arrays.npz").write_bytes((folder / "arrays.npz").read_bytes()[:999])
    model = qiime2.Artifact.import_data("SubgroupModel", folder, validate_level="min")
    with pytest.raises(ValidationError, match=fault):
        model.validate()
    with pytest.raises(ValueError, match=fault):
        actions.predict_subgroups(stored_table(), model)
