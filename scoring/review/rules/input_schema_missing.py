from collections.abc import Iterator

from scoring.review import evidence
from scoring.review.effects import Harness, rejects_list
from scoring.review.examples import inputs, listing
from scoring.review.rule import ReviewRule
from scoring.review.subject import Hit, Subject
from scoring.review.values import (
    show,
    state,
)


def find(subject: Subject) -> Iterator[Hit]:
    for tool in subject.entries:
        if not tool.is_object:
            yield tool.hit("", f"the entry is {show(tool.entry)}, so it has no inputSchema")
        elif not tool.has_schema:
            yield tool.hit("inputSchema", state(tool.fields, "inputSchema"))


RULE = ReviewRule(
    id="input-schema-missing",
    title="Input schema is missing",
    category="schemas",
    checks="`inputSchema` is absent or is not an object, or the entry itself is not an object.",
    why="Every tool needs a schema, even one that takes no arguments.",
    fix='Give the tool an inputSchema. With no arguments, that is {"type": "object", "properties": {}}.',
    effects=(
        rejects_list(Harness.CLAUDE_CODE, evidence.TYPESCRIPT_SDK),
        rejects_list(Harness.CODEX, evidence.RUST_SDK),
    ),
    bad=listing(inputSchema=None),
    good=listing(inputSchema=inputs()),
    find=find,
)
