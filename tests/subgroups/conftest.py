import pytest

from q2_corrclass._examples import subgroups as examples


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
