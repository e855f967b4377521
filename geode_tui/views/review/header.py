"""The two lines above every tab: the run in brief, and the tabs' names."""

from collections.abc import Sequence
from typing import Literal

from engine.base.text import count, shorten
from engine.records.runs import ACTIVE, Status
from engine.records.verdicts import Verdict
from engine.runtime.best_of import Attempts
from engine.runtime.run_detail import RunDetail
from geode_tui.views import labels
from geode_tui.views.review.files import spread
from geode_tui.views.rows import Row, Span

Tab = Literal["summary", "diff", "evidence", "timeline"]
TABS: tuple[Tab, ...] = ("summary", "diff", "evidence", "timeline")


def headline_facts(detail: RunDetail, attempts: Attempts | None, comments: int) -> list[Span]:
    run, facts = detail.run, list[Span]()
    if attempts:
        place = [each.id for each in attempts.runs].index(run.id) + 1
        facts.append((f"attempt {place} of {len(attempts.runs)}", "accent"))
    if run.status is not Status.HELD:
        facts.append(labels.run_status(run))
    if conflicts := sum(bool(change.conflict) for change in run.changes):
        facts.append((count(conflicts, "conflict"), "strong bad"))
    if run.verdict and run.status not in (*ACTIVE, Status.WAITING):
        facts.append(_verdict(run.verdict))
    if run.status is Status.HELD and detail.doubtful_claims:
        facts.append((f"{count(len(detail.doubtful_claims), 'claim')} to check", "warn"))
    if run.status is Status.HELD and run.cautions:
        facts.append((count(len(run.cautions), "caution"), "warn"))
    if comments:
        facts.append((f"✎ {comments} to send back", "accent"))
    return [span for fact in facts for span in ((" · ", "dim"), fact)][1:]


def headline(request: str, facts: Sequence[Span], width: int) -> Row:
    return spread([(shorten(request, 200), "strong")], [("  ", ""), *facts], width)


def _verdict(verdict: Verdict) -> Span:
    if verdict.not_done:
        return "■ not done", "warn"
    words, role = labels.verdict(verdict)
    weight = (verdict.probabilities or {}).get(verdict.outcome)
    return words if weight is None else f"{words} {weight:.2f}", role


def tab_row(current: Tab, size: Sequence[Span], notes: Sequence[Span], width: int) -> Row:
    """A tab's name has the role `tab-N`, where N is its place in `TABS`."""
    spans: list[Span] = []
    for number, tab in enumerate(TABS):
        look = "title underlined" if tab == current else ""
        parts = [(f"{number + 1} ", "dim"), (tab.capitalize(), look)]
        if tab == "diff":
            parts += size
        spans += [*((text, f"{roles} tab-{number}") for text, roles in parts), ("  ", "")]
    return spread(spans, notes, width)
