"""`toolgrade init`."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from toolgrade.cli.options import ProjectOption
from toolgrade.errors import UserError


def init(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The folder; made if need be.")
    ] = None,
    project: ProjectOption = Path(),
) -> None:
    """Start a project folder with a commented toolgrade.yaml."""
    root = Path(os.path.expanduser(folder or project))  # noqa: PTH111 (it never raises)
    path = root / "toolgrade.yaml"
    if path.exists():
        raise UserError(f"{path} already exists, and is left as it is. `toolgrade doctor` checks it.")
    (root / "snapshots" / "submitted").mkdir(parents=True, exist_ok=True)
    path.write_bytes((files("toolgrade") / "data" / "toolgrade.yaml").read_bytes())
    where = "" if root == Path() else f" --project {root}"
    typer.echo(
        f"Wrote {path}. Set your registries, base_url and contact there, then:\n"
        f"  toolgrade doctor{where}\n"
        f"  toolgrade update{where} --serve"
    )
