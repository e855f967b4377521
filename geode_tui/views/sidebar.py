"""The threads, the judge and the verdict: as a slim column, and folded into two lines."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len, set_cell_size

from engine.base.text import shorten
from engine.records.runs import ACTIVE, RecentThread, Status
from engine.records.verdicts import LABELS, Verdict
from geode_tui.views import labels
from geode_tui.views.rows import BLANK, Row, Span, literal, row
from geode_tui.views.verdicts import bar, latest_by_judge

if TYPE_CHECKING:
    from engine.judging.route import Route

_WHAT_WAITS = {
    "changes": "Changes wait for you",
    "always": "Every answer waits for you",
    "failures": "Only doubts wait for you",
}


class JudgeState(NamedTuple):
    """Who judges now, what the other choice is called, and the review policy."""

    route: "Route"
    decision_model: str
    is_cascade: bool
    review: str


def thread_sign(thread: RecentThread) -> Span:
    if thread.status is Status.DELIVERED and thread.not_done:
        return ("■" if thread.not_done == "blocked" else "?"), "warn"
    sign, role = labels.STATUSES[thread.status]
    return sign, "dim" if thread.status is Status.DELIVERED else role


def thread_title(thread: RecentThread, here: Path) -> str:
    elsewhere = "" if thread.workspace == str(here) else f"{Path(thread.workspace).name}/ "
    return literal(shorten(elsewhere + thread.title, 200))


def thread_row(thread: RecentThread, here: Path, width: int) -> Row:
    sign, role = thread_sign(thread)
    mark: Span = (" ●" if thread.unread else "", "accent")
    if thread.status in ACTIVE:
        mark = (f" {labels.elapsed(thread.updated_at)}", "dim")
    title, room = thread_title(thread, here), max(width - 2 - len(mark[0]), 2)
    if cell_len(title) > room:
        title = set_cell_size(title, room - 1) + "…"
    look = "strong" if thread.unread else ""
    return row((f"{sign} ", role), (set_cell_size(title, room), look), mark, clip=True)


def thread_tally(threads: Sequence[RecentThread]) -> list[Span]:
    """How many are running, need a person, and are unread."""
    tally: Counter[Span] = Counter()
    for thread in threads:
        if thread.status in (*ACTIVE, Status.HELD, Status.WAITING):
            tally[labels.STATUSES["running" if thread.status in ACTIVE else thread.status]] += 1
        elif thread.unread:
            tally["●", "accent"] += 1
    return [(f" {sign}{number}", role) for (sign, role), number in sorted(tally.items())]


def judge_switch(judge: JudgeState) -> list[Span]:
    is_llm = judge.route.engine == "llm"
    choices = (("LLM", is_llm or judge.is_cascade), (judge.decision_model, not is_llm))
    return [
        (f" ● {name}", "strong accent") if is_on else (f" ○ {name}", "dim")
        for name, is_on in choices
    ]


def judge_rows(judge: JudgeState | None, key: str) -> list[Row]:
    if judge is None:
        return [row(("Judge", "title"))]
    route = judge.route
    name = labels.model(route.name) if route.engine == "llm" else route.description
    cascade = ", then the LLM if unsure" if judge.is_cascade and route.engine != "llm" else ""
    return [
        row(("Judge ", "title"), *judge_switch(judge), (f"  {key}", "dim"), clip=True),
        row((shorten(name, 56) + cascade, "dim")),
        row((route.obstacle, "warn") if route.obstacle else (_WHAT_WAITS[judge.review], "dim")),
    ]


def verdict_column(verdicts: Sequence[Verdict], width: int) -> list[Row]:
    latest = latest_by_judge(verdicts)[-2:]
    rows = [row(("Verdict", "title"))]
    for verdict in latest:
        rows += [] if verdict is latest[0] else [BLANK]
        for label in LABELS if verdict.probabilities else ():
            text, role = labels.outcome(label, 15)
            look = role if verdict.outcome == label else "dim"
            figure = bar((verdict.probabilities or {})[label], max(width - 20, 1), look)
            rows.append(row((text, look), *figure, clip=True))
        if verdict.is_undecided or not verdict.probabilities:
            rows.append(row(labels.verdict(verdict)))
        if verdict.route != "code":
            rows.append(row((_judged_by(verdict), "dim")))
    if finding := _latest_reflection(verdicts):
        rows.append(row(("So far  ", "dim"), labels.outcome(finding.outcome), clip=True))
    if verdicts and verdicts[-1].next_check:
        rows.append(
            row((f"Next check, for the agent: {shorten(verdicts[-1].next_check, 130)}", "dim"))
        )
    return rows if rows[1:] else [*rows, row(("None yet", "dim"))]


def verdict_line(verdicts: Sequence[Verdict]) -> Row:
    """The latest verdict's bars, side by side."""
    spans: list[Span] = []
    for verdict in latest_by_judge(verdicts)[-1:]:
        for label in LABELS if verdict.probabilities else ():
            text, role = labels.outcome(label)
            look = role if verdict.outcome == label else "dim"
            figure = bar((verdict.probabilities or {})[label], 3, look)
            spans += [(f"{'  ' if spans else ' '}{text} ", look), *figure]
        if not verdict.probabilities:
            spans += [(" ", ""), labels.verdict(verdict)]
    if not spans and (finding := _latest_reflection(verdicts)):
        spans = [(" so far ", "dim"), labels.outcome(finding.outcome)]
    return row(("Verdict", "title"), *(spans or [(" none yet", "dim")]), clip=True)


def _latest_reflection(verdicts: Sequence[Verdict]) -> Verdict | None:
    """What the judge makes of the work, until it has given a verdict on the answer."""
    return verdicts[-1] if verdicts and verdicts[-1].purpose == "reflection" else None


def _judged_by(verdict: Verdict) -> str:
    name = shorten(labels.model(verdict.judge), 40)
    if verdict.stated and verdict.admitted:
        return f"{name}'s own estimate"
    return f"{name} · {labels.duration(verdict.seconds)}"
