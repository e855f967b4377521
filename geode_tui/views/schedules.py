"""Schedules, as rows."""

from collections.abc import Sequence

from engine.base.text import shorten
from engine.records.runs import RunSummary
from engine.records.schedules import Handoff, Schedule
from engine.schedule.schedules import WHAT_WAITS
from geode_tui.views import labels
from geode_tui.views.rows import Row, Span, paragraphs, row


def schedule_row(schedule: Schedule, last: RunSummary | None, failures: Sequence[Handoff]) -> Row:
    state: Span = (f"■ {schedule.state:<15}", "warn" if schedule.state == "paused" else "dim")
    if schedule.next_at is not None:
        state = (f"next {schedule.timing.local(schedule.next_at):%b %d %H:%M}", "accent")
    outcome = labels.status(last.status, 14) if last else ("not run yet".ljust(14), "dim")
    if last and last.not_done:
        outcome = labels.listed_outcome(last, 14)
    return row(
        (f"{schedule.id:<4}", "dim"),
        state,
        "  ",
        ("! not sent".ljust(14), "bad") if failures else outcome,
        shorten(schedule.task, 200),
        (f"  {schedule.timing.description}", "dim"),
        clip=True,
    )


def schedule_details(
    schedule: Schedule, last: RunSummary | None, failures: Sequence[Handoff]
) -> list[Row]:
    timing, options = schedule.timing, schedule.options
    judge = options["judgment_engine"]
    judges = {"jev": "Jev", "cascade": "Jev, or the LLM judge when Jev is unsure"}
    judge = judges.get(judge) or options["judge_model"] or options["model"]
    targets = {
        "appended to": schedule.append_to,
        "piped to": schedule.command,
        "notices to": schedule.notify,
    }
    facts = {
        "Task": schedule.task,
        "When": f"{timing.description} ({timing.zone})",
        "Next": ", ".join(map(timing.show, schedule.upcoming())),
        "Last": last and f"{timing.show(last.created_at)}, {last.status} (run {last.id})",
        "Folder": labels.folder(schedule.workspace),
        "Model": options["model"] and f"{options['model']}, judged by {judge}",
        "Cap": f"${schedule.daily_cost:g} a day",
        "Review": WHAT_WAITS[options["review"]],
        "Results": "; ".join(f"{how} {where}" for how, where in targets.items() if where),
    }
    problems = [
        schedule.note,
        *(f"Run {failure.run_id}: {failure.problem}" for failure in failures),
    ]
    rows = []
    for problem in filter(None, problems):
        rows += paragraphs(problem, "warn", ("Note     ", "strong warn"))
    for name, text in facts.items():
        if text:
            rows += paragraphs(text, lead=(f"{name:<9}", "title"))
    return rows
