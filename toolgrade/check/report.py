"""A check as a report, for the terminal and for Markdown."""

import json
from typing import Any

from toolgrade.check import wording
from toolgrade.check.document import Document
from toolgrade.check.verdict import Status
from toolgrade.linting.page import Page, Span, Style, Text, code, counted, faint, grade_style, strong

_MOST_FINDINGS = 10
_STYLES = {
    Status.PASS: Style.GOOD,
    Status.WARN: Style.WARNING,
    Status.FAIL: Style.BAD,
    Status.MANUAL: Style.NOTE,
}


def write_report(page: Page, document: Document, *, brief: bool = False) -> str:
    """`brief` leaves out what needs no attention: passes, what does not apply, and the starter file."""
    page.title([strong("Check of "), code(document["url"])])
    result = document.get("result")
    if result is None:
        page.paragraph(
            document.get("error") or "The check is still running. Load this again in a few seconds."
        )
        return page.finish()
    probe = result["probe"]
    page.paragraph(strong(wording.HEADLINES[probe["outcome"]]), *filter(None, [probe["error"]]))
    page.table(("Result", ""), _overview(result))
    page.table(("Probe", ""), [("Checked", result["checked_at"]), *wording.facts(probe)])
    for directory in result["readiness"]:
        page.heading(directory["name"])
        _write_items(page, directory["items"], brief)
    page.heading("Quality")
    _write_quality(page, result, brief)
    if result["server"]:
        page.paragraph(["This URL is listed as ", code(result["server"]), "."])
    elif not brief:
        page.heading("A starter server.json")
        page.paragraph(
            "If the server is in no registry yet, correct the name and description, and publish this."
        )
        page.sample(json.dumps(result["server_json"], indent=2, ensure_ascii=False), "json")
    page.heading("Reading the marks")
    page.table(("Mark", "Meaning"), [(_mark(status), meaning) for status, meaning in wording.LEGEND.items()])
    page.paragraph(wording.PATTERN_MATCH, document["disclaimer"])
    return page.finish()


def _overview(result: dict[str, Any]) -> list[list[Text]]:
    quality = result["quality"]
    score: Text = "not scored"
    if quality["score"] is not None:
        figure = Span(f"{quality['score']}/100, grade {quality['grade']}", grade_style(quality["score"]))
        score = [figure, f" ({quality['label']})"]
    rows: list[list[Text]] = [["Score", score]]
    for directory in result["readiness"]:
        summary = directory["summary"]
        standing = Span(wording.standing(summary), Style.BAD if summary["blockers"] else Style.PLAIN)
        rows.append([directory["name"], [standing, f"; {wording.tally(summary)}"]])
    return rows


def _write_items(page: Page, items: list[dict[str, str]], brief: bool) -> None:
    settled = [item for item in items if item["status"] in (Status.PASS, Status.NA)]
    for item in sorted(items, key=lambda item: wording.ORDER.index(item["status"])):
        if brief and item["status"] not in (Status.FAIL, Status.WARN):
            continue
        heuristic = " (pattern match)" if item["kind"] == "heuristic" else ""
        head: Text = [_mark(item["status"]), " ", item["title"], faint(heuristic), " ", code(item["id"])]
        page.entry(head, [item["detail"], Span(item["source"], Style.LINK)])
    if brief:
        rest = [item for item in items if item["status"] in (Status.UNKNOWN, Status.MANUAL)] + settled
        rows: list[list[Text]] = [[_mark(item["status"]), item["title"], faint(item["id"])] for item in rest]
        page.table(("Mark", "Item", "Id"), rows)


def _write_quality(page: Page, result: dict[str, Any], brief: bool) -> None:
    quality = result["quality"]
    if quality["score"] is None:
        page.paragraph(f"Not scored. {wording.why_unscored(result['probe'])}")
    else:
        size = (
            f"{counted(quality['tool_count'], 'tool')}, about {counted(quality['token_estimate'], 'token')}."
        )
        page.paragraph(size, ", ".join(f"{name} {score}" for name, score in quality["components"].items()))
        _write_findings(page, quality["report"])
    marks = [mark for mark in quality["checks"] if not (brief and mark["status"] == Status.NA)]
    if marks:
        rows = [[_mark(mark["status"]), code(mark["id"]), mark["detail"]] for mark in marks]
        page.table(("Mark", "Beside the score", "Detail"), rows)


def _write_findings(page: Page, report: dict[str, Any]) -> None:
    findings = report["findings"]
    for finding in findings[:_MOST_FINDINGS]:
        tool: list[str | Span] = [" in ", code(finding["toolName"])] if finding.get("toolName") else []
        page.entry([finding["severity"], " ", code(finding["ruleId"]), *tool], [finding["message"]])
    if more := len(findings[_MOST_FINDINGS:]) + report["findingsOmitted"]:
        page.paragraph(
            [f"And {more:,} more. ", code("toolgrade lint URL"), " gives them all, with a fix plan."]
        )


def _mark(status: str) -> Span:
    return Span(Status(status).shown, _STYLES.get(Status(status), Style.FAINT))
