"""All that a reviewer needs to decide a run, in the order in which they need it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.text import count, shorten, without_line_numbers
from engine.records.events import Noted, Reviewed
from engine.records.observations import Observation
from engine.records.permissions import PermissionRule
from engine.records.runs import FileChange, Run, Status
from engine.records.verdicts import NOT_DONE_LABELS
from geode_tui.views import labels
from geode_tui.views.claims import doubt_rows
from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.rows import (
    BLANK,
    Detail,
    Highlight,
    Row,
    Span,
    by_line,
    heading,
    highlighted,
    paragraphs,
    row,
)
from geode_tui.views.timeline import observation_detail, observation_title
from geode_tui.views.verdicts import by_attempt, latest_by_judge, verdict_line, verdict_rows

if TYPE_CHECKING:
    from engine.runtime.run_detail import RunDetail

REQUEST_LINES = 4
MOST_OBSERVATIONS = 200
PREVIEW_LINES = 3
MOST_DOUBTS = 8

BRIEF_LINES = 37
"""With the commands that `review show` suggests after it, that makes 40."""
SHORTEST_PART_LINES = 6
LONG_PART_LINES = 60
"""For the answer and for each diff, in any other run."""
MOST_BRIEF_CHANGES = 12


def rule_row(rule: PermissionRule) -> Row:
    answer = ("always", "good") if rule.allowed else ("never ", "bad")
    place = (f"  in {labels.folder(rule.workspace)}", "dim")
    return row((f"{rule.id:<4}", "dim"), answer, f" {rule.kind}: {rule.subject}", place, indent=4)


def overview_rows(
    run_detail: RunDetail,
    here: Path,
    width: int,
    *,
    abridge: bool = True,
) -> list[Row]:
    """A claim's text has the role `claim-N`, where N is its place in `run_detail.claims`."""
    run = run_detail.run
    attempts, bar_room = by_attempt(run_detail.verdicts), min(width, 60)
    rows = _lead(run_detail, here, abridge)
    rows += answer_rows(run_detail, width)
    if attempts:
        which = [(f"on answer {len(attempts)}", "dim")] if len(attempts) > 1 else []
        rows += [*heading("Verdict", *which), *verdict_rows(attempts[-1], bar_room)]
    rows += _changes(run_detail)
    rows += _evidence(run_detail.observations, run.id, abridge)
    for number, verdicts in reversed(list(enumerate(attempts[:-1], 1))):
        rows += heading("Earlier verdict", (f"on answer {number}", "dim"))
        rows += verdict_rows(verdicts, bar_room)
    rows += rule_file_rows(run_detail)
    costs = costs_of(run)
    return [*rows, BLANK, row((f"{run.model} · {costs} · {labels.folder(run.workspace)}", "dim"))]


def costs_of(run: Run) -> str:
    judge = f"judge {labels.dollars(run.judge_usage)}"
    return judge if run.agent else f"agent {labels.dollars(run.agent_usage)} · {judge}"


def brief_rows(run_detail: RunDetail, here: Path, width: int) -> list[Row]:
    """The overview, cut so that a clean run with one change fits a screen. Each cut is marked."""
    run = run_detail.run
    rows = _lead(run_detail, here, abridge=True)
    verdicts = [
        each for verdict in latest_by_judge(run_detail.verdicts) for each in verdict_line(verdict)
    ]
    middle = [*([BLANK, *verdicts] if verdicts else []), *_changes_heading(run)]
    end = [*_byproducts(run), *_commit(run), *_calls_in_brief(run_detail.observations)]
    answer = answer_rows(run_detail, width)
    diffs = [
        [change_title(change), *_diff(change.diff, claim_marks(run_detail, change.path))]
        for change in run.changes[:MOST_BRIEF_CHANGES]
    ]
    answer_room = diff_room = LONG_PART_LINES
    if len(diffs) == 1 and not (run.cautions or run_detail.doubtful_claims):
        room = BRIEF_LINES - _height([*rows, *middle, *end], width)
        answer_room = max(room - min(_height(diffs[0], width), room // 2), SHORTEST_PART_LINES)
        diff_room = max(room - min(_height(answer, width), answer_room), SHORTEST_PART_LINES)
    rows += [*_first(answer, answer_room, width), *middle]
    for diff in diffs:
        rows += _first(diff, diff_room, width)
    rows += [change_title(change) for change in run.changes[MOST_BRIEF_CHANGES:]]
    return [*rows, *end]


def _height(rows: Sequence[Row], width: int) -> int:
    """About how many lines they take once they are wrapped."""
    return sum(
        1 if each.clip else 1 + len(each.text) // max(width - each.indent, 1) for each in rows
    )


def _first(rows: list[Row], lines: int, width: int) -> list[Row]:
    if _height(rows, width) <= lines:
        return rows
    heights = accumulate(_height([each], width) for each in rows)
    kept = [each for each, height in zip(rows, heights, strict=True) if height < lines - 1]
    # The row that did not fit shows its start, in case it is the whole answer in one line.
    clipped = replace(rows[len(kept)], clip=True)
    more = count(len(rows) - len(kept), "line")
    return [*kept, clipped, row((f"… {more} cut; --full shows all", "warn"))]


def _calls_in_brief(observations: Sequence[Observation]) -> list[Row]:
    if not observations:
        return [BLANK, row(("Tools    ", "title"), ("none was used", "warn"))]
    tally = Counter(seen.tool for seen in observations)
    calls = ", ".join(f"{tool} ×{times}" if times > 1 else tool for tool, times in tally.items())
    return [BLANK, row(("Tools    ", "title"), calls, clip=True)]


def _lead(run_detail: RunDetail, here: Path, abridge: bool) -> list[Row]:
    """Why the run waits, and what is wrong with it, before anything else."""
    run = run_detail.run
    rows = state_rows(run, here)
    for change in [change for change in run.changes if change.conflict][:MOST_BRIEF_CHANGES]:
        rows += paragraphs(f"{change.path}: {change.conflict}.", lead=("Conflict ", "strong bad"))
    for caution in run.cautions:
        rows += paragraphs(caution.text, lead=("Caution  ", "strong warn"))
    doubts = doubt_rows(run_detail, MOST_DOUBTS if abridge else None)
    rows += [BLANK, *doubts, BLANK] if doubts else []
    rows += request_rows(run_detail.messages, abridge)
    return [*rows, *_changes_in_brief(run), *glance_rows(run_detail)]


def state_rows(run: Run, here: Path) -> list[Row]:
    """Where the run stands and why, and whose it is if that is not plain."""
    rows = _status(run)
    if run.agent:
        text = f"{run.agent}, known from its transcript. Deciding it changes no file."
        rows += paragraphs(text, lead=("Agent    ", "title"))
    if run.workspace != str(here):
        rows += paragraphs(labels.folder(run.workspace), "warn", lead=("Folder   ", "strong warn"))
    return rows


def _status(run: Run) -> list[Row]:
    text, role = labels.run_status(run)
    cause = re.sub(
        r"\n(?:[ \t]*+\n){2,}",
        lambda gap: f"\n[{len(gap[0].splitlines()) - 1} blank lines]\n",
        run.cause,
    )
    if run.status is Status.DELIVERED:
        cause = "You approved it." if run.approved_at else "The judge passed it."
        if run.override:
            cause = "You approved it against the verdict."
    if run.status is Status.HELD and run.verdict and run.verdict.purpose == "recheck":
        cause += f"\nJudged again since: {labels.outcome(run.verdict.outcome)[0]}."
    if run.not_done:
        cause, role = f"{NOT_DONE_LABELS[run.not_done]}. {cause}", "warn"
    marking = f" Marked {run.mark}." if run.mark else ""
    return paragraphs(cause + marking, lead=(f"{text.upper()}  ", f"strong {role}"))


def request_rows(messages: Sequence[str], abridge: bool) -> list[Row]:
    rows = []
    for number, message in enumerate(messages):
        whole = paragraphs(message, lead=("Then     " if number else "Request  ", "title"))
        if abridge and (len(whole) > REQUEST_LINES or len(message) > 300):
            opens = Detail("Request", partial(paragraphs, message))
            more = (f" ({count(len(message), 'character')}; whole in the timeline)", "dim")
            whole = [row(whole[0].spans[0], shorten(message, 200), more, indent=9, opens=opens)]
        rows += whole
    return rows


def rule_file_rows(run_detail: RunDetail) -> list[Row]:
    files = dict.fromkeys(
        file for item in run_detail.timeline for file in labels.rule_files(item.event)
    )
    if not files:
        return []
    return [*heading("Rules", ("given to agent and judge", "dim")), row(", ".join(files), indent=2)]


def _changes_in_brief(run: Run) -> list[Row]:
    rows = []
    if changes := [change for change in run.changes if not change.left_out]:
        spans = [
            span for change in changes[:20] for span in (*change_title(change).spans, (", ", "dim"))
        ]
        tally = Counter(change.action for change in changes)
        totals = ", ".join(f"{number} {action}" for action, number in sorted(tally.items()))
        kinds = f" ({totals})" if len(tally) > 1 else ""
        lead = (f"{count(len(changes), 'file')}{kinds}: " if len(changes) > 2 else "", "strong")
        rows.append(row(("Changes  ", "title"), lead, *spans[:-1], clip=True))
    return rows


def glance_rows(run_detail: RunDetail) -> list[Row]:
    """What must not be missed by someone who reads only the first screen."""
    rows = []
    for review in (i.event for i in run_detail.timeline if isinstance(i.event, Reviewed)):
        if review.left_out:
            rows.append(row(("Left out ", "strong warn"), ", ".join(review.left_out), indent=9))
        if review.edited_text is not None:
            rows.append(
                row(("Edited   ", "strong warn"), "The verdict is on the agent's own text.")
            )
    if sent_back := run_detail.sent_back:
        times = {1: "Once", 2: "Twice"}.get(len(sent_back), f"{len(sent_back)} times")
        last = sent_back[-1]
        cause = last.reason or labels.outcome(last.outcome)[0]
        rows.append(
            row(("Repaired ", "strong warn"), f"{times}. Before: {shorten(cause, 140)}", indent=9)
        )
    if notes := [i.event.text for i in run_detail.timeline if isinstance(i.event, Noted)]:
        rows += paragraphs(notes[-1], lead=("Note     ", "strong warn"))
    own = [seen for seen in run_detail.observations if seen.run_id == run_detail.run.id]
    for title, note, calls in (
        ("Failed   ", "", run_detail.open_failures),
        ("Done     ", "outside the draft: ", [seen for seen in own if seen.source == "effect"]),
    ):
        if calls:
            named = ", ".join(labels.observed_call(seen) for seen in calls[:5])
            rows.append(row((title, "strong warn"), (note, "warn"), named, clip=True))
    return rows


def answer_rows(run_detail: RunDetail, width: int) -> list[Row]:
    if not run_detail.answer:
        return []
    tally: Counter[str] = Counter(claim.mark for claim in run_detail.claims)
    notes: list[Span] = [
        (f"{sign} {tally[mark]} {words}  ", role)
        for mark, (sign, words, role) in labels.MARKS.items()
        if tally[mark]
    ]
    if verdict := run_detail.run.verdict:
        notes.append((verdict.details_note, "dim"))
    title = (
        "Answer" if run_detail.run.delivered_at or run_detail.run.agent else "Answer, not delivered"
    )
    return [
        *heading(title, *notes),
        *MarkdownRenderer(width=width).whole(run_detail.answer, claim_marks(run_detail, None)),
    ]


def claim_marks(run_detail: RunDetail, file: str | None) -> list[Highlight]:
    return [
        (claim.statement.start, claim.statement.end, f"{claim.mark} claim-{number}")
        for number, claim in enumerate(run_detail.claims)
        if claim.statement.file == file
    ]


def _changes(run_detail: RunDetail) -> list[Row]:
    run = run_detail.run
    rows = _changes_heading(run)
    for change in run.changes:
        rows.append(change_title(change))
        if not change.left_out:
            rows += _diff(change.diff, claim_marks(run_detail, change.path))
    return [*rows, *_byproducts(run), *_commit(run)]


def _changes_heading(run: Run) -> list[Row]:
    if not run.changes:
        return []
    state = {Status.DELIVERED: "applied", Status.UNDONE: "undone"}.get(run.status, "not applied")
    if run.agent:
        state = "already made by its edit tools"
    return heading("Changes", (f"{count(len(run.changes), 'file')}, {state}", "dim"))


def _byproducts(run: Run) -> list[Row]:
    if not run.byproducts:
        return []
    names = shorten(", ".join(run.byproducts), 300)
    return [BLANK, row(("Ignored paths that commands wrote, left out: ", "dim"), names)]


def _commit(run: Run) -> list[Row]:
    commit = run.git_commit
    if commit is None:
        return []
    place = f"on the branch {commit.branch}" if commit.branch else "on the current branch"
    state = commit.id[:10] or ("made on approval" if run.status is Status.HELD else "not made")
    rows = heading("Commit", (f"{state}, {place}, without git's hooks", "dim"))
    rows += paragraphs(commit.message)
    if commit.paths:
        rows.append(row(("With your own uncommitted work in: ", "warn"), ", ".join(commit.paths)))
    return rows


def change_title(change: FileChange) -> Row:
    return row(
        ("LEFT OUT " if change.left_out else "", "strong warn"),
        ("CONFLICT " if change.conflict else "", "strong bad"),
        (f"{change.action} ", "dim part"),
        (f"{change.moved_from} → " if change.moved_from else "", "strong"),
        (change.path, "strong"),
        (f" +{change.lines_added}" if change.lines_added else "", "good"),
        (f" -{change.lines_removed}" if change.lines_removed else "", "bad"),
        (f"  {change.note}" if change.note else "", "warn"),
        indent=2,
    )


def _diff(diff: str, marks: Sequence[Highlight]) -> list[Row]:
    roles = {"+": "added", "-": "removed", "@": "dim", "\\": "dim"}
    return [
        row(*highlighted(line, own, roles.get(line[:1], "")), indent=1)
        for line, own in by_line(diff, marks)
        if diff
    ]


def _evidence(observations: Sequence[Observation], run_id: str, abridge: bool) -> list[Row]:
    if not observations:
        return heading("What the tools showed", ("nothing: no tool was used", "warn"))
    failures = sum(seen.failed for seen in observations)
    tally = (
        (count(len(observations), "call"), "dim"),
        (f", {failures} failed" * bool(failures), "bad"),
    )
    rows = heading("What the tools showed", *tally)
    ordered = sorted(observations, key=lambda seen: (not seen.failed, seen.run_id != run_id))
    for seen in ordered[: MOST_OBSERVATIONS if abridge else None]:
        opens = observation_detail(seen)
        earlier = ("" if seen.run_id == run_id else "  earlier in the thread", "dim")
        rows.append(row(*observation_title(seen), earlier, clip=True, opens=opens))
        rows += preview_rows(seen, opens)
    if abridge and (hidden := len(ordered) - MOST_OBSERVATIONS) > 0:
        rows.append(row((f"{hidden:,} more are in the timeline.", "dim")))
    return rows


def preview_rows(seen: Observation, opens: Detail, lines: int = PREVIEW_LINES) -> list[Row]:
    """The last lines of a command or a failure, where the outcome is. Otherwise the first lines."""
    if seen.source == "draft" and not seen.failed:
        return []
    from_end = seen.failed or labels.traits_of(seen).activity == "command"
    part = seen.output[-2000:] if from_end else seen.output[:2000]
    found = [line[:300] for line in without_line_numbers(part).split("\n") if line.strip()]
    more = len(found) > lines or len(part) < len(seen.output)
    shown = found[-lines:] if from_end else found[:lines]
    if more and shown:
        if from_end:
            shown[0] = f"… {shown[0]}"
        else:
            shown[-1] = f"{shown[-1]} …"
    return [row(("  │ ", "faint"), (line, "dim"), clip=True, opens=opens) for line in shown]
