"""A page offers a package's command line for visitors to paste, so a worker does not get to write it.

The line must install the entry's own release, with the entry's own arguments and variables, or with
placeholders. A worker chooses only what needs the installed files: the program's name, a date, a port.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from crawler.attempt import Attempt
from crawler.entry import Input, Package
from crawler.errors import ScanError
from crawler.packages import names, placeholders
from crawler.packages.clues import SUBCOMMANDS
from crawler.packages.inputs import Fill, fill_inputs, is_allowed_variable
from crawler.packages.installation import COMMAND_NAME
from crawler.packages.runtime_arguments import read_hints
from crawler.packages.served import Endpoint
from crawler.sandbox.base import FIXED_ENV

_START_IT = "first start it: "  # In the sentence of `used` that a package which serves HTTP gets.
_DATE = r"\d[\dTZ:.+-]{0,40}"
_SHAPED_TOKEN = re.compile(rf"[A-Za-z]{{2,8}}[_-]{re.escape(placeholders.TOKEN)}")


def without_commands(attempt: Attempt) -> Attempt:
    return replace(attempt, reproduce=(), used=tuple(one for one in attempt.used if _START_IT not in one))


def commands_fit(package: Package, attempt: Attempt) -> bool:
    """Whether every command line in the attempt is one that a scan of this package could have made."""
    try:
        starts = [one.partition(_START_IT)[2] for one in attempt.used if _START_IT in one]
        if not all(_start_fits(package, line) for line in starts):
            return False
        return not attempt.reproduce or _reproduce_fits(package, attempt.reproduce)
    except (ValueError, IndexError, ScanError):
        return False


def _reproduce_fits(package: Package, words: Sequence[str]) -> bool:
    if port := re.match(r"http://localhost:([0-9]{1,5})/", words[0]):
        return len(words) == 1 and words[0] in Endpoint.of(package).urls(int(port[1]))
    settings, rest = _values_of("--env", words)
    return rest[0] == "--" and _command_fits(package, settings, rest[1:])


def _start_fits(package: Package, line: str) -> bool:
    words = shlex.split(line)
    if shlex.join(words) != line:  # A shell could read it in another way.
        return False
    if words[0] != "env":
        return _command_fits(package, [], words)
    end = min(index for index, word in enumerate(words) if index and "=" not in word)
    return _command_fits(package, words[1:end], words[end:])


def _values_of(option: str, words: Sequence[str]) -> tuple[list[str], Sequence[str]]:
    """The values of the option where it leads `words`, and the words after them."""
    values = []
    while words[0] == option:
        values.append(words[1])
        words = words[2:]
    return values, words


def _command_fits(package: Package, settings: Sequence[str], words: Sequence[str]) -> bool:
    hints = read_hints(package)
    if package.registry_type == "oci" and not settings and list(words[:4]) == ["docker", "run", "--rm", "-i"]:
        settings, rest = _values_of("-e", words[4:])
        ports, rest = _values_of("-p", rest)
        local = all(re.fullmatch(r"127\.0\.0\.1:([0-9]{1,5}):\1", port) for port in ports)
        arguments = rest[1:] if local and rest[0] == str(names.image_name(package)) else None
    else:
        arguments = _after_launcher(package, hints.extras, words)
    if arguments is None:
        return False
    fills = [fill_inputs(package, hints, fill) for fill in Fill]
    # The first declared argument may have been the program's name, and usage text may add a sub-command.
    declared = {inputs.arguments[skip:] for inputs in fills for skip in (0, 1)}
    allowed = declared | {(word, *rest) for word in SUBCOMMANDS for rest in declared}
    variables = {pair for inputs in fills for pair in inputs.env.items()} | FIXED_ENV.items()
    return any(
        len(arguments) == len(one) and all(map(_stands_for, arguments, one)) for one in allowed
    ) and all(_setting_fits(setting, variables) for setting in settings)


def _after_launcher(package: Package, extras: Sequence[str], words: Sequence[str]) -> Sequence[str] | None:
    """The program's arguments; None if the words do not start a program of this release."""
    if package.registry_type == "npm":
        release = names.npm_release(package)
        spec = re.escape(f"{release.name}@{release.version or 'latest'}")
        launcher = rf"npx -y (--before={_DATE} )?({spec}|--package={spec} {COMMAND_NAME.pattern})"
    elif package.registry_type == "pypi":
        release = names.pypi_release(package)
        wanted = ",".join(dict.fromkeys([*release.extras, *extras]))
        spec = release.name + (wanted and f"[{wanted}]") + (f"=={release.version}" if release.version else "")
        program = rf"(python -m )?{COMMAND_NAME.pattern}"
        launcher = (
            rf"uvx --python=[\d.]{{1,10}} (--exclude-newer={_DATE} )?--from={re.escape(spec)} {program}"
        )
    else:
        return None
    for length in range(min(len(words), 7), 0, -1):
        head = words[:length]
        if not any(" " in word for word in head) and re.fullmatch(launcher, " ".join(head), re.ASCII):
            return words[length:]
    return None


def _setting_fits(setting: str, declared: set[tuple[str, str]]) -> bool:
    name, _, value = setting.partition("=")
    values = [given for key, given in declared if key == name]
    if is_allowed_variable(name):
        values.append(placeholders.invent(Input(name=name)))
    return any(_stands_for(value, one) for one in values)


def _stands_for(word: str, declared: str) -> bool:
    return word == declared or (declared == placeholders.TOKEN and bool(_SHAPED_TOKEN.fullmatch(word)))
