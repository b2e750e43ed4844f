import pytest

from tests.cluster.rig import Rig


@pytest.fixture
def rig(tmp_path_factory, monkeypatch):
    """Its broker is the one that this process uses, too."""
    with Rig(tmp_path_factory.mktemp("rig")) as made:
        made.start_redis()
        monkeypatch.setenv("TOOLGRADE_BROKER_URL", made.url)
        yield made
