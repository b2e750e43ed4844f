"""Lengths, words, sentences and phrases, as the method defines them."""

import re
import unicodedata
from collections import Counter

from scoring.javascript import WHITE_SPACE

_SENTENCE_BREAK = re.compile(f"(?<=[.!?])[{WHITE_SPACE}]+|\n")
_VARIATION_SELECTOR = re.compile("[\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_NON_ASCII = re.compile("[^\x00-\x7f]+")
_ASCII_WORDS = bytes(
    code if chr(code) in "abcdefghijklmnopqrstuvwxyz0123456789'" else ord(" ") for code in range(256)
)


def text_length(text: str, *, compat: bool = False) -> int:
    """Code points, with wide characters counting two. With `compat`, UTF-16 code units."""
    if text.isascii():
        return len(text)
    if compat:
        return len(text.encode("utf-16-le", "surrogatepass")) // 2
    others = Counter("".join(_NON_ASCII.findall(text)))
    return len(text) + sum(count for character, count in others.items() if _is_wide(character))


def word_text(text: str, *, compat: bool = False) -> str:
    """Lower-cased, with a space for everything that is no part of a word."""
    lowered = text.lower()
    if compat or lowered.isascii():
        return lowered.encode("ascii", "replace").translate(_ASCII_WORDS).decode()
    spaces = {ord(character): " " for character in set(lowered) if not _is_in_words(character)}
    return lowered.translate(spaces)


def sentences(text: str) -> list[str]:
    return [sentence for piece in _SENTENCE_BREAK.split(text) if (sentence := piece.strip(WHITE_SPACE))]


class Phrases:
    """A pattern matched between ASCII word boundaries, ignoring ASCII case.

    Every match must contain one of `clues`. Looking for those first is several times faster.
    """

    def __init__(self, pattern: str, clues: tuple[str, ...]) -> None:
        self._pattern = re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE | re.ASCII)
        self._clues = clues

    def find(self, text: str) -> str | None:
        lowered = text.lower()
        for clue in self._clues:
            if clue in lowered:
                match = self._pattern.search(text)
                return match.group() if match else None
        return None


def _is_wide(character: str) -> bool:
    # Python versions disagree on the width of unassigned code points.
    return unicodedata.east_asian_width(character) in "WF" and unicodedata.category(character) != "Cn"


def _is_in_words(character: str) -> bool:
    is_letter = unicodedata.category(character)[0] in "LMN"
    return character == "'" or (is_letter and not _VARIATION_SELECTOR.match(character))
