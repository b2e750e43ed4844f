"""Options that the directory's commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

ProjectOption = Annotated[Path, typer.Option("--project", metavar="DIR", help="The project folder.")]
AllowPrivateOption = Annotated[
    bool, typer.Option("--allow-private", help="Also reach private and loopback addresses.")
]


def _use_broker(url: str | None) -> None:
    """Through the environment it reaches every scan of this process, however often the settings are read."""
    if url is not None:
        from toolgrade.cluster.broker import BROKER_VARIABLE, chosen_broker

        os.environ[BROKER_VARIABLE] = url.strip() or os.environ.get(BROKER_VARIABLE, "")
        chosen_broker()


BrokerOption = Annotated[
    str | None,
    typer.Option(
        "--broker",
        metavar="URL",
        callback=_use_broker,
        help="The Redis that carries scans to workers, or `none`. With a password, set TOOLGRADE_BROKER_URL.",
    ),
]
