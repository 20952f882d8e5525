"""The plugin in QIIME 2 installations that lack q2-sample-classifier, or keep its types elsewhere.

Each is this environment's own packages, linked into a new folder with that one change.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import q2_types

SITE = Path(q2_types.__file__).parents[1]
PREDICTING = {"classify_samples", "predict_classification"}
SCRIPT = """
import os, site, sys
site.addsitedir(sys.argv[1])
from qiime2.sdk import PluginManager, usage
plugin = PluginManager().plugins["corrclass"]
for name in ("fit_classifier", "discover_subgroups", "separation_plot"):
    for example in plugin.actions[name].examples.values():
        example(usage.ExecutionUsage())
from qiime2.plugins import corrclass
import qiime2
corrclass.actions.separation_plot(qiime2.Artifact.import_data(*sys.argv[2:]))
os.environ["CONDA_PREFIX"] = sys.argv[1]
from q2cli.__main__ import qiime
qiime(["corrclass", "separation-plot", "--help"], standalone_mode=False)
print(*plugin.actions, plugin.description)
print(plugin.actions["fit_classifier"].signature.inputs["table"].qiime_type)
"""
LATER = """
from qiime2.plugin import SemanticType
{0} = SemanticType("{0}", variant_of={1}.field["{2}"])
"""


def load(folder, without=(), edits=None):
    """`edits` maps a module's file to a function of its text."""
    edits = edits or {}
    copied = {Path(file).parts[0] for file in edits}
    for entry in SITE.iterdir():
        if entry.name in copied:
            ignored = shutil.ignore_patterns("tests", "__pycache__")
            shutil.copytree(entry, folder / entry.name, ignore=ignored)
        elif not entry.name.startswith(without):
            (folder / entry.name).symlink_to(entry)
    for file, edit in edits.items():
        (folder / file).write_text(edit((folder / file).read_text("utf-8")), "utf-8")
    stored = Path(__file__).parent / "classifier" / "stored" / "affinities"
    command = [sys.executable, "-S", "-c", SCRIPT, folder, "SampleData[ClassAffinities]", stored]
    return subprocess.check_output(command, text=True, env=os.environ | {"PYTHONPATH": ""})


def test_without_the_sample_classifier(tmp_path):
    words = load(tmp_path, without=("q2_sample_classifier",))
    assert "--i-affinities" in words and "need the plugin q2-sample-classifier" in words
    assert {"fit_classifier", "compare_structure", "clr"} <= set(words.split())
    assert not PREDICTING & set(words.split())


def test_with_the_types_of_later_releases(tmp_path):
    """Importance is in q2-types and no longer exported by its old home, and Normalized exists."""
    edits = {
        "q2_sample_classifier/__init__.py": lambda text: (
            f"{text}\nglobals().pop('Importance', 0)\n"
        ),
        "q2_types/feature_data/__init__.py": lambda text: (
            text + LATER.format("Importance", "FeatureData", "type")
        ),
        "q2_types/feature_table/__init__.py": lambda text: (
            text + LATER.format("Normalized", "FeatureTable", "content")
        ),
    }
    words = load(tmp_path, edits=edits)
    assert PREDICTING | {"Normalized"} <= set(words.split())
    assert "not installed" not in words
