"""The tutorial's commands run, and what it says of their results is true."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import qiime2

TUTORIAL = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    subprocess.run(["bash", "-ec", blocks("bash")], cwd=folder, check=True)
    return folder


def test_the_conclusions(folder, exported):
    def table(report, name):
        found = exported(qiime2.Visualization.load(folder / report)) / f"{name}.tsv"
        return pd.read_csv(found, sep="\t")

    def found(report):
        return set(table(report, "findings").query("verdict == 'yes'")["finding"])

    separation = "classified/separation_plot.qzv"
    assert table(separation, "scores")["low"].min() > 0.6
    assert found(separation) == {
        "separation",
        "abundance",
        "structure",
        "beyond covariates",
        "transfer",
    }
    assert table(separation, "features")["feature"][:10].max() <= "taxon-020"
    assert "separation" in found("panel/report.qzv")
    pairs = table("structure.qzv", "feature-pairs")[:10]
    assert pairs["q_value"].max() <= 0.05
    assert pairs[["feature_1", "feature_2"]].stack().between("taxon-006", "taxon-020").all()
    assert "30 held-out samples" in table("new/separation_plot.qzv", "findings")["text"][0]
    subgroups = qiime2.Artifact.load(folder / "discovered/subgroups.qza").view(qiime2.Metadata)
    assert subgroups.to_dataframe().query("status == 'major'")["subgroup"].nunique() == 3


def test_python_gives_what_the_command_line_gave(folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    exec(blocks("python"), names)
    saved = qiime2.Artifact.load("new/probabilities.qza")  # by a saved model, in its own process
    pd.testing.assert_frame_equal(
        *(p.view(pd.DataFrame) for p in (saved, names["new"].probabilities))
    )
    assert names["aucs"].mean() > 0.75
