"""Whether arguments that one input schema accepted could be refused by the next.

Both are read as lists of plain alternatives, so moving to `$ref`, or from a list of types to `anyOf`, is
no change. Unlike the scoring normaliser this keeps `null`: to stop accepting it can break a call.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple, TypeGuard

from scoring.javascript import stringify
from scoring.printable import shorten
from scoring.review.values import first_few, show
from scoring.schema import resolve_pointer

_LISTED = 20
_DEEPEST = 60
_ANYTHING: dict[str, Any] = {}
_SAFE_INTEGER = 2**53 - 1  # Zod bounds every integer by it, which refuses nothing that was sent.
_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_TYPE_OF = {str: "string", float: "number", int: "integer", bool: "boolean", dict: "object", list: "array"}
_FLOORS = {"string": "minLength", "array": "minItems", "object": "minProperties"}
_CEILINGS = {"string": "maxLength", "array": "maxItems", "object": "maxProperties"}

Plain = dict[str, Any]  # A schema without references or combinators.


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
        self._spend(_weight(schema))
        parts = [self._choices(branch, root, depth + 1) for branch in _list(schema, "allOf")]
        if isinstance(reference := schema.get("$ref"), str):
            if (target := resolve_pointer(root, reference)) is None:
                raise _Undecided
            parts.append(self._choices(target, root, depth + 1))
        for branches in filter(None, (_list(schema, "anyOf"), _list(schema, "oneOf"))):
            parts.append([one for branch in branches for one in self._choices(branch, root, depth + 1)])
        choices = [schema]
        for part in parts:
            self._spend(len(part) * sum(map(_weight, choices)) + len(choices) * sum(map(_weight, part)))
            choices = [_both(outer, inner) for outer in choices for inner in part]
        return choices

    def _refusals(self, before: list[Plain], after: list[Plain], depth: int) -> Iterator[Breakage]:
        lost_types: list[str] = []
        lost_values: list[str] = []
        for old in before:
            self._spend(sum(map(_weight, after)))
            if (values := _values(old)) is not None:
                offers = [(_types(new), _values(new)) for new in after]
                self._spend(len(values) * len(offers))
                lost_values += [text for text, kind in values.items() if not _offered(text, kind, offers)]
                continue
            for kind in _types(old):
                takers = [new for new in after if _takes(_types(new), kind)]
                if not takers:
                    lost_types.append(kind)
                elif unlisted := [new for new in takers if _values(new) is None]:
                    yield from min((list(self._within(kind, old, new, depth)) for new in unlisted), key=len)
                else:
                    listed = [text for new in takers for text in _values(new) or ()]
                    if not {"boolean": {"true", "false"}, "null": {"null"}}.get(kind, {""}) <= set(listed):
                        yield Breakage(BreakKind.ENUM_NARROWED, "", f"now takes only {_some(listed)}")
        if lost_types:
            yield Breakage(BreakKind.TYPE_NARROWED, "", f"was {_kinds(before)}, is now {_kinds(after)}")
        if lost_values:
            yield Breakage(BreakKind.ENUM_NARROWED, "", f"no longer takes {_some(lost_values)}")

    def _within(self, kind: str, old: Plain, new: Plain, depth: int) -> Iterator[Breakage]:
        self._spend(_weight(old) + _weight(new))
        for change in _tightened(kind, old, new):
            yield Breakage(BreakKind.CONSTRAINT_TIGHTENED, "", change)
        if kind == "array" and "items" in new:
            yield from self._below("[]", old.get("items", _ANYTHING), new["items"], depth)
        if kind != "object":
            return
        had, has = _properties(old), _properties(new)
        for name in sorted(had):
            if name in has:
                yield from self._below(_step(name), had[name], has[name], depth)
            else:
                yield Breakage(BreakKind.PARAMETER_REMOVED, _step(name), "the parameter is gone")
        for name in sorted(_required(new) - _required(old)):
            change = "is now required" if name in had else "is new and required"
            yield Breakage(BreakKind.NEWLY_REQUIRED, _step(name), change)
        # Keys beyond those named were on offer only if the schema said so, or was a free-form parameter.
        extra = old.get("additionalProperties", depth > 0 and not had)
        if extra is not False and "additionalProperties" in new:
            yield from self._below(".*", extra, new["additionalProperties"], depth)

    def _below(self, step: str, old: Any, new: Any, depth: int) -> Iterator[Breakage]:
        for breakage in self.compare(old, new, depth + 1):
            yield breakage._replace(parameter=shorten(step + breakage.parameter, 400))


def _both(outer: Plain, inner: Plain) -> Plain:
    """Parameters and requirements add up, and types intersect. For other keywords the outer one wins."""
    merged = inner | outer
    mine, theirs = _properties(outer), _properties(inner)
    if mine and theirs:
        shared = {name: {"allOf": [mine[name], theirs[name]]} for name in mine.keys() & theirs.keys()}
        merged["properties"] = theirs | mine | shared
    if "required" in outer and "required" in inner:
        merged["required"] = list(_required(outer) | _required(inner))
    if "type" in outer and "type" in inner:
        merged["type"] = [
            kind for kind in _TYPES if _takes(_types(outer), kind) and _takes(_types(inner), kind)
        ]
    return merged


def _tightened(kind: str, old: Plain, new: Plain) -> Iterator[str]:
    if kind in ("number", "integer"):
        bounds = [(1, "minimum", "exclusiveMinimum"), (-1, "maximum", "exclusiveMaximum")]
    else:
        bounds = [(1, _FLOORS[kind], ""), (-1, _CEILINGS[kind], "")] if kind in _FLOORS else []
    for sign, inclusive, exclusive in bounds:
        before, after = (_bound(schema, kind, sign, inclusive, exclusive) for schema in (old, new))
        if after > before:
            keyword = exclusive if exclusive and exclusive in new else inclusive
            yield _tightening(keyword, old, new)
    # A library that starts to spell out a format as a pattern refuses nothing new.
    same_format = "format" in old and show(old["format"]) == show(new.get("format"))
    if (
        kind == "string"
        and not same_format
        and isinstance(new.get("pattern"), str)
        and new["pattern"] != old.get("pattern")
    ):
        yield _tightening("pattern", old, new)


def _tightening(keyword: str, old: Plain, new: Plain) -> str:
    return f"{keyword} is now {show(new[keyword], 60)}" + (
        f" (was {show(old[keyword], 60)})" if keyword in old else ""
    )


def _bound(schema: Plain, kind: str, sign: int, inclusive: str, exclusive: str) -> tuple[float, bool]:
    """Larger is stricter: the limit with its sign, and whether the limit itself is refused."""
    bounds: list[tuple[float, bool]] = [(0 if kind in _FLOORS and sign > 0 else -_SAFE_INTEGER, False)]
    if _is_number(limit := schema.get(inclusive)):
        bounds.append((sign * limit, False))
    if exclusive and _is_number(limit := schema.get(exclusive)):
        bounds.append((sign * limit + 1, False) if kind == "integer" else (sign * limit, True))
    return max(bounds)


def _is_number(value: object) -> TypeGuard[float]:
    return type(value) in (int, float)


def _types(schema: Plain) -> list[str]:
    declared = schema.get("type")
    if declared == []:
        return []
    kinds = [kind for kind in _TYPES if kind == declared or (isinstance(declared, list) and kind in declared)]
    if kinds and schema.get("nullable") is True:
        return [*kinds, "null"]
    # A schema that lists properties and omits its type never offered anything but an object.
    return kinds or (["object"] if "properties" in schema else list(_TYPES))


def _takes(kinds: list[str], kind: str) -> bool:
    return kind in kinds or (kind == "integer" and "number" in kinds)


def _values(schema: Plain) -> dict[str, str] | None:
    """The listed values as JSON text, each with its type. None if any value of the type will do."""
    listed = [schema["const"]] if "const" in schema else schema.get("enum")
    if not isinstance(listed, list):
        return None
    kinds = _types(schema)
    typed = ((stringify(value, sort_keys=True), _type_of(value)) for value in listed)
    return {text: kind for text, kind in typed if _takes(kinds, kind)}


def _type_of(value: object) -> str:
    return "integer" if isinstance(value, float) and value.is_integer() else _TYPE_OF.get(type(value), "null")


def _offered(text: str, kind: str, offers: list[tuple[list[str], dict[str, str] | None]]) -> bool:
    return any(_takes(kinds, kind) if values is None else text in values for kinds, values in offers)


def _kinds(choices: list[Plain]) -> str:
    kinds = [kind for kind in _TYPES if any(kind in _types(choice) for choice in choices)]
    return "any value" if len(kinds) == len(_TYPES) else " or ".join(kinds) or "not accepted"


def _some(values: list[str]) -> str:
    return first_few([shorten(text, 40) for text in dict.fromkeys(values)]) or "values from an empty list"


def _weight(schema: Plain) -> int:
    """Roughly the work of reading it once. Text is cheap, but a reference can repeat any amount of it."""
    size = len(schema) + sum(len(value) for value in schema.values() if isinstance(value, list | dict))
    listed = [schema.get("const"), schema.get("$ref"), *_list(schema, "enum")]
    return 1 + size // 4 + sum(len(stringify(value)) for value in listed if value) // 200


def _list(schema: Plain, keyword: str) -> list[Any]:
    value = schema.get(keyword)
    return value if isinstance(value, list) else []


def _properties(schema: Plain) -> dict[str, Any]:
    value = schema.get("properties")
    return value if isinstance(value, dict) else {}


def _required(schema: Plain) -> set[str]:
    return {name for name in _list(schema, "required") if isinstance(name, str)}


def _step(name: str) -> str:
    return f".{shorten(name, 80)}"
