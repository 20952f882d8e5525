import numpy as np
import pytest

from q2_corrclass._registration.simulated import sample_metadata, table_artifact
from q2_corrclass._simulations import marked


@pytest.fixture(scope="session")
def column():
    return lambda cells, samples=None: sample_metadata(samples, column=cells).get_column("column")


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


@pytest.fixture
def exported(tmp_path):
    def export(result):
        result.export_data(tmp_path / str(result.uuid))
        return tmp_path / str(result.uuid)

    return export
