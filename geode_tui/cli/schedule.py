"""`geode-tui schedule` and `geode-tui worker`."""

import asyncio
import json
import os
import signal
import sys
import time
from argparse import Namespace
from typing import Any, get_args

from engine.core import Engine
from engine.records import events
from engine.records.runs import ACTIVE, iso_time
from engine.records.schedules import Schedule
from engine.records.timing import Timing, TimingKind
from engine.schedule.schedules import DAILY_COST
from engine.worker import Worker
from geode_tui.cli.console import command, remark, say, say_json, say_rows
from geode_tui.cli.grammar import setting_flags
from geode_tui.cli.tasks import carry_on, report, show_notes
from geode_tui.views.rows import BLANK
from geode_tui.views.schedules import schedule_details, schedule_row

SERVICE_HOMES = {
    "systemd": "~/.config/systemd/user/geode-tui.service, then: "
    "systemctl --user enable --now geode-tui",
    "launchd": "~/Library/LaunchAgents/geode-tui.worker.plist, then: launchctl load THAT_FILE",
}


@command
async def add(engine: Engine, arguments: Namespace) -> None:
    [kind] = (kind for kind in get_args(TimingKind) if getattr(arguments, kind) is not None)
    schedule = engine.schedules.add(
        arguments.task,
        arguments.workspace,
        Timing.parse(kind, getattr(arguments, kind), arguments.timezone, time.time()),
        options=setting_flags(arguments),
        daily_cost=DAILY_COST if arguments.daily_cost is None else arguments.daily_cost,
        append_to=arguments.append_to,
        command=arguments.command,
        notify=arguments.notify,
    )
    _show(engine, schedule, arguments)
    remark(f"Schedule {schedule.id} runs while geode-tui or `geode-tui worker` is open.")


@command
async def listing(engine: Engine, arguments: Namespace) -> None:
    schedules = engine.schedules.all()
    if arguments.json:
        say_json([_as_json(engine, schedule) for schedule in schedules])
        return
    for schedule in schedules:
        _show(engine, schedule, arguments)
        say_rows([BLANK])
    if not schedules:
        remark("There are no schedules. Add one: geode-tui schedule add TASK --every 1d")


@command
async def pause(engine: Engine, arguments: Namespace) -> None:
    _show(engine, engine.schedules.pause(arguments.id), arguments)


@command
async def resume(engine: Engine, arguments: Namespace) -> None:
    _show(engine, engine.schedules.resume(arguments.id), arguments)


@command
async def remove(engine: Engine, arguments: Namespace) -> None:
    removed = engine.schedules.remove(arguments.id)
    if arguments.json:
        say_json({"removed": removed.id})
    else:
        remark(f"Schedule {removed.id} is removed. Its runs stay in the ledger.")


@command
async def run(engine: Engine, arguments: Namespace) -> int:
    return await carry_on(engine, engine.schedules.run_now(arguments.id), arguments)


@command
async def deliver(engine: Engine, arguments: Namespace) -> None:
    await engine.handoffs.repeat(arguments.run)
    report(engine.ledger.run(arguments.run), arguments)


def worker(arguments: Namespace) -> int:
    if not arguments.print_service:
        return _work(arguments)
    from engine.schedule.service_files import launchd_file, systemd_unit

    environment = {"PATH": os.environ.get("PATH", os.defpath)}
    if home := os.environ.get("GEODE_TUI_HOME"):
        environment["GEODE_TUI_HOME"] = os.path.abspath(os.path.expanduser(home))
    write = systemd_unit if arguments.print_service == "systemd" else launchd_file
    sys.stdout.write(write(environment))
    remark(f"Save this as {SERVICE_HOMES[arguments.print_service]}")
    remark("A service does not see your shell's variables, so enter keys in the workbench.")
    return 0


@command
async def _work(engine: Engine, arguments: Namespace) -> None:
    def log(news: events.Recorded | events.Progress) -> None:
        """Ids and states only: a log must not carry held text."""
        if isinstance(news, events.Recorded) and isinstance(news.event, events.StatusChanged):
            line = {"at": iso_time(news.at), "id": news.run_id, "status": news.event.status}
            if news.event.status not in ACTIVE:
                say(json.dumps(line) if arguments.json else " ".join(line.values()))
                sys.stdout.flush()

    engine.listen(log)
    engine.listen(show_notes)
    working = Worker(engine)
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(ending, working.stop)
    await working.work(once=arguments.once)


def _show(engine: Engine, schedule: Schedule, arguments: Namespace) -> None:
    if arguments.json:
        say_json(_as_json(engine, schedule))
        return
    state = schedule, engine.schedules.last_run(schedule), engine.handoffs.failed(schedule.id)
    say_rows([schedule_row(*state), *schedule_details(*state)])


def _as_json(engine: Engine, schedule: Schedule) -> dict[str, Any]:
    last = engine.schedules.last_run(schedule)
    return vars(schedule) | {
        "timing": vars(schedule.timing),
        "started_at": iso_time(schedule.started_at),
        "next_at": schedule.next_at and iso_time(schedule.next_at),
        "upcoming": [schedule.timing.local(at).isoformat() for at in schedule.upcoming()],
        "last_run": last
        and {"id": last.id, "status": last.status, "at": iso_time(last.created_at)},
        "failed_deliveries": [vars(failure) for failure in engine.handoffs.failed(schedule.id)],
    }
