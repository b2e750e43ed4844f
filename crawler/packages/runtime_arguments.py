"""Reads what is safe out of an entry's `runtimeArguments`. None of them is ever given to a runtime."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from crawler.entry import Argument, Input, Package
from crawler.packages.names import PYPI_NAME, canonical
from crawler.packages.placeholders import declared_value

_TAKES_A_VALUE = re.compile(
    r"-[cfiprw]|--(?:from|package|spec|with(?:-\w+)?|python|registry|(?:default-|extra-)?index(?:-url)?|"
    r"find-links|directory|project|prefix|cache(?:-dir)?|config-file|userconfig|env-file|node-options|call|"
    r"require|import|loader|prerelease)"
)
_RUNTIME_SWITCH = re.compile(
    r"-[yqu]$|--(?:yes|quiet|silent|refresh|isolated|native-tls|offline|prefer-|no-|experimental-|max-old-)"
)
_RUNTIME_WORDS = ("npx", "uvx", "uv", "pipx", "node", "python", "python3", "tool", "exec")


@dataclass
class Hints:
    extras: list[str] = field(default_factory=list)
    module: str | None = None  # From `python -m`.
    arguments: list[str] = field(default_factory=list)  # Meant for the package: a command, a sub-command.
    variables: list[Input] = field(default_factory=list)  # From `docker run -e`.


def read_hints(package: Package) -> Hints:
    tokens = [token for argument in package.runtime_arguments for token in _tokens(argument)]
    if package.registry_type == "oci" or "--rm" in tokens:
        pairs = pairwise(tokens)
        settings = [value.partition("=") for flag, value in pairs if flag in ("-e", "--env")]
        return Hints(variables=[Input(name=name, value=value) for name, _, value in settings if value])
    hints = Hints()
    remaining = iter(tokens)
    for token in remaining:
        if token == "-m":
            module = next(remaining, "")
            hints.module = module if re.fullmatch(r"[A-Za-z_][\w.]*", module, re.ASCII) else None
        elif _TAKES_A_VALUE.fullmatch(token):
            hints.extras += own_extras(next(remaining, ""), package) or []
        elif (extras := own_extras(token, package)) is not None:
            hints.extras += extras
            hints.arguments.clear()  # Whatever came before the package was the runtime's: `uv run NAME`.
        elif token.startswith("-"):
            if not _RUNTIME_SWITCH.match(token):
                hints.arguments.append(token)
        elif hints.arguments or (re.fullmatch(r"\w[\w.-]*", token) and token not in _RUNTIME_WORDS):
            hints.arguments.append(token)
    return hints


def own_extras(text: str, package: Package) -> list[str] | None:
    """None unless `text` names this very package, at whatever version."""
    match = re.fullmatch(r"(@?[^@\[=<>~ ]+)(?:\[([\w., -]*)\])?(?:(?:@|==|>=)[\w.+-]+)?", text)
    if not match or canonical(match[1]) != canonical(package.identifier.partition("[")[0]):
        return None
    return re.findall(PYPI_NAME, match[2] or "")


def _tokens(argument: Argument) -> list[str]:
    value = declared_value(argument)
    if argument.type != "named":
        return _split_flag(value) if value else []
    if not argument.name.startswith("-"):
        return []
    if value:
        is_switch = _RUNTIME_SWITCH.match(argument.name) and value in ("true", "false")
        return [argument.name] if is_switch else [argument.name, value]
    is_optional_input = not argument.is_required and argument.name not in ("-e", "-m", "--from", "--rm")
    is_switch = argument.name in ("--mcp", "--stdio")
    return _split_flag(argument.name) if is_switch or not is_optional_input or "=" in argument.name else []


def _split_flag(text: str) -> list[str]:
    return re.split(r"[= ]", text, maxsplit=1) if text.startswith("-") else [text]
