"""The user's own checks around a verdict. They can make its outcome stricter, never looser."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from engine.base.errors import GeodeError, LedgerError, ToolError
from engine.base.text import shorten
from engine.loop.active_run import ActiveRun
from engine.loop.calls import tool_context
from engine.loop.policy import Decision, NextStep
from engine.loop.traceless import run_without_trace
from engine.records.cautions import Caution
from engine.records.permissions import PermissionNeeded
from engine.records.runs import FileChange
from engine.records.verdicts import Verdict
from engine.tools.tool import ToolResult

if TYPE_CHECKING:
    from engine.workspace.sandbox.process import CommandResult

CANNOT_RUN = (126, 127)

_DECISION_LINE = re.compile(r"^[ \t]*(\w+):?(.*)", re.MULTILINE)
_POST_VERIFY_WORDS: dict[str, NextStep] = {"revise": "revise", "escalate": "escalate"}
_STOP_WORDS: dict[str, NextStep] = {"continue": "revise"}


@dataclass(frozen=True)
class Candidate:
    """What a hook decides about."""

    request: str
    answer: str
    changes: Sequence[FileChange]
    verdict: Verdict
    cautions: Sequence[Caution] = ()


Hook = Callable[[Candidate], Awaitable[Decision | None]]


async def gather_evidence(active: ActiveRun) -> list[Decision]:
    """Run the `before_verdict` commands. A failing check is evidence; one that cannot run holds."""
    done = {s.arguments for s in active.transcript.round_observations if s.source == "hook"}
    for command in active.settings.hooks.before_verdict:
        if (arguments := active.redact.json(json.dumps({"command": command}))) in done:
            continue
        active.check_caps()
        try:
            ran = await _run(active, command)
            result, known = ToolResult(_report(ran), ran.exit_code != 0, "hook"), True
        except ToolError as error:
            result, known = ToolResult(str(error), source="hook"), False
        await active.observe("before_verdict", arguments, result, None if known else "unknown")
    return [
        Decision("escalate", f"A hook failed to run: {shorten(seen.output, 300)}")
        for seen in active.transcript.round_observations
        if seen.source == "hook" and seen.result == "unknown"
    ]


async def objections(
    active: ActiveRun, candidate: Candidate, own: Sequence[Hook]
) -> list[Decision]:
    """What the PostVerify hooks ask for, and then the Stop hooks."""
    commands = active.settings.hooks
    hooks: list[Hook] = [
        *own,
        *(partial(_ask_command, active, c, _POST_VERIFY_WORDS) for c in commands.post_verify),
        *(partial(_ask_command, active, c, _STOP_WORDS) for c in commands.stop),
    ]
    decisions = []
    for hook in hooks:
        try:
            if (decision := await hook(candidate)) and decision.action != "accept":
                reason = f"A hook objects: {decision.reason or 'it gave no reason.'}"
                decisions.append(Decision(decision.action, active.redact(reason)))
        except (PermissionNeeded, LedgerError):
            raise
        except Exception as error:  # noqa: BLE001 - a hook that fails must hold, not pass
            cause = str(error) if isinstance(error, GeodeError) else repr(error)
            decisions.append(Decision("escalate", active.redact(f"A hook failed to run: {cause}")))
    return decisions


async def _ask_command(
    active: ActiveRun, command: str, words: dict[str, NextStep], candidate: Candidate
) -> Decision | None:
    described = vars(candidate) | {"verdict": candidate.verdict.as_json()}
    ran = await _run(active, command, json.dumps(described, default=vars).encode())
    if ran.exit_code != 0:
        raise ToolError(f"`{command}`: {shorten(active.redact(_report(ran)), 300)}")
    for word, reason in reversed(_DECISION_LINE.findall(active.redact(ran.output))):
        if action := words.get(word.lower()):
            return Decision(action, reason.strip())
    return None


async def _run(active: ActiveRun, command: str, stdin: bytes = b"") -> "CommandResult":
    ran = await run_without_trace(tool_context(active), command, stdin)
    if ran.timed_out or ran.exit_code in CANNOT_RUN:
        raise ToolError(f"`{command}`: {_report(ran)}")
    return ran


def _report(ran: "CommandResult") -> str:
    ending = "It ran out of time." if ran.timed_out else f"Exit code {ran.exit_code}."
    return f"{ran.output.rstrip()}\n{ending}".lstrip()
