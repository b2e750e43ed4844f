"""Turns a server's words into search terms. assets/terms.js does the same to a query: keep them alike."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

DIGITS = string.digits + string.ascii_letters + "-_"  # Numbers in the index are in base 64.
STOP_WORDS = frozenset(
    "a an and are as at be by can for from i if in is it its me my of on or that the this to will with you your".split()  # noqa: E501, SIM905
)
RULE_MARK = "!"  # Begins the term that a rule's servers are listed under. No word can.

_NAME, _TOOL_NAME, _DESCRIPTION, _TOOL_OPENING, _TOOL_DESCRIPTION = 9, 6, 4, 2, 1
_OPENING_LENGTH = 120
_TEXT_LENGTH = 4000
_TEXT_BUDGET = 400_000  # For all of a server's descriptions.
_MOST_TERMS = 8000
_LONGEST_TERM = 32

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Kana, Han and Hangul: indexed in pairs.
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(f"[^\\W_{_UNSPACED}]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")


def terms_of(text: str) -> set[str]:
    """`createIssue` gives `creat`, `issu` and `createissu`."""
    found: set[str] = set()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        for run in _UNSPACED_RUN.findall(text):
            found.update(run[start : start + 2] for start in range(len(run)))
    return found.union(*map(_word_terms, set(_WORD.findall(text))))


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> frozenset[str]:
    words = {part.lower() for part in (word, *_CAMEL_HUMP.split(word))} - STOP_WORDS
    return frozenset(_stem(word[:_LONGEST_TERM]) for word in words)


def _stem(word: str) -> str:
    word = re.sub(r"(?<=..)ies$", "y", word)
    word = re.sub(r"(?<=..[^s])s$", "", word)
    return re.sub(r"(?<=....)(ing|ed|e)$", "", word)


def weigh_terms(
    names: str, description: str = "", tools: Sequence[tuple[str, str]] = (), rules: Iterable[str] = ()
) -> str:
    """Each term followed by two digits: its weight, and which tool has it most (counted from 1, or 0)."""
    best: dict[str, tuple[int, int]] = {}
    length = min(_TEXT_LENGTH, _TEXT_BUDGET // max(len(tools), 1))
    for number, (name, text) in enumerate(tools, 1):
        in_tool = dict.fromkeys(terms_of(text[:length]), _TOOL_DESCRIPTION)
        opening = terms_of(text[:_OPENING_LENGTH]) & in_tool.keys()
        in_tool.update(dict.fromkeys(opening, _TOOL_OPENING))
        in_tool.update(dict.fromkeys(terms_of(name[:_OPENING_LENGTH]), _TOOL_NAME))
        for term, weight in in_tool.items():
            if term not in best or weight > best[term][0]:
                best[term] = weight, number if number < len(DIGITS) else 0
    weights = defaultdict(int, {term: weight for term, (weight, _) in best.items()})
    for text, weight in ((names, _NAME), (description, _DESCRIPTION)):
        for term in terms_of(text[:_TEXT_LENGTH]):
            weights[term] += weight
    kept = sorted(weights, key=lambda term: (-weights[term], term))[:_MOST_TERMS]
    kept += [RULE_MARK + rule for rule in sorted(rules)]
    return " ".join(term + DIGITS[weights[term]] + DIGITS[best.get(term, (0, 0))[1]] for term in kept)
