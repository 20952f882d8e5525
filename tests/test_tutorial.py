"""The tutorial's commands run, and what it says of their results is true."""

import re
import subprocess
import zipfile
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


def read(report, name):
    with zipfile.ZipFile(report) as archive:
        (member,) = (each for each in archive.namelist() if each.endswith(f"/data/{name}.tsv"))
        return pd.read_csv(archive.open(member), sep="\t")


def verdicts(report):
    return read(report, "findings").set_index("finding")["verdict"]


def taxa(first, last):
    return {f"taxon-{number:03}" for number in range(first, last + 1)}


def test_the_table_of_findings(folder):
    stated = dict(re.findall(r"^\| `(.+?)` \| (yes|no) \|", TUTORIAL, re.MULTILINE))
    assert verdicts(folder / "classified/separation_plot.qzv").to_dict() == stated


def test_the_taxa_and_the_panel(folder):
    features = read(folder / "classified/separation_plot.qzv", "features").set_index("feature")
    assert set(features.index[:10]) <= taxa(1, 20)
    assert taxa(1, 23) <= set(features.index[:30])
    assert set(features.loc[sorted(taxa(1, 5)), "highest in"]) == {"simulated case"}
    panel = folder / "panel/report.qzv"
    assert len(taxa(1, 5) & set(read(panel, "markers")["feature"])) >= 4
    assert set(verdicts(panel)[["separation", "beyond covariates"]]) == {"yes"}


def test_the_correlations(folder):
    assert verdicts(folder / "structure.qzv")["structure"] == "yes"
    pairs = read(folder / "structure.qzv", "feature-pairs")[:10]
    assert pairs["q_value"].max() <= 0.05
    assert {*pairs["feature_1"], *pairs["feature_2"]} <= taxa(6, 20)


def test_the_new_subjects(folder):
    found = read(folder / "new/separation_plot.qzv", "findings").set_index("finding")
    assert found.loc["separation", "verdict"] == "yes"
    assert "30 held-out samples from 15 subjects" in found.loc["separation", "text"]


def test_the_subgroups(folder):
    found = verdicts(folder / "discovered/pattern_table.qzv")
    assert list(found.filter(regex="^distinct")) == ["yes"] * 3 and found["unstable"] == "no"
    columns = ["column community", "column run", "column group"]
    assert list(verdicts(folder / "associations.qzv")[columns]) == ["yes", "no", "no"]
    assert set(verdicts(folder / "survival.qzv")[["survival", "beyond covariates"]]) == {"yes"}


def test_the_files_for_the_paper(folder):
    names = set(re.findall(r"`(paper/.+?)`", TUTORIAL))
    assert names and all((folder / name).stat().st_size for name in names)
    assert "Racedo" in (folder / "paper/citations.bib").read_text("utf-8")
    assert len(read(folder / "panel/report.qzv", "formula")) > 5


def test_python_gives_what_the_command_line_gave(folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    exec(blocks("python"), names)
    saved = qiime2.Artifact.load("new/probabilities.qza")  # by a saved model, in its own process
    pd.testing.assert_frame_equal(
        *(p.view(pd.DataFrame) for p in (saved, names["new"].probabilities))
    )
    assert names["aucs"].mean() > 0.75
