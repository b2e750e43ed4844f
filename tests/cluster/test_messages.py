import json
import shlex
from dataclasses import replace

import pytest

from crawler.attempt import Attempt
from crawler.entry import Remote
from crawler.limits import Limits
from crawler.packages.placeholders import TOKEN
from crawler.snapshot import Source
from tests.cluster.scripted import LISTED
from tests.packages.helpers import package, positional
from toolgrade.cluster.messages import InvalidMessage, Job, decode_reply, encode_reply
from toolgrade.cluster.reproduce import commands_fit

JOB = Job(remote=Remote(url="http://127.0.0.1:1/"), user_agent="test", limits=Limits(tools=3, json_depth=10))
REPLY = json.loads(encode_reply("ticket", JOB.step.key, LISTED))
CAPTURE = REPLY["snapshot"]["capture"]


def with_snapshot(**changes):
    return {"snapshot": {**REPLY["snapshot"], **changes}}


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def test_a_list_arrives_exactly_as_it_was():
    tools = [{"b": "\ud800 é 😀", "a": {"__type__": "bytes", "__value__": 1e21}}, None, nested(7)]
    sent = replace(LISTED, snapshot=replace(LISTED.snapshot, tools=tools, handshake={"instructions": 1.0}))
    arrived = decode_reply(encode_reply("ticket", JOB.step.key, sent), "ticket", JOB)
    assert repr(arrived.snapshot) == repr(sent.snapshot)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"ticket": "another"}, "answers another job"),
        ({"step": "another"}, "answers another job"),
        ({"reason": "blocked"}, "either a snapshot or a reason"),
        ({"snapshot": None}, "either a snapshot or a reason"),
        ({"snapshot": None, "reason": "bored"}, "invalid `reason`"),
        ({"snapshot": None, "reason": "install_failed"}, "cannot have"),
        ({"attempts": [REPLY, REPLY]}, "wrong shape"),
        ({"detail": "x" * 20_000}, "invalid `detail`"),
        ({"used": ["x"] * 101}, "invalid `used`"),
        ({"used": ["\ud800"]}, "invalid `used`"),
        ({"reproduce": "one string"}, "invalid `reproduce`"),
        ({"connected": "yes"}, "invalid `connected`"),
        (with_snapshot(tools={}), "no list of tools"),
        (with_snapshot(tools=[{}] * 4), "more than 3 tools"),
        (with_snapshot(tools=[nested(8)]), "nested more than 10 deep"),
        (with_snapshot(capture=None), "invalid `capture`"),
        (with_snapshot(capture={**CAPTURE, "transport": "stdio"}), "invalid `capture`"),
        (with_snapshot(capture={**CAPTURE, "pages": 10**30}), "invalid `capture`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reply_is_refused(changes, problem):
    with pytest.raises(InvalidMessage, match=problem):
        decode_reply(json.dumps(REPLY | changes).encode(), "ticket", JOB)


@pytest.mark.parametrize("data", [b"", b"null", b"[]", b"\xff\xfe\xfd", b"[" * 100_000], ids=len)
def test_so_is_anything_else(data):
    with pytest.raises(InvalidMessage):
        decode_reply(data, "ticket", JOB)


def test_and_a_crowd_of_tiny_values():
    job = JOB.model_copy(update={"limits": Limits(json_values=100)})
    with pytest.raises(InvalidMessage, match="json_values"):
        decode_reply(json.dumps(REPLY | with_snapshot(tools=[[[]] * 20_000])).encode(), "ticket", job)


DECLARED = {
    "packageArguments": positional("--quiet"),
    "environmentVariables": [{"name": "MODE", "value": "plain"}],
    "transport": {"type": "streamable-http", "url": "http://localhost:8000/mcp"},
}
NPX, UVX = "npx -y specimen@1.0.0", "uvx --python=3.11 --from=specimen==1.0.0"
DOCKER, IMAGE = "docker run --rm -i", "docker.io/specimen:1.0.0"


@pytest.mark.parametrize(
    ("kind", "line", "fits"),
    [
        ("npm", f"--env MODE=plain --env TZ=UTC -- {NPX} --quiet", True),
        ("npm", f"--env API_KEY=sk-{TOKEN} -- {NPX} serve --quiet", True),
        ("npm", "-- npx -y --before=2025-01-02T03:04:05Z --package=specimen@1.0.0 other --quiet", True),
        ("pypi", f"--env PYTHONHASHSEED=0 -- {UVX} python -m specimen --quiet", True),
        ("oci", f"-- {DOCKER} -e MODE=plain -p 127.0.0.1:80:80 {IMAGE} --quiet", True),
        ("npm", "http://localhost:8123/mcp", True),
        ("npm", "http://localhost:8123/other", False),
        ("npm", "http://localhost:8123/mcp --dump file", False),
        ("npm", f"--dump file -- {NPX}", False),
        ("npm", "-- npx -y other@1.0.0", False),
        ("npm", "-- npx -y specimen@6.6.6", False),
        ("npm", "-- npx -y --registry=http://127.0.0.1:1 specimen@1.0.0", False),
        ("npm", "-- npx -y --package=specimen@1.0.0 sh -c true", False),
        ("npm", "-- 'npx -y' specimen@1.0.0", False),
        ("npm", f"--env NODE_OPTIONS=--inspect -- {NPX}", False),
        ("npm", f"--env MODE=other -- {NPX}", False),
        ("npm", f"-- {UVX} specimen", False),
        ("pypi", f"-- {UVX} python -m pip install other", False),
        ("pypi", f"-- {UVX} --with=other specimen", False),
        ("oci", f"-- {DOCKER} -v /:/host {IMAGE}", False),
        ("oci", f"-- {DOCKER} -p 80:80 {IMAGE}", False),
        ("oci", "--env", False),
    ],
)
def test_a_published_command_must_come_from_the_entry(kind, line, fits):
    attempt = Attempt(Source.STDIO, "", reproduce=tuple(shlex.split(line)))
    assert commands_fit(package(kind, **DECLARED), attempt) is fits


@pytest.mark.parametrize(
    ("line", "fits"),
    [
        (f"env MODE=plain TZ=UTC {NPX} --quiet", True),
        (f"{NPX}; echo", False),
        (f"{NPX}\n--quiet", False),
        ("env A=b", False),
        ("'", False),
    ],
)
def test_so_must_the_command_that_starts_an_http_package(line, fits):
    attempt = Attempt(Source.STDIO, "", used=(f"To do the same, first start it: {line}",))
    assert commands_fit(package("npm", **DECLARED), attempt) is fits
