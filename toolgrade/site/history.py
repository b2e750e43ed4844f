"""A server's history as its page tells it: each change with a readable diff, and the points of a plot."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from crawler.snapshot import Snapshot
from scoring.diff import ToolChange, tool_changes
from scoring.printable import shorten
from toolgrade.clock import parse_stamp
from toolgrade.store.records import Change

_DIFFS = 10  # Earlier changes give their figures alone.
_MOST_STEPS = 100
_TOOLS_IN_A_DIFF = 30
_COMPARED_LENGTH = 1500
_CONTEXT = 60
_WORD = re.compile(r"\s+|\S+\s?")


class Passage(NamedTuple):
    element: str  # "ins", "del", or nothing for text that stayed.
    text: str


@dataclass(frozen=True)
class Step:
    change: Change
    before: Change | None
    tools: list[tuple[ToolChange, list[Passage]]]  # Each with its description's changes.
    more_tools: int = 0
    breaking: bool = False
    lost: bool = False  # One of its two snapshots could not be read.


def steps_of(history: Sequence[Change], load: Callable[[str], Snapshot | None]) -> list[Step]:
    """Newest first. `load` gives None for a damaged snapshot."""
    pairs = list(zip(history, [None, *history], strict=False))[::-1][:_MOST_STEPS]
    steps = []
    for age, (change, before) in enumerate(pairs):
        if before is None or before.surface_hash == change.surface_hash or age >= _DIFFS:
            steps.append(Step(change, before, []))
        elif (old := load(before.snapshot)) and (new := load(change.snapshot)):
            changes = sorted(
                tool_changes(old.tools, new.tools), key=lambda one: not (one.breaking or one.rewritten)
            )
            shown = [(one, _passages(one)) for one in changes[:_TOOLS_IN_A_DIFF]]
            breaking = any(one.breaking for one in changes)
            steps.append(Step(change, before, shown, len(changes) - len(shown), breaking))
        else:
            steps.append(Step(change, before, [], lost=True))
    return steps


def _passages(change: ToolChange) -> list[Passage]:
    before, after = change.description_before or "", change.description_after or ""
    if not before or not after:
        return [Passage("", shorten(after or before, 300))] if before or after else []
    # Long texts are compared from just before their first difference.
    same = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), None)
    start = max((min(len(before), len(after)) if same is None else same) - _CONTEXT, 0)
    old, new = (_WORD.findall(shorten(text[start:], _COMPARED_LENGTH)) for text in (before, after))
    passages = [Passage("", "…" if start else "")]
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        gone, come = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        if kind != "equal":
            passages += [Passage("del", gone), Passage("ins", come)]
        else:
            passages.append(
                Passage("", come if len(come) < 3 * _CONTEXT else f"{come[:_CONTEXT]} … {come[-_CONTEXT:]}")
            )
    return [passage for passage in passages if passage.text]


class Point(NamedTuple):
    x: float  # Percentages of the plot.
    y: float
    value: int


def trend(history: Sequence[Change], measure: str) -> list[Point]:
    """`measure` is a field of Change. The axis is time, unless the clock was ever set back or stood still."""
    history = history[-_MOST_STEPS:]
    times = [parse_stamp(change.at).timestamp() for change in history]
    if times != sorted(set(times)):
        times = list(range(len(history)))
    values = [getattr(change, measure) for change in history]
    floor = min(*values, 60) if measure == "score" else 0
    ceiling = 100 if measure == "score" else max(*values, 1)
    return [
        Point(
            round(6 + 88 * (time - times[0]) / (times[-1] - times[0] or 1), 1),
            round(80 - 62 * (value - floor) / (ceiling - floor), 1),
            value,
        )
        for time, value in zip(times, values, strict=True)
    ]
