"""The backbone: imports point one way, and a new model or splitter needs only its own file."""

import ast
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest

import q2_corrclass
from q2_corrclass._core.arrays import Floats
from q2_corrclass._core.assessment import Assessment, Splitter, Task, hold_out, pooled
from q2_corrclass._core.model import Method, Model, Prediction
from q2_corrclass._core.preparation.matching import Preparation
from q2_corrclass._core.schema import stored
from q2_corrclass._reports.page import Page
from q2_corrclass._storage.model_file import decode, encode, load_model, save_model
from tests.simulations import marked
from tests.studies import study_of

PACKAGE = Path(q2_corrclass.__file__).parent
QIIME = {"qiime2", "biom", "q2_types", "_types", "_actions", "_registration"}
FORBIDDEN = {
    "_core": QIIME | {"_reports", "_storage", "_estimators", "plotly"},
    "_storage": QIIME | {"_reports"},
    "_estimators": QIIME | {"_reports"},
    "_reports": QIIME | {"statsmodels", "stats"},
}


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_point_toward_the_core(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", "") or "", *(each.name for each in node.names)]
                assert not FORBIDDEN[layer] & set(".".join(names).split(".")), path


@stored("test-means", centres="means")
@dataclass(frozen=True)
class NearestMean(Model):
    preparation: Preparation
    centres: Annotated[Floats, "classes", "features"]
    power: float = 2.0
    cells_per_sample = 1

    def judge(self, x):
        distances = (np.abs(x.toarray()[:, None] - self.centres) ** self.power).sum(axis=2)
        return Prediction(-distances, np.zeros(len(distances), int), np.zeros(len(distances)))

    def blank(self):
        return Prediction(np.empty((0, len(self.centres))), np.empty(0, int), np.empty(0))

    def explain(self):
        return np.ptp(self.centres, axis=0)


@stored("test-method")
@dataclass(frozen=True)
class Means(Method):
    def fit(self, study):
        means = pd.DataFrame(study.x.toarray()).groupby(study.labels.codes).mean()
        return NearestMean(study.preparation(), means.to_numpy())


@stored("test-splitter")
@dataclass(frozen=True)
class OddAndEven(Splitter):
    def trials(self, study, method):
        return [partial(hold_out, study, method, np.arange(len(study)) % 2 == n) for n in (0, 1)]


def test_a_new_model_and_splitter_run_in_parts():
    x, labels = marked(0, 20, 12)
    study, sent = study_of(x, labels), Assessment((Task("halves", Means(), OddAndEven()),))
    assessment = decode(Assessment, json.loads(json.dumps(encode(sent, {}))))
    results = assessment.collate(assessment.run(study, part, 2) for part in (1, 0))
    expected = Means().fit(study.rows(np.arange(1, 40, 2))).predict(study.table)
    np.testing.assert_array_equal(pooled(results["halves"], 40).scores[::2], expected.scores[::2])


def test_a_file_outlives_renamed_and_added_fields(tmp_path):
    model = Means().fit(study_of(*marked(0, 5, 4)))
    save_model(model, tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert set(manifest["content"]["fields"]) == {"preparation", "means", "power"}
    del manifest["content"]["fields"]["power"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    loaded = load_model(Model, tmp_path)
    assert loaded.power == 2 and (loaded.centres == model.centres).all()


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_are_inert_whatever_type_pandas_gives_text(tmp_path, dtype):
    frame = pd.DataFrame({"=a": pd.Series(["=1+1", "b"], dtype=dtype), "number": [-1, 2]})
    Page(tmp_path, "").download("table", frame)
    assert (tmp_path / "table.tsv").read_text() == "'=a\tnumber\n'=1+1\t-1\nb\t2\n"
