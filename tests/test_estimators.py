"""The scikit-learn contract."""

import doctest
import subprocess
import sys

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from q2_corrclass import CLRTransformer, CorrelationClassifier
from q2_corrclass._estimators import classifier, transformer
from tests.simulations import marked


@pytest.mark.filterwarnings("ignore:.*rows are empty")
@parametrize_with_checks(
    [CLRTransformer(), CorrelationClassifier(), CorrelationClassifier("published")]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", [classifier, transformer])
def test_docstring_examples(module):
    failed, tried = doctest.testmod(module)
    assert tried > 0 and failed == 0


def test_empty_rows_are_not_classified_with_confidence():
    x, labels = marked(0, 10, 20)
    x[0] = 0
    with pytest.warns(UserWarning, match="1 rows are empty"):
        probabilities = CorrelationClassifier().fit(x, labels).predict_proba(x)
    np.testing.assert_array_equal(probabilities[0], 0.5)


def test_estimators_work_without_qiime():
    script = """
import sys
sys.modules.update(dict.fromkeys(["qiime2", "rachis", "q2_types", "biom", "plotly"]))
from q2_corrclass import CLRTransformer, CorrelationClassifier, SubgroupDiscovery
from q2_corrclass._examples.counts import marked
x, labels = marked(0)
assert CLRTransformer().fit_transform(x).shape == x.shape
assert CorrelationClassifier().fit(x, labels).score(x, labels) > 0.9
assert len(SubgroupDiscovery().fit(x).predict(x)) == len(x)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
