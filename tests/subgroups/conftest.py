import pytest

from q2_corrclass._registration import subgroups_examples as examples
from q2_corrclass._registration.simulated import sample_metadata


@pytest.fixture(scope="session")
def column():
    return lambda cells, samples=None: sample_metadata(samples, column=cells).get_column("column")


@pytest.fixture
def counts():
    """72 samples × 40 taxa: communities of 30, 24 and 18, marked by taxa 1-6, 7-12 and 13-18."""
    return examples.communities(0)


@pytest.fixture(scope="session")
def table():
    return examples.counts()


@pytest.fixture(scope="session")
def metadata():
    return examples.metadata()


@pytest.fixture(scope="session")
def found(actions, table, metadata):
    return actions.discover_subgroups(table, metadata=metadata.get_column("community"))


@pytest.fixture
def exported(tmp_path):
    def export(result):
        result.export_data(tmp_path / str(result.uuid))
        return tmp_path / str(result.uuid)

    return export


@pytest.fixture
def page_text(exported):
    """A report's page without a browser."""
    import html

    return lambda report: html.unescape((exported(report) / "index.html").read_text("utf-8"))
