"""`geode-tui schedule`: tasks that run on their own."""

import time
from pathlib import Path
from typing import Any

import click

from engine.base.errors import UsageError
from engine.core import Engine
from engine.records.runs import iso_time
from engine.records.schedules import Schedule
from engine.records.timing import Timing, TimingKind
from engine.schedule.schedules import DAILY_COST
from geode_tui.cli.console import remark, say_json, say_rows, with_engine
from geode_tui.cli.options import (
    PathOrEmpty,
    combined,
    given_settings,
    json_option,
    setting_options,
    workspace_option,
)
from geode_tui.cli.parsing import Group
from geode_tui.cli.tasks import finish_with_exit_code, report
from geode_tui.views.rows import BLANK
from geode_tui.views.schedules import schedule_details, schedule_row

schedules = Group()

_schedule_id_argument = click.argument("schedule_id", type=int, metavar="ID")
_timing_options = combined(
    click.option("--cron", metavar="EXPR", help="Such as '0 8 * * mon-fri'."),
    click.option("--every", metavar="WHEN", help="Such as 15m, 1d or 'weekday at 8am'."),
    click.option("--at", metavar="TIME", help="Such as 08:00 or '2030-01-31 08:00'."),
    click.option("--timezone", metavar="ZONE", help="Default: this machine's."),
)
_result_options = combined(
    click.option(
        "--append-to",
        type=PathOrEmpty(),
        metavar="FILE",
        help="Add each delivered answer to this file.",
    ),
    click.option(
        "--command",
        metavar="COMMAND",
        help="Give each delivered answer to this, on standard input.",
    ),
    click.option("--notify", metavar="COMMAND", help="Tell this when a run needs you."),
)


@schedules.command()
@click.argument("task")
@_timing_options
@workspace_option
@click.option("--daily-cost", type=float, default=DAILY_COST, show_default=True, metavar="DOLLARS")
@_result_options
@json_option
@setting_options()
@with_engine
async def add(
    engine: Engine,
    task: str,
    cron: str | None,
    every: str | None,
    at: str | None,
    workspace: Path | None,
    timezone: str | None,
    daily_cost: float,
    append_to: Path | str | None,
    command: str | None,
    notify: str | None,
    as_json: bool,
) -> None:
    """Run a task later or repeatedly."""
    schedule = engine.schedules.add(
        task,
        workspace or Path(),
        _timing(cron, every, at, timezone),
        options=given_settings(),
        daily_cost=daily_cost,
        append_to=append_to,
        command=command,
        notify=notify,
    )
    _show(engine, schedule, as_json)
    remark(f"Schedule {schedule.id} runs while geode-tui or `geode-tui worker` is open.")


@schedules.command()
@_schedule_id_argument
@click.option("--task", metavar="TASK", help="The new task.")
@_timing_options
@click.option("--daily-cost", type=float, metavar="DOLLARS")
@_result_options
@json_option
@setting_options()
@with_engine
async def edit(
    engine: Engine,
    /,
    schedule_id: int,
    cron: str | None,
    every: str | None,
    at: str | None,
    timezone: str | None,
    as_json: bool,
    **changes: Any,
) -> None:
    """Change a schedule's task, time, cap or settings."""
    old, timing = engine.schedules.get(schedule_id).timing, None
    if (cron, every, at) != (None, None, None):
        timing = _timing(cron, every, at, timezone or old.zone)
    elif timezone:
        timing = Timing.parse(old.kind, old.spec, timezone, time.time())
    edited = engine.schedules.edit(schedule_id, timing=timing, options=given_settings(), **changes)
    _show(engine, edited, as_json)


@schedules.command("list")
@json_option
@with_engine
async def listing(engine: Engine, as_json: bool) -> None:
    """Show each schedule's next and last run."""
    found = engine.schedules.all()
    if as_json:
        say_json([_schedule_json(engine, schedule) for schedule in found])
        return
    for schedule in found:
        _show(engine, schedule, as_json)
        say_rows([BLANK])
    if not found:
        remark("There are no schedules. Add one: geode-tui schedule add TASK --every 1d")


@schedules.command()
@_schedule_id_argument
@json_option
@with_engine
async def pause(engine: Engine, schedule_id: int, as_json: bool) -> None:
    """Stop a schedule until it is resumed."""
    _show(engine, engine.schedules.pause(schedule_id), as_json)


@schedules.command()
@_schedule_id_argument
@json_option
@with_engine
async def resume(engine: Engine, schedule_id: int, as_json: bool) -> None:
    """Start a paused schedule again."""
    _show(engine, engine.schedules.resume(schedule_id), as_json)


@schedules.command()
@_schedule_id_argument
@json_option
@with_engine
async def run(engine: Engine, schedule_id: int, as_json: bool) -> int:
    """Run a schedule once, now."""
    return await finish_with_exit_code(engine, engine.schedules.run_now(schedule_id), as_json)


@schedules.command()
@_schedule_id_argument
@json_option
@with_engine
async def remove(engine: Engine, schedule_id: int, as_json: bool) -> None:
    """Remove a schedule; its runs stay."""
    removed = engine.schedules.remove(schedule_id)
    if as_json:
        say_json({"removed": removed.id})
    else:
        remark(f"Schedule {removed.id} is removed. Its runs stay in the ledger.")


@schedules.command()
@click.argument("run_id", metavar="RUN")
@json_option
@with_engine
async def deliver(engine: Engine, run_id: str, as_json: bool) -> None:
    """Repeat a run's failed delivery."""
    await engine.handoffs.repeat(run_id)
    report(engine.ledger.run(run_id), as_json)


def _timing(cron: str | None, every: str | None, at: str | None, zone: str | None) -> Timing:
    timings: dict[TimingKind, str | None] = {"cron": cron, "every": every, "at": at}
    given = [(kind, text) for kind, text in timings.items() if text is not None]
    if len(given) != 1:
        raise UsageError("Give exactly one of --cron, --every and --at.")
    [(kind, when)] = given
    return Timing.parse(kind, when, zone, time.time())


def _show(engine: Engine, schedule: Schedule, as_json: bool) -> None:
    if as_json:
        say_json(_schedule_json(engine, schedule))
        return
    state = schedule, engine.schedules.last_run(schedule), engine.handoffs.failed(schedule.id)
    say_rows([schedule_row(*state), *schedule_details(*state)])


def _schedule_json(engine: Engine, schedule: Schedule) -> dict[str, Any]:
    last = engine.schedules.last_run(schedule)
    last_run = None
    if last:
        last_run = {"id": last.id, "status": last.status, "at": iso_time(last.created_at)}
    return vars(schedule) | {
        "timing": vars(schedule.timing),
        "started_at": iso_time(schedule.started_at),
        "next_at": schedule.next_at and iso_time(schedule.next_at),
        "upcoming": [schedule.timing.local(at).isoformat() for at in schedule.upcoming()],
        "last_run": last_run,
        "failed_deliveries": [vars(failure) for failure in engine.handoffs.failed(schedule.id)],
    }
