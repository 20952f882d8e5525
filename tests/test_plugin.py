"""What every registered action owes to QIIME 2's interfaces."""

import subprocess
import sys

import pandas as pd
import pytest
import qiime2
from qiime2.core.archive.provenance_lib import ProvDAG, replay_citations, replay_provenance
from qiime2.core.archive.provenance_lib.usage_drivers import ReplayPythonUsage
from qiime2.sdk import PluginManager
from qiime2.sdk.usage import ExecutionUsage

from q2_corrclass._citations import ARTICLES
from q2_corrclass._examples import classifier as classifier_examples

ACTIONS = PluginManager().plugins["corrclass"].actions


@pytest.mark.parametrize("name", [name for name in ACTIONS if not name.startswith("_")])
def test_usage_examples_run(name):
    assert ACTIONS[name].examples
    for example in ACTIONS[name].examples.values():
        example(ExecutionUsage())


@pytest.mark.parametrize("name", ACTIONS)
def test_a_form_can_offer_every_parameter(name):
    signature = ACTIONS[name].signature
    for spec in (*signature.inputs.values(), *signature.parameters.values()):
        assert spec.description.endswith(".")
        if spec.qiime_type.name in ("Int", "Float"):
            assert spec.qiime_type.predicate.name == "Range"


def test_replayed_provenance_reproduces_the_result(actions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, metadata = classifier_examples.counts(), classifier_examples.metadata()
    results = actions.classify_samples(table, metadata.get_column("group"), cv=3, random_state=7)
    saved = results.probabilities.save("probabilities.qza")
    replay_citations(ProvDAG(saved), "citations.bib")
    for doi in ("10.1186/s13040-021-00266-7", "10.1177/1471082X14535524"):
        assert doi in (tmp_path / "citations.bib").read_text(encoding="utf-8")

    replay_provenance(ReplayPythonUsage, saved, "replay.py", use_recorded_metadata=True)
    script = (tmp_path / "replay.py").read_text(encoding="utf-8")
    table.export_data("table")
    # Replay leaves these two blanks for the user to fill in.
    exec(script.replace("<your data here>", "'table'").replace("<column name>", "group"), {})
    (replayed,) = tmp_path.glob("probabilities_*.qza")
    pd.testing.assert_frame_equal(
        qiime2.Artifact.load(replayed).view(pd.DataFrame), results.probabilities.view(pd.DataFrame)
    )


def test_loading_the_plugin_loads_no_heavy_library():
    script = """
import sys, q2_sample_classifier, q2_types.feature_data, q2_types.feature_table
before = set(sys.modules)
import q2_corrclass.plugin_setup
print(*(set(sys.modules) - before))
"""
    added = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {name.split(".")[0] for name in added} & {"plotly", "statsmodels", "matplotlib"}


def test_citations_are_read_as_qiime_reads_them():
    for key, record in qiime2.plugin.Citations.load(
        "citations.bib", package="q2_corrclass"
    ).items():
        assert ARTICLES[key] | {"pages": ""} == dict(record.fields) | {"pages": ""}
