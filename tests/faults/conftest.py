import pytest

from tests.faults.world import SharedClock, copy_of, many_servers, second_week


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Shared, so a test must leave its servers, registry and clock alone."""
    with second_week(tmp_path_factory.mktemp("world")) as world:
        yield world


@pytest.fixture
def project(world, tmp_path):
    return copy_of(world.before, tmp_path / "project")


@pytest.fixture
def clock(tmp_path):
    return SharedClock(tmp_path)


@pytest.fixture
def servers():
    with many_servers() as servers:
        yield servers
