"""A run in the review queue: what was asked, and the one thing to know before opening it."""

from pathlib import Path

from engine.base.text import shorten
from engine.records.runs import Run, RunSummary, Status
from geode_tui.views import labels
from geode_tui.views.review.files import line_counts, size_of, spread
from geode_tui.views.rows import Row, Span

ROOMY = 60
"""A row of this width has room for its time and for a second fact."""

_NOT_DONE = {"blocked": "not done", "needs_input": "asks you"}


def queue_row(listed: RunSummary, run: Run | None, here: Path, width: int, *, ticked: bool) -> Row:
    """`run` is the run as approving would apply it. It is None until that has been worked out."""
    sign, role = labels.STATUSES[listed.status]
    alert = _alert(listed, run)
    if alert and listed.status is Status.HELD:
        role = alert[1]
    elif listed.status is Status.HELD:
        role = "good" if run else "dim"
    facts = [(f" {alert[0]}", alert[1])] if alert else []
    if listed.best_of and listed.status is Status.HELD:
        facts.insert(0, (" attempts", "accent"))
    if run and run.changes and width >= ROOMY:
        facts += [("  ", ""), *((text, look or "dim") for text, look in size_of(run.changes))]
    elif run and not facts:
        facts += line_counts(run.changes)
    if width >= ROOMY:
        facts.append((f"  {labels.moment(listed.created_at)}", "dim"))
    folder = Path(listed.workspace)
    left = [
        ("[x] ", "strong accent") if ticked else (f"{sign} ", role),
        (listed.agent and f"[{listed.agent}] ", "accent"),
        ("" if folder == here else f"{shorten(folder.name, 16)}/ ", "warn"),
        (shorten(listed.request, 200), "strong" if listed.unread else ""),
    ]
    return spread(left, facts, width)


def _alert(listed: RunSummary, run: Run | None) -> Span | None:
    if listed.status is Status.WAITING:
        return "permission", "warn"
    if listed.status is not Status.HELD:
        return listed.status, labels.STATUSES[listed.status][1]
    if run and any(change.conflict for change in run.changes):
        return "conflict", "bad"
    if listed.not_done:
        return _NOT_DONE[listed.not_done], "warn"
    if listed.outcome and listed.outcome != "supported":
        return labels.OUTCOMES[listed.outcome][1:]
    if run and (run.cautions or (run.verdict and any(c.is_doubtful for c in run.verdict.claims))):
        return "check", "warn"
    return None
