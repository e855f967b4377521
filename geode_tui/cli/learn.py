"""`geode-tui learn`: the cases that reviews have left."""

from argparse import Namespace
from pathlib import Path

from engine.base.text import count
from engine.config.settings import Settings, save_settings
from engine.core import Engine
from geode_tui.cli.console import command, remark, say_json, say_rows
from geode_tui.views.learn_cases import listed_rows


@command
async def listing(engine: Engine, arguments: Namespace) -> None:
    workspace = Path(arguments.workspace).expanduser().resolve()
    kept = engine.ledger.cases.of(str(workspace))
    found = kept.latest(max(min(arguments.limit, total := kept.count()), -1))
    if arguments.json:
        say_json([case.as_json() for case in found])
    else:
        say_rows(row for case in found for row in listed_rows(case))
    if len(found) < total:
        remark(f"These are the latest {len(found)} of {total:,}; --limit -1 shows all.")
    elif not (found or arguments.json):
        remark(f"There are no cases for {workspace}. Your reviews there will make them.")
    if not engine.settings.learning:
        remark("Learning is off. `geode-tui learn on` turns it on.")


@command
async def forget(engine: Engine, arguments: Namespace) -> None:
    engine.ledger.cases.forget(ids := sorted(set(arguments.case)))
    _report(arguments, {"forgotten": ids}, f"Forgot {count(len(ids), 'case')}.")


@command
async def pin(engine: Engine, arguments: Namespace) -> None:
    engine.ledger.cases.set_standing(arguments.case, standing=not arguments.off)
    reach = "similar tasks, and others while it is recent" if arguments.off else "every task"
    result = {"id": arguments.case, "standing": not arguments.off}
    _report(arguments, result, f"Case {arguments.case} goes to {reach}.")


@command
async def on(engine: Engine, arguments: Namespace) -> None:
    _switch(engine, arguments, learning=True)


@command
async def off(engine: Engine, arguments: Namespace) -> None:
    _switch(engine, arguments, learning=False)


def _switch(engine: Engine, arguments: Namespace, *, learning: bool) -> None:
    save_settings(engine.home, learning=learning)
    in_force = Settings.load(engine.home).learning
    why = "" if in_force == learning else " GEODE_TUI_LEARNING overrides the setting; unset it."
    _report(arguments, {"learning": in_force}, f"Learning is {'on' if in_force else 'off'}.{why}")


def _report(arguments: Namespace, result: object, sentence: str) -> None:
    if arguments.json:
        say_json(result)
    else:
        remark(sentence)
