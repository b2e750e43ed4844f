from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from toolgrade.errors import UserError
from toolgrade.linting import arguments


class FailOn(StrEnum):
    BREAKING = "breaking"
    HIDDEN = "hidden"
    CHANGE = "change"


def diff(
    old: Annotated[
        str, typer.Argument(metavar="OLD", help="A snapshot file, - for standard input, or a URL.")
    ],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Likewise.")],
    header: arguments.Headers = None,
    timeout: arguments.Timeout = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rule settings (default: .mcplintrc.json).")
    ] = None,
    compat: Annotated[bool, typer.Option("--compat", help="Score as mcp-surface-lint 0.3.3 does.")] = False,
    fail_on: Annotated[
        list[FailOn] | None,
        typer.Option(
            case_sensitive=False,
            help="Fail on a change that can break a call, on newly hidden text, or on any change.",
            rich_help_panel=arguments.GATES,
        ),
    ] = None,
    as_json: arguments.AsJson = False,
    as_markdown: arguments.AsMarkdown = False,
) -> None:
    """Show what changed between two tool lists, and which changes can break a call."""
    from scoring.diff import diff_surfaces
    from toolgrade.linting.diff_view import write_diff
    from toolgrade.linting.options import load_config
    from toolgrade.linting.output import Format, choose_format, emit, new_page, notes_about, tell, to_json
    from toolgrade.linting.targets import explain_failure, limits_with, parse_targets, read_target

    form = choose_format(json=as_json, md=as_markdown)
    limits = limits_with(timeout)
    settings = load_config(config, limits)
    if old == new == "-":
        raise UserError("Only one of OLD and NEW can be standard input.")
    targets = parse_targets([old, new], [], header or [], {})  # One, if both are the same.
    lists = []
    for target in targets:
        snapshot, error = read_target(target, limits, notes_about(target.label))
        if error:
            raise UserError(f"{target.label}: {explain_failure(error, target.source)}")
        assert snapshot
        lists.append(snapshot.tools)
    result = diff_surfaces(lists[0], lists[-1], compat=compat, config=settings)
    if form is Format.JSON:
        emit(to_json({"old": targets[0].label, "new": targets[-1].label, **result.to_dict()}), form)
    else:
        page = new_page(form)
        write_diff(page, result, targets[0].label, targets[-1].label)
        emit(page.finish(), form)
    gates = {
        FailOn.BREAKING: (result.breaking, "A change can break a call"),
        FailOn.HIDDEN: (any(change.newly_hidden for change in result.changes), "There is newly hidden text"),
        FailOn.CHANGE: (bool(result.changes), "The tool list changed"),
    }
    failed = [gate for gate in FailOn if gate in (fail_on or []) and gates[gate][0]]
    for gate in failed:
        tell("failed", f"{gates[gate][1]} (--fail-on {gate}).")
    raise typer.Exit(1 if failed else 0)
