"""`geode-tui worker`."""

import asyncio
import json
import os
import signal
import sys

import click

from engine.base.files import typed_path
from engine.core import Engine
from engine.records import events
from engine.records.runs import ACTIVE, iso_time
from engine.worker import Worker
from geode_tui.cli.console import remark, say, with_engine
from geode_tui.cli.options import json_option
from geode_tui.cli.parsing import command
from geode_tui.cli.tasks import show_notes

SERVICE_HOMES = {
    "systemd": "~/.config/systemd/user/geode-tui.service, then: "
    "systemctl --user enable --now geode-tui && loginctl enable-linger",
    "launchd": "~/Library/LaunchAgents/geode-tui.worker.plist, then: launchctl load THAT_FILE",
}


@command
@click.option("--once", is_flag=True, help="Do what is due, then exit.")
@click.option(
    "--print-service",
    type=click.Choice(list(SERVICE_HOMES)),
    help="Print a file that keeps it running.",
)
@json_option
def worker(once: bool, print_service: str | None, as_json: bool) -> None:
    if print_service:
        _print_service(print_service)
    else:
        _work(once, as_json)


def _print_service(manager: str) -> None:
    from engine.schedule.service_files import launchd_file, systemd_unit

    environment = {"PATH": os.environ.get("PATH", os.defpath)}
    if home := os.environ.get("GEODE_TUI_HOME"):
        environment["GEODE_TUI_HOME"] = str(typed_path(home))
    write = systemd_unit if manager == "systemd" else launchd_file
    sys.stdout.write(write(environment))
    remark(f"Save this as {SERVICE_HOMES[manager]}")
    remark("A service does not see your shell's variables, so enter keys in the workbench.")


@with_engine
async def _work(engine: Engine, once: bool, as_json: bool) -> None:
    def log(news: events.Recorded | events.Progress) -> None:
        """Ids and states only: a log must not carry held text."""
        if isinstance(news, events.Recorded) and isinstance(news.event, events.StatusChanged):
            line = {"at": iso_time(news.at), "id": news.run_id, "status": news.event.status}
            if news.event.status not in ACTIVE:
                say(json.dumps(line) if as_json else " ".join(line.values()))
                sys.stdout.flush()

    engine.listen(log)
    engine.listen(show_notes)
    working = Worker(engine, warn=remark)
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(ending, working.stop)
    await working.work(once=once)
