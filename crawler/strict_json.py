"""Parses untrusted JSON within the limits, the same way for every source."""

import json
import math
from typing import Any

from crawler.errors import Reason, ScanError
from crawler.limits import Limits


def parse_json(data: bytes | str, limits: Limits) -> Any:
    """Raises ValueError if `data` is not JSON, and ScanError if it is nested too deep.

    Lone surrogates are kept. NaN and infinities become null, as JavaScript would write them.
    """
    try:
        value = json.loads(data, parse_constant=lambda _: None, parse_float=_finite, parse_int=_integer)
    except RecursionError:
        raise _too_deep(limits) from None
    check_depth(value, limits)
    return value


def check_depth(value: object, limits: Limits) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.json_depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise _too_deep(limits)


def _too_deep(limits: Limits) -> ScanError:
    detail = f"The JSON is nested more than {limits.json_depth} deep (the limit json_depth)."
    return ScanError(Reason.TOO_LARGE, detail)


def _finite(text: str) -> float | None:
    number = float(text)
    return number if math.isfinite(number) else None


def _integer(text: str) -> int | float | None:
    # Python refuses integers of over 4,300 digits; no double holds one of over 309.
    return int(text) if len(text) < 300 else _finite(text)
