"""Turns the ladder's outcome into what is published."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

from crawler.attempt import Attempt
from crawler.entry import Package
from crawler.errors import ScanError
from crawler.packages.ladder import Outcome, Start
from crawler.packages.names import package_target
from crawler.packages.workspace import Workspace
from crawler.sandbox.base import FIXED_ENV, HOME, PACKAGE
from crawler.snapshot import Snapshot, Source


def attempt_of(package: Package, outcome: Outcome, workspace: Workspace, *, sandboxed: bool) -> Attempt:
    target, used = package_target(package), outcome.start.used + outcome.in_vain
    if not sandboxed:
        used = (*used, "It ran without a sandbox, because the operator trusts it.")
    if isinstance(outcome.result, ScanError):
        detail = outcome.result.detail
        for path, stand_in in _stand_ins(workspace):
            detail = detail.replace(path, stand_in)
        return Attempt.failed(Source.STDIO, target, ScanError(outcome.result.reason, detail), used)
    snapshot = outcome.result if sandboxed else with_sandbox_paths(outcome.result, workspace)
    settings, command = _elsewhere(package, outcome.start, outcome.url)
    if outcome.url:
        started = shlex.join(["env", *settings, *command] if settings else command)
        used = (*used, f"It served HTTP inside the sandbox. To do the same, first start it: {started}")
        reproduce: tuple[str, ...] = (outcome.url,)
    else:
        reproduce = (*(part for setting in settings for part in ("--env", setting)), "--", *command)
    return Attempt(Source.STDIO, target, snapshot, used=used, reproduce=reproduce)


def _elsewhere(package: Package, start: Start, url: str) -> tuple[list[str], list[str]]:
    """The variables and the command that give the same list on anyone's machine."""
    # Descriptions have been seen to hold the time zone, and sets in the order of their hashes.
    fixed = ["TZ", "PYTHONHASHSEED"] if package.registry_type == "pypi" else ["TZ"]
    env = {**start.inputs.env, **{name: FIXED_ENV[name] for name in fixed}}
    settings = [f"{name}={value}" for name, value in env.items()]
    if package.registry_type != "oci":
        return settings, [*start.program.elsewhere, *start.inputs.arguments]
    *docker, image = start.program.elsewhere
    options = [part for setting in settings for part in ("-e", setting)]
    if url:
        port = url.split(":")[2].partition("/")[0]
        options += ["-p", f"127.0.0.1:{port}:{port}"]
    return [], [*docker, *options, image, *start.inputs.arguments]


def with_sandbox_paths(snapshot: Snapshot, workspace: Workspace) -> Snapshot:
    """Outside a sandbox, a server echoes the host's folders where it would echo the sandbox's."""
    text = json.dumps([snapshot.tools, snapshot.handshake])
    for path, stand_in in _stand_ins(workspace)[:2]:
        text = text.replace(json.dumps(path)[1:-1], stand_in)
    tools, handshake = json.loads(text)
    return replace(snapshot, tools=tools, handshake=handshake)


def _stand_ins(workspace: Workspace) -> list[tuple[str, str]]:
    # A runtime under the operator's home is mounted where it lies, so its path can be in an error.
    return [(str(workspace.install), PACKAGE), (str(workspace.home), HOME), (f"{Path.home()}/", "~/")]
