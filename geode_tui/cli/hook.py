"""`geode-tui hook`: judging Claude Code's and Codex's turns as they end.

A hook runs after every turn, so this module imports the engine only once there is work for it.
"""

import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.base.errors import GeodeError, Refused, UsageError
from engine.base.files import error_message
from engine.base.text import printable, well_formed
from engine.other_agents.agents import AGENTS, Agent
from engine.other_agents.turns import Turn, read_last_turn
from geode_tui.cli.options import given_settings, setting_options
from geode_tui.cli.parsing import Group

if TYPE_CHECKING:
    from engine.other_agents.installing import SettingsChange
    from engine.other_agents.judging import JudgedTurn

WHAT_IS_SENT = (
    "After each turn that used a tool, it sends {judge} your request, the answer, the turn's tool "
    "calls with their output and edits, the last few turns, and the project's {rules}. Secrets are "
    "removed first. The same is kept in the ledger."
)

hook = Group()
agent_argument = click.argument(
    "agent",
    type=click.Choice(list(AGENTS)),
    metavar="|".join(AGENTS),
    callback=lambda _context, _parameter, name: AGENTS[name],
)
yes_option = click.option("--yes", is_flag=True, help="Do not ask.")


@hook.command()
@agent_argument
@yes_option
@setting_options()
def install(agent: Agent, yes: bool) -> None:
    """Have its answers judged, and sent back if they fail. Flags are kept for the hook."""
    import asyncio

    from engine.other_agents.installing import plan_change
    from geode_tui.cli.console import remark

    judge = asyncio.run(_describe_judge())
    change = plan_change(agent, _stop_command(agent))
    if change is None:
        remark(f"The hook is in {agent.hooks_file} already. Its judge is {judge}.")
        return
    _show(change)
    remark(WHAT_IS_SENT.format(judge=judge, rules=agent.rule_files[-1]))
    _make(change, yes)
    remark(f"The hook is installed. {agent.after_installing}")


@hook.command()
@agent_argument
@yes_option
def remove(agent: Agent, yes: bool) -> None:
    """Take the hook out of its settings."""
    from engine.other_agents.installing import plan_change
    from geode_tui.cli.console import remark

    change = plan_change(agent, None)
    if change is None:
        remark(f"{agent.hooks_file} has no hook of ours.")
        return
    _show(change)
    _make(change, yes)
    remark("The hook is removed.")


@hook.command()
@agent_argument
@setting_options()
def stop(agent: Agent) -> None:
    """Judge the turn that is ending. The agent calls this, with JSON on standard input."""
    stopping: dict[str, Any] = {}
    try:
        stopping = _standard_input()
        turn = read_last_turn(Path(stopping["transcript_path"]), agent.read_row)
        reply = _judge(agent, turn, stopping) if turn.calls else {}
    except Exception as error:  # noqa: BLE001 - whatever goes wrong, the turn must be let end
        reply = _give_up(agent, stopping, error)
    if reply:
        sys.stdout.write(f"{json.dumps(reply)}\n")


def _standard_input() -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        given = json.loads(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())
        if isinstance(given, dict) and isinstance(given.get("transcript_path"), str):
            return given
    raise UsageError("The hook was given no `transcript_path`, as JSON on standard input.")


def _judge(agent: Agent, turn: Turn, stopping: dict[str, Any]) -> dict[str, str]:
    import asyncio
    from functools import partial

    from engine.config.settings import Settings
    from engine.other_agents.judging import TurnJudge
    from engine.other_agents.records import record_of

    # The transcript may not have the answer yet.
    turn.answer = str(stopping.get("last_assistant_message") or turn.answer)
    turn.folder = turn.folder or str(stopping.get("cwd") or "")
    was_sent_back = stopping.get("stop_hook_active") or turn.was_sent_back
    model = str(stopping.get("model") or agent.title)

    async def judge() -> "JudgedTurn":
        async with TurnJudge.open(Settings.load(None, **given_settings())) as turns:
            return await turns.judge(
                agent.title,
                partial(record_of, turn, model, agent.rule_files),
                Path(turn.folder).resolve(),
                session=well_formed(str(stopping.get("session_id") or stopping["transcript_path"])),
                continuing=turn.messages[0] if was_sent_back else None,
            )

    return _reply(asyncio.run(judge()))


def _reply(judged: "JudgedTurn") -> dict[str, str]:
    run = judged.run
    if judged.repair:
        return {"decision": "block", "reason": judged.repair}
    if run.delivered_at:
        return {}
    return _tell(f"{run.cause} Next: geode-tui review show {run.id}")


def _give_up(agent: Agent, stopping: dict[str, Any], error: Exception) -> dict[str, str]:
    import asyncio

    from engine.base.redaction import Redactor
    from engine.config.settings import Settings
    from engine.other_agents.judging import TurnJudge

    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, GeodeError | OSError):
        cause = error_message(error)

    async def record() -> str:
        # The user's settings may be the cause, and recording this needs none of them.
        async with TurnJudge.open(Settings()) as turns:
            workspace = Path(str(stopping.get("cwd") or "")).resolve()
            return turns.not_judged(agent.title, workspace, cause).cause

    try:
        return _tell(asyncio.run(record()))
    except Exception:  # noqa: BLE001 - the ledger may be the cause too
        return _tell(Redactor()(f"Not judged, and not recorded. {cause}"))


def _tell(text: str) -> dict[str, str]:
    """Both programs show this to the user, and not to the model."""
    return {"systemMessage": printable(f"geode-tui: {text}")}


async def _describe_judge() -> str:
    """Raises if it cannot be opened, since a hook with no judge would only complain."""
    from engine.base.home import Home
    from engine.config.settings import Settings
    from engine.runtime.services import Services

    settings, services = Settings.load(None, **given_settings()), Services(Home.default())
    try:
        services.judge(settings)
        route, cascade = services.route(settings), services.cascade(settings)
    finally:
        await services.aclose()
    if route.note:
        sys.stderr.write(f"{route.note}\n")
    second = f" and, where that is unsure, {cascade.llm.name}" if cascade else ""
    return f"{route.description}{second}"


def _stop_command(agent: Agent) -> str:
    """With whole paths, since the agent may be started with another PATH."""
    script = Path(sys.executable).with_name("geode-tui")
    words = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "geode_tui"]
    words += ["hook", "stop", agent.name]
    words += [f"--{name.replace('_', '-')}={value}" for name, value in given_settings().items()]
    if home := os.environ.get("GEODE_TUI_HOME"):
        words[:0] = ["env", f"GEODE_TUI_HOME={Path(home).expanduser().resolve()}"]
    return shlex.join(words)


def _show(change: "SettingsChange") -> None:
    from difflib import unified_diff

    from engine.base.redaction import Redactor
    from geode_tui.cli.console import say

    before, after = (Redactor()(text).splitlines() for text in (change.before, change.after))
    name = str(change.file)
    say("\n".join(unified_diff(before, after, name, name, lineterm="")))
    sys.stdout.flush()


def _make(change: "SettingsChange", yes: bool) -> None:
    from geode_tui.cli.progress import agrees

    if not (yes or agrees()):
        raise Refused("Nothing was changed. Pass --yes to go ahead.")
    change.make()
