"""Options that the directory's commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProjectOption = Annotated[Path, typer.Option("--project", metavar="DIR", help="The project folder.")]
AllowPrivateOption = Annotated[
    bool, typer.Option("--allow-private", help="Also reach private and loopback addresses.")
]
