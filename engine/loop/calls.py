"""Runs the agent's tool calls. Whatever happens, a call that starts gets an observation."""

import asyncio
import json
import time
from dataclasses import replace
from functools import partial
from typing import Any

from engine.base.errors import GeodeError, LedgerError, LimitReached, ToolError
from engine.base.text import count, shorten
from engine.loop.active_run import ActiveRun
from engine.loop.asking import raw_arguments
from engine.records.events import Progress, ToolStarted
from engine.records.model import ToolCall
from engine.records.observations import CallResult
from engine.records.permissions import Permission, PermissionNeeded
from engine.tools.shell import run_shell
from engine.tools.tool import ToolContext, ToolResult
from engine.workspace.diff import digest
from engine.workspace.draft import Draft

MOST_DENIALS = 3

_UNKNOWN = (
    "The run was {how} during this call, so its outcome is unknown. "
    "Check what it did before you repeat it."
)


async def run_next_call(active: ActiveRun) -> None:
    call = active.transcript.pending_calls[0]
    context, revision, started = tool_context(active), active.draft.revision, time.perf_counter()

    scripts: dict[str, str] = {}

    async def finish(result: ToolResult, outcome: CallResult | None = None) -> None:
        await active.observe(
            call.name,
            call.arguments,
            result,
            outcome,
            scripts,
            call_id=call.id,
            seconds=time.perf_counter() - started,
            draft_changed=active.draft.revision != revision,
            draft_version=draft_version(active.draft) if is_shell_call(call.name) else "",
            versions_read={
                path: version
                for path, version in active.draft.last_read.items()
                if active.transcript.versions_read.get(path) != version and path.isprintable()
            },
        )

    if active.transcript.call_in_flight:
        await finish(ToolResult(_UNKNOWN.format(how="interrupted")), "unknown")
        return
    active.check_caps()
    repeats = active.transcript.spending.recent_calls.count(call.signature)
    if repeats >= active.settings.max_repeats:
        await finish(ToolResult("Not run: this call has been made too many times.", failed=True))
        raise LimitReached(
            f"Stopped because the agent repeated one {shorten(call.name, 40)} call "
            f"{count(repeats, 'time')} (max_repeats)."
        )
    await active.record(ToolStarted(call.id))
    try:
        await finish(await _outcome(active, call, context, scripts))
    except asyncio.CancelledError:
        text = f"{context.partial_output}\n{_UNKNOWN.format(how='cancelled')}"
        await finish(ToolResult(text.lstrip()), "unknown")
        raise


def is_shell_call(tool: str) -> bool:
    """Only our own shell is known to run on the draft. A caller's tool may run anywhere."""
    return tool == run_shell.spec.name


def draft_version(draft: Draft) -> str:
    """A hash that is the same whenever the draft's changes are."""
    return digest("", draft.changes.values())[:16]


def tool_context(active: ActiveRun) -> ToolContext:
    transcript = active.transcript
    return ToolContext(
        active.draft,
        active.settings,
        active.redact,
        partial(_require, active),
        [transcript.briefing.rules, *transcript.user_texts],
        transcript.observations,
        active.model.vision,
        transcript.page_characters,
        {name: tool.traits for name, tool in active.tools.items()},
        user_messages=transcript.user_texts,
        show_output=lambda lines: active.report(Progress(active.run.id, "running", lines)),
    )


async def _outcome(
    active: ActiveRun, call: ToolCall, context: ToolContext, scripts: dict[str, str]
) -> ToolResult:
    """Run a call, and add to `scripts` those of the agent's that it ran."""
    try:
        if (tool := active.tools.get(call.name)) is None:
            raise ToolError(f"There is no tool {call.name}. Use one of: {', '.join(active.tools)}.")
        arguments = _parse(raw_arguments(active, call))
        if not is_shell_call(call.name):
            return await tool.run(context, arguments)
        from engine.loop.scripts import ScriptRecorder

        command = str(arguments.get("command", ""))
        recorder = await asyncio.to_thread(ScriptRecorder, active.draft, command)
        result = await tool.run(context, arguments)
        scripts |= await asyncio.to_thread(recorder.scripts, active.redact)
        return result
    except (PermissionNeeded, LedgerError):
        raise
    except GeodeError as error:
        return ToolResult(str(error), failed=True)
    except Exception as error:  # noqa: BLE001 - the model can often work around a tool's fault
        return ToolResult(f"{type(error).__name__}: {error}", failed=True)


def _parse(arguments: str) -> dict[str, Any]:
    try:
        parsed = json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise ToolError(f"Not run: the arguments are not valid JSON ({error}).") from None
    if not isinstance(parsed, dict):
        raise ToolError("Not run: the arguments must be a JSON object.")
    return parsed


def _require(active: ActiveRun, permission: Permission) -> None:
    # The agent wrote this, and whoever allows it must see all of it, however secret it looks.
    redact, transcript = active.redact.remove_known, active.transcript
    asked = replace(
        permission, subject=redact(permission.subject), question=redact(permission.question)
    )
    if any(asked.is_like(granted) for granted in transcript.granted):
        return
    denial = next((d for d in transcript.denials if asked.is_like(d.permission)), None)
    rule = active.ledger.rule_for(active.run.workspace, asked)
    if denial or rule is False:
        reason = f" Their reason: {denial.reason}" if denial and denial.reason else ""
        raise ToolError(f"Not done: the user refused permission. Do not ask again.{reason}")
    if rule:
        return
    if len(transcript.denials) >= MOST_DENIALS:
        raise ToolError("Not done: the user has refused several requests. Finish without them.")
    raise PermissionNeeded(asked)
