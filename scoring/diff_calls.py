"""Whether arguments that one input schema accepted could be refused by the next.

Both are read as lists of plain alternatives, so moving to `$ref`, or from a list of types to `anyOf`, is
no change. Unlike the scoring normaliser this keeps `null`: to stop accepting it can break a call.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple

from scoring.diff_schema import (
    JSON_TYPES,
    Plain,
    admits,
    both,
    list_at,
    listed_values,
    properties_of,
    required_of,
    takes,
    tightened,
    types_of,
    weight,
)
from scoring.javascript import stringify
from scoring.printable import shorten
from scoring.review.values import first_few
from scoring.schema import resolve_pointer

_LISTED = 20
_DEEPEST = 60
_ANYTHING: dict[str, Any] = {}


class BreakKind(StrEnum):
    TOOL_REMOVED = "tool-removed"
    PARAMETER_REMOVED = "parameter-removed"
    NEWLY_REQUIRED = "newly-required"
    TYPE_NARROWED = "type-narrowed"
    ENUM_NARROWED = "enum-narrowed"
    CONSTRAINT_TIGHTENED = "constraint-tightened"


class Breakage(NamedTuple):
    kind: BreakKind
    parameter: str  # Such as `filter.tags[]`. Empty for the tool as a whole.
    change: str

    @classmethod
    def tool_removed(cls) -> "Breakage":
        return cls(BreakKind.TOOL_REMOVED, "", "the tool is gone")

    @property
    def message(self) -> str:
        return f"{self.parameter}: {self.change}" if self.parameter else self.change

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind.value, "parameter": self.parameter or None, "message": self.message}


class _Undecided(Exception):
    """The schema is too large or too deep to compare, or refers to something that is not there."""


def compare_inputs(old: Plain, new: Plain, steps: int) -> tuple[tuple[Breakage, ...], bool]:
    """What could break, and whether all of both schemas was compared within `steps`."""
    if stringify(old, sort_keys=True) == stringify(new, sort_keys=True):
        return (), True
    comparison = _Comparison(old, new, steps)
    # Arguments are an object whether or not the schema says so.
    found = comparison.compare(old | {"type": "object"}, new | {"type": "object"}, 0)
    breakages = (one._replace(parameter=one.parameter.removeprefix(".")) for one in found)
    return tuple(breakages), comparison.settled


@dataclass
class _Comparison:
    old_root: Plain
    new_root: Plain
    steps: int
    settled: bool = True
    # By the schemas' identities, which holding the schemas keeps from being reused.
    known: dict[tuple[int, int], tuple[list[Breakage], Any, Any]] = field(default_factory=dict)

    def compare(self, old: Any, new: Any, depth: int) -> list[Breakage]:
        key = (id(old), id(new))
        if key not in self.known:
            found: list[Breakage] = []
            self.known[key] = (found, old, new)  # A recursive schema meets this, and finds nothing more.
            try:
                before, after = (
                    self._choices(old, self.old_root, depth),
                    self._choices(new, self.new_root, depth),
                )
                found += islice(dict.fromkeys(self._refusals(before, after, depth)), _LISTED)
            except _Undecided:
                self.settled = False
        return self.known[key][0]

    def _spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise _Undecided

    def _choices(self, schema: Any, root: Plain, depth: int) -> list[Plain]:
        """A value is accepted if one of these accepts it."""
        self._spend(1)
        if not isinstance(schema, dict):
            return [] if schema is False else [_ANYTHING]
        if depth > _DEEPEST:
            raise _Undecided
        if schema.get("not") == {}:
            return []
        self._spend(weight(schema))
        parts = [self._choices(branch, root, depth + 1) for branch in list_at(schema, "allOf")]
        if isinstance(reference := schema.get("$ref"), str):
            if (target := resolve_pointer(root, reference)) is None:
                raise _Undecided
            parts.append(self._choices(target, root, depth + 1))
        for branches in filter(None, (list_at(schema, "anyOf"), list_at(schema, "oneOf"))):
            parts.append([one for branch in branches for one in self._choices(branch, root, depth + 1)])
        choices = [schema]
        for part in parts:
            self._spend(len(part) * sum(map(weight, choices)) + len(choices) * sum(map(weight, part)))
            choices = [both(outer, inner) for outer in choices for inner in part]
        return choices

    def _refusals(self, before: list[Plain], after: list[Plain], depth: int) -> Iterator[Breakage]:
        lost_types: list[str] = []
        lost_values: list[str] = []
        for old in before:
            self._spend(sum(map(weight, after)))
            if (values := listed_values(old)) is not None:
                offers = [(new, listed_values(new)) for new in after]
                self._spend(len(values) * len(offers))
                lost_values += [
                    text
                    for text, value in values.items()
                    if not any(admits(new, value) if own is None else text in own for new, own in offers)
                ]
                continue
            for kind in types_of(old):
                takers = [new for new in after if takes(types_of(new), kind)]
                if not takers:
                    lost_types.append(kind)
                elif unlisted := [new for new in takers if listed_values(new) is None]:
                    yield from min((list(self._within(kind, old, new, depth)) for new in unlisted), key=len)
                else:
                    listed = [text for new in takers for text in listed_values(new) or ()]
                    if not {"boolean": {"true", "false"}, "null": {"null"}}.get(kind, {""}) <= set(listed):
                        yield Breakage(BreakKind.ENUM_NARROWED, "", f"now takes only {_some(listed)}")
        if lost_types:
            yield Breakage(BreakKind.TYPE_NARROWED, "", f"was {_kinds(before)}, is now {_kinds(after)}")
        if lost_values:
            yield Breakage(BreakKind.ENUM_NARROWED, "", f"no longer takes {_some(lost_values)}")

    def _within(self, kind: str, old: Plain, new: Plain, depth: int) -> Iterator[Breakage]:
        self._spend(weight(old) + weight(new))
        for change in tightened(kind, old, new):
            yield Breakage(BreakKind.CONSTRAINT_TIGHTENED, "", change)
        if kind == "array" and "items" in new:
            yield from self._below("[]", old.get("items", _ANYTHING), new["items"], depth)
        if kind != "object":
            return
        had, has = properties_of(old), properties_of(new)
        for name in sorted(had):
            if name in has:
                yield from self._below(_step(name), had[name], has[name], depth)
            else:
                yield Breakage(BreakKind.PARAMETER_REMOVED, _step(name), "the parameter is gone")
        for name in sorted(required_of(new) - required_of(old)):
            change = "is now required" if name in had else "is new and required"
            yield Breakage(BreakKind.NEWLY_REQUIRED, _step(name), change)
        # Keys beyond those named were on offer only if the schema said so, or was a free-form parameter.
        extra = old.get("additionalProperties", depth > 0 and not had)
        if extra is not False and "additionalProperties" in new:
            yield from self._below(".*", extra, new["additionalProperties"], depth)

    def _below(self, step: str, old: Any, new: Any, depth: int) -> Iterator[Breakage]:
        for breakage in self.compare(old, new, depth + 1):
            yield breakage._replace(parameter=shorten(step + breakage.parameter, 400))


def _kinds(choices: list[Plain]) -> str:
    kinds = [kind for kind in JSON_TYPES if any(kind in types_of(choice) for choice in choices)]
    return "any value" if len(kinds) == len(JSON_TYPES) else " or ".join(kinds) or "not accepted"


def _some(values: list[str]) -> str:
    return first_few([shorten(text, 40) for text in dict.fromkeys(values)]) or "values from an empty list"


def _step(name: str) -> str:
    return f".{shorten(name, 80)}"
