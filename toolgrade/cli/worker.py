"""`toolgrade worker`."""

from pathlib import Path
from typing import Annotated

import typer

from toolgrade.cli.options import AllowPrivateOption, BrokerOption


def worker(
    broker: BrokerOption = None,
    sources: Annotated[
        str, typer.Option(metavar="LIST", help="Take only these of http,stdio.")
    ] = "http,stdio",
    remotes: Annotated[
        int, typer.Option(min=1, max=2048, metavar="N", help="Remotes scanned at once.")
    ] = 128,
    packages: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Packages scanned at once.")] = 2,
    sandbox: Annotated[
        str, typer.Option(metavar="NAME", help="What packages run in: auto, bubblewrap, podman or docker.")
    ] = "auto",
    cache_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For installs and downloads; your cache folder by default."),
    ] = None,
    allow_private: AllowPrivateOption = False,
    allow_commands: Annotated[
        bool, typer.Option("--allow-commands", help="Run the `command` servers in a coordinator's settings.")
    ] = False,
    allow_trusted: Annotated[
        bool,
        typer.Option(
            "--allow-trusted", help="Let servers that a coordinator marks `trusted` run unsandboxed."
        ),
    ] = False,
) -> None:
    """Scan for a coordinator on another machine. It needs no project."""
    from crawler.snapshot import Source
    from toolgrade.cli.terminal import TerminalProgress
    from toolgrade.cluster.choice import run_worker
    from toolgrade.cluster.policy import Permission, Policy, read_sandbox, read_sources

    places = {Source.HTTP: remotes, Source.STDIO: packages}
    allowed = {
        Permission.PRIVATE: allow_private,
        Permission.COMMANDS: allow_commands,
        Permission.TRUSTED: allow_trusted,
    }
    policy = Policy(
        places={source: places[source] for source in read_sources(sources)},
        permissions=frozenset(permission for permission, given in allowed.items() if given),
        sandbox=read_sandbox(sandbox),
        cache_dir=cache_dir,
    )
    run_worker(policy, TerminalProgress())
