import numpy as np
import pytest

from q2_corrclass._examples.artifacts import table_artifact
from tests.simulations import marked


@pytest.fixture
def counts():
    """Twelve samples of class 'a', then twelve of class 'b'."""
    return marked(0, 12, 20)[0]


@pytest.fixture
def groups():
    return np.repeat(["a", "b"], 12).astype(object)


@pytest.fixture
def classifier(actions, counts, groups, column):
    return actions.fit_classifier(table_artifact(counts), column(groups)).classifier
