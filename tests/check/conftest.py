import pytest

from tests.support.fake_network import FakeNetwork
from tests.support.projects import tool
from tests.support.raw_http import mcp_script, raw_server


@pytest.fixture
def network():
    return FakeNetwork()


@pytest.fixture
def target(network):
    """A scripted server that is https://mcp.example, and h0.example to h9.example too."""
    hosts = ["mcp.example", *(f"h{number}.example" for number in range(10))]
    with raw_server(mcp_script([tool()]), tls=network.tls_for(*hosts)) as server:
        for host in hosts:
            network.add(host, server.port)
        yield server
