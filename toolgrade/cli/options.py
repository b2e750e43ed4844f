"""Options that the directory's commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProjectOption = Annotated[Path, typer.Option("--project", metavar="DIR", help="The project folder.")]
AllowPrivateOption = Annotated[
    bool, typer.Option("--allow-private", help="Also reach private and loopback addresses.")
]
BrokerOption = Annotated[
    str | None,
    typer.Option(
        "--broker",
        metavar="URL",
        help="The Redis that carries scans to workers. TOOLGRADE_BROKER_URL keeps a password out of sight.",
    ),
]
