import pytest

from tests.site.sample import make_sample
from tests.support.browser import static_host


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """Stands at the service's address, on an origin of its own, and keeps what is posted to it."""
    with static_host(tmp_path_factory.mktemp("service")) as server:
        yield server


@pytest.fixture(scope="session")
def host(tmp_path_factory, service):
    """The sample site, published under a sub-path. Tests only read it."""
    folder = tmp_path_factory.mktemp("sample")
    with static_host(folder / "output", "/some/path/") as server:
        server.project = make_sample(folder, base_url=server.url, service_url=service.url)
        yield server


@pytest.fixture(scope="session")
def output(host):
    return host.project.output
