"""Reads WWW-Authenticate headers (RFC 9110, section 11.6.1)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
# Servers often leave a URL unquoted, so a bare value runs to the next comma or space.
_PIECE = re.compile(
    rf'(?P<name>{_TOKEN})(?:\s*=\s*(?:"(?P<quoted>(?:[^"\\]|\\.)*+)"?|(?P<bare>[^\s,]*)))?|(?P<comma>,)'
)


@dataclass(frozen=True)
class Challenge:
    scheme: str  # In lower case, as are the parameters' names.
    parameters: dict[str, str] = field(default_factory=dict)


def parse_challenges(headers: Iterable[str]) -> list[Challenge]:
    challenges: list[Challenge] = []
    for header in headers:
        may_start = True
        for piece in _PIECE.finditer(header):
            name, quoted, bare = piece["name"], piece["quoted"], piece["bare"]
            if name and quoted is None and bare is None:
                if may_start:  # Anywhere else, a lone word is the scheme's opaque token.
                    challenges.append(Challenge(name.lower()))
            elif name and challenges:
                value = bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
                challenges[-1].parameters.setdefault(name.lower(), value)
            may_start = bool(piece["comma"])
    return challenges
