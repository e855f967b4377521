"""The attempts at one task, side by side. A rank is only an order, so no score is shown."""

from engine.base.text import count, listed, shorten
from engine.records.runs import Run, Status
from engine.runtime.best_of import Attempts
from geode_tui.views import labels
from geode_tui.views.rows import Row, Span, heading, row

_INDENT = 5


def attempt_rows(attempts: Attempts, shown: str = "", *, with_answers: bool = True) -> list[Row]:
    """A few rows for each attempt, best first. `shown` is the id of the one that is open."""
    if attempts.entry.best_of is None:
        return []
    rows = heading(best_of_label(attempts), (f"{labels.dollars(attempts.usage)} in all", "dim"))
    if note := ranking_note(attempts):
        rows.append(row((note, "dim")))
    for run in attempts.runs:
        rows += rows_of_one_attempt(
            attempts, run, is_shown=run.id == shown, with_answer=with_answers
        )
    return rows


def best_of_label(attempts: Attempts) -> str:
    return f"Best of {len(attempts.runs)}"


def ranking_note(attempts: Attempts) -> str:
    if attempts.entry.status is not Status.HELD:
        return ""
    if not attempts.passed:
        return "No attempt passed."
    return "Not ranked yet." if attempts.awaits_ranking else attempts.passed[0].rank_note


def rows_of_one_attempt(
    attempts: Attempts, run: Run, *, is_shown: bool = False, with_answer: bool = True
) -> list[Row]:
    ranked = [each.id for each in attempts.passed if each.rank]
    place = f"{ranked.index(run.id) + 1}." if run.id in ranked else ""
    title = row(
        ("▸ " if is_shown else "  ", "accent"),
        f"{place:<3}",
        (run.id, "strong" if is_shown else ""),
        "  ",
        labels.verdict(run.verdict) if run.status is Status.HELD and run.verdict else _state(run),
        (
            f"  {labels.model(run.model)} · {labels.dollars(run.agent_usage + run.judge_usage)}",
            "dim",
        ),
        indent=_INDENT,
    )
    lead = " " * _INDENT
    answer = run.text or run.pending_text
    rows = [title]
    if with_answer or not answer:
        rows.append(row(lead, shorten(answer or run.cause, 200), clip=True))
    if run.changes:
        rows.append(row(lead, *_changes(run), clip=True))
    rows += [row(lead, (caution.text, "warn"), indent=_INDENT) for caution in run.cautions]
    return [each for each in rows if each.text.strip()]


def _state(run: Run) -> Span:
    if run.status is Status.DELIVERED:
        return "✓ taken", "good"
    return labels.status(run.status)


def _changes(run: Run) -> list[str | Span]:
    return [
        (f"{count(len(run.changes), 'file')} ", "dim"),
        (f"+{sum(change.lines_added for change in run.changes)} ", "added"),
        (f"−{sum(change.lines_removed for change in run.changes)}", "removed"),
        (f"  {listed([change.path for change in run.changes], 3)}", "dim"),
    ]
