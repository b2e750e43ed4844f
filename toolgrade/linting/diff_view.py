"""The report of `diff`, for people."""

from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from scoring.diff import ChangeKind, Edit, SurfaceDiff, ToolChange, Totals
from scoring.printable import shorten
from scoring.wording import counted
from toolgrade.linting.page import Page, Span, Style, Text, code, faint, strong

_KIND_STYLES = {
    ChangeKind.ADDED: Style.GOOD,
    ChangeKind.REMOVED: Style.BAD,
    ChangeKind.CHANGED: Style.WARNING,
}
_LONGEST_TEXT = 400
_LEAD_IN = 60


def write_diff(page: Page, diff: SurfaceDiff, old_label: str, new_label: str) -> None:
    page.title([code(old_label), " → ", code(new_label)])
    before, after = diff.before, diff.after
    rows: list[list[Text]] = [
        ["score", _score(before), _score(after), _change(diff.score_change, Style.GOOD, Style.BAD)],
        [
            "tokens",
            f"{before.tokens:,}",
            f"{after.tokens:,}",
            _change(diff.token_change, Style.WARNING, Style.GOOD),
        ],
        [
            "tools",
            f"{before.tool_count:,}",
            f"{after.tool_count:,}",
            _change(after.tool_count - before.tool_count),
        ],
    ]
    page.table(["", "old", "new", "change"], rows, right=(1, 2, 3))
    if diff.changes:
        page.heading("Changes")
    for change in sorted(diff.changes, key=lambda each: not (each.breaking or each.newly_hidden)):
        kind = Span(f"{change.kind.upper():7}", _KIND_STYLES[change.kind])
        fields = faint(f"  {', '.join(change.fields)}" if change.fields else "")
        page.entry([kind, " ", code(shorten(change.name, 80)), fields], list(_details(change)))
    page.paragraph(_closing_line(diff))


def _details(change: ToolChange) -> Iterator[Text]:
    for breakage in change.breakages:
        parameter: list[str | Span] = [code(breakage.parameter), ": "] if breakage.parameter else []
        yield [Span("can break calls: ", Style.BAD), *parameter, breakage.change]
    for hidden in change.newly_hidden:
        yield [Span("newly hidden: ", Style.BAD), f"{hidden.field}: {hidden.detail}"]
    if change.new_link_hosts:
        yield [Span("new links: ", Style.WARNING), code(", ".join(change.new_link_hosts))]
    old, new = change.description_before or "", change.description_after or ""
    if change.kind is not ChangeKind.CHANGED:
        yield from [faint(shorten(" ".join((old or new).split()), 160))] if old or new else []
        return
    # A change at the end of a long description must not be cut off.
    start = max(0, sum(takewhile(bool, map(eq, old, new))) - _LEAD_IN)
    for label, text in (("was: ", old), ("now: ", new)):
        if text:
            yield [faint(label), "…" if start else "", shorten(text[start:], _LONGEST_TEXT)]
    yield from (_edit(edit) for edit in change.edits if edit.path != "/description" or not (old and new))
    if not change.compared_fully:
        yield faint("There is too much here to compare in full, so more may have changed.")


def _edit(edit: Edit) -> Text:
    path = faint(f"{shorten(edit.path, 160)} ")
    if edit.before is None:
        return [path, "added: ", code(edit.after or "")]
    if edit.after is None:
        return [path, "removed: ", code(edit.before)]
    return [path, code(edit.before), " → ", code(edit.after)]


def _score(totals: Totals) -> str:
    return "none" if totals.score is None else f"{totals.score} {totals.grade}"


def _change(amount: int | None, up: Style = Style.PLAIN, down: Style = Style.PLAIN) -> Text:
    if not amount:
        return faint("" if amount is None else "0")
    return Span(f"{amount:+,}".replace("-", "−"), up if amount > 0 else down)


def _closing_line(diff: SurfaceDiff) -> Text:
    if not diff.changes:
        return strong("No changes.")
    counts = ", ".join(f"{len(diff.of_kind(kind)):,} {kind}" for kind in ChangeKind)
    line: list[str | Span] = [strong(f"Tools: {counts}."), " "]
    if breaking := sum(change.breaking for change in diff.changes):
        line.append(Span(f"Calls to {counted(breaking, 'tool')} can break.", Style.BAD))
    else:
        line.append("Found nothing that breaks a call.")
    if hiding := sum(bool(change.newly_hidden) for change in diff.changes):
        line += [" ", Span(f"Newly hidden text in {counted(hiding, 'tool')}.", Style.BAD)]
    return line
