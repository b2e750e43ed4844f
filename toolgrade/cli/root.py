"""The command that holds all the others."""

from typing import Any

from typer.core import TyperGroup


class RootCommand(TyperGroup):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        _show_switches_bare(self)
        return super().main(*args, **kwargs)


def _show_switches_bare(command: Any) -> None:
    """Typer's help says `--json <bool>`, as if a switch took a value."""
    # The command makes its help option here, and keeps it.
    context = command.context_class(command, help_option_names=["--help", "-h"])
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for child in getattr(command, "commands", {}).values():
        _show_switches_bare(child)
