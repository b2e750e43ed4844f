"""The token footprint: o200k_base tokens of the tools array, as JavaScript would write it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scoring.javascript import escape_surrogates, stringify
from scoring.tokenizer import count_each
from scoring.vocabulary import ENCODING

__all__ = ["ENCODING", "Footprint", "count_text", "count_texts", "count_tokens", "measure", "serialise_tool"]

LEADING_FIELDS = ("name", "title", "description", "inputSchema", "outputSchema", "annotations")

# Tokenizers stall or crash on very long runs, so long text is counted in slices of one to two times this.
SLICE = 4096
# The encoding's pattern always ends a piece here, so a cut changes no count.
_PIECE_END = re.compile(r'[^\W_](?=[ ",.:\\}\]。，、])|[A-Za-z](?=[0-9])')
_OPENING = re.compile(r'\{"(?=[A-Za-z])')
_REVERSED_CLOSING = re.compile(r'[^A-Za-z0-9]{0,200}["}\],](?=[A-Za-z0-9])')


@dataclass(frozen=True)
class Footprint:
    total: int
    per_tool: tuple[
        int, ...
    ]  # Each tool alone. Tokens merge between tools, so the sum is not quite the total.


def count_tokens(tools: Sequence[Any]) -> int:
    return measure(tools).total


def count_text(text: str) -> int:
    """Exact, except that an unbroken run of over SLICE characters may be off by a token or two a slice."""
    return count_texts([text])[0]


def count_texts(texts: Sequence[str]) -> list[int]:
    sliced = {
        text: _slices(text if text.isascii() else escape_surrogates(text)) for text in dict.fromkeys(texts)
    }
    distinct = list({piece: None for pieces in sliced.values() for piece in pieces})
    counts = dict(zip(distinct, count_each(distinct), strict=True))
    totals = {text: sum(map(counts.__getitem__, pieces)) for text, pieces in sliced.items()}
    return [totals[text] for text in texts]


def serialise_tool(tool: Any) -> str:
    if isinstance(tool, dict):
        leading = {key: tool[key] for key in LEADING_FIELDS if tool.get(key) is not None}
        tool = leading | {key: value for key, value in tool.items() if key not in LEADING_FIELDS}
    return stringify(tool)


def measure(tools: Sequence[Any]) -> Footprint:
    """The whole list and each tool, for the price of counting the text once."""
    texts = [serialise_tool(tool) for tool in tools]
    alone: list[str] = []  # Three pieces a tool.
    together: list[str] = []
    seam = "["  # Only the punctuation between two tools' bodies counts differently in the array.
    for position, text in enumerate(texts):
        opening, body, closing = _split_off_punctuation(text)
        alone += opening, body, closing
        seam += f",{opening}" if position else opening
        if body:
            together += seam, body
            seam = closing
    counts = count_texts([*alone, *together, f"{seam}]"])
    per_tool = tuple(sum(counts[start : start + 3]) for start in range(0, len(alone), 3))
    return Footprint(sum(counts[len(alone) :]), per_tool)


def _split_off_punctuation(text: str) -> tuple[str, str, str]:
    """Cut where the encoding's pattern cuts too. Text with no such places is all opening."""
    closing = _REVERSED_CLOSING.match(text[:-204:-1])
    if not closing or not _OPENING.match(text):
        return text, "", ""
    return text[:2], text[2 : -closing.end()], text[-closing.end() :]


def _slices(text: str) -> list[str]:
    slices = []
    start = 0
    while len(text) - start > 2 * SLICE:
        boundary = _PIECE_END.search(text, start + SLICE, start + 2 * SLICE)
        end = boundary.end() if boundary else start + 2 * SLICE
        slices.append(text[start:end])
        start = end
    return [*slices, text[start:]]
