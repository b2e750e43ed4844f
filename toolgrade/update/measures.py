"""Boils an assessment down to what the database keeps."""

from collections import Counter

from crawler.snapshot import Snapshot
from toolgrade.assess import assess
from toolgrade.store.records import Measures


def measure(snapshot: Snapshot) -> Measures:
    assessment = assess(snapshot)
    report, review = assessment.report, assessment.review
    if report.scores is None:
        raise ValueError("a snapshot without tools has no score")
    rules = Counter(finding.rule_id for finding in report.findings)
    rules.update(finding.rule for finding in review.findings)
    counts = {one.value: review.directory_counts(one) for one in review.directories}
    counts |= {one.value: review.harness_counts(one) for one in review.harnesses}
    return Measures(
        score=report.scores.composite,
        grade=report.scores.grade,
        tokens=report.tokens,
        tool_count=report.tool_count,
        categories=dict(report.scores.categories),
        findings=sum(finding.counts for finding in report.findings),
        rules=dict(sorted(rules.items())),
        errors={name: found.error for name, found in counts.items() if found is not None},
        warnings={name: found.warning for name, found in counts.items() if found is not None},
        complete=review.complete,
    )
