from collections.abc import Iterator

from scoring.model import Surface
from scoring.report import Severity
from scoring.rules.base import Hit, Options, Rule
from scoring.rules.examples import tool


def check(surface: Surface, options: Options) -> Iterator[Hit]:
    for each in surface.tools:
        if not each.description:
            yield Hit(
                "The tool has no description.",
                "Add a sentence or two: what it does, what it gives back and when to use it.",
                each,
            )


RULE = Rule(
    id="descriptions/missing",
    severity=Severity.ERROR,
    weight=10,
    summary="A tool has no description.",
    action="Describe every tool",
    checks="Reports a tool whose `description` is absent, blank or not text.",
    why="The description is how a model decides whether a tool fits the request. Without one it has "
    "only the name to guess from.",
    fix="Write a sentence or two on what the tool does, what it gives back and when to use it. "
    "Most Python SDKs take it from the function's docstring.",
    bad=[tool("get_tides", None)],
    good=[tool("get_tides", "Report when the water is high and low today, in local time.")],
    check=check,
)
