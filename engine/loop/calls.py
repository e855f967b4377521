"""Runs the agent's tool calls. Calls that only read run side by side, and all others in turn.

Results are recorded in the order of the calls. A call that starts gets an observation, unless
the run stops to ask for a permission: then it starts again once that is answered.
"""

import asyncio
import json
import time
from collections import deque
from dataclasses import replace
from functools import partial
from typing import Any

from engine.base.errors import GeodeError, LedgerError, LimitReached, ToolError
from engine.base.text import count, shorten
from engine.loop.active_run import ActiveRun
from engine.loop.asking import raw_arguments
from engine.loop.named_paths import named_paths
from engine.records.events import JudgeUsed, Progress, ToolStarted
from engine.records.model import ToolCall
from engine.records.observations import CallResult
from engine.records.permissions import Permission, PermissionNeeded
from engine.tools.shell import run_shell
from engine.tools.tool import ToolContext, ToolResult
from engine.workspace.draft import Draft
from engine.workspace.proposal import digest

MOST_DENIALS = 3
MOST_AT_ONCE = 8
KINDS_WITH_AN_OUTSIDE_EFFECT = ("mcp", "network")

_UNKNOWN = (
    "The run was {how} during this call, so its outcome is unknown. "
    "Check what it did before you repeat it."
)


async def run_next_calls(active: ActiveRun) -> None:
    """Run the first pending call, and those after it that can run at the same time."""
    transcript = active.transcript
    first = _Call(active, transcript.pending_calls[0])
    if transcript.calls_in_flight:
        await first.finish(ToolResult(_UNKNOWN.format(how="interrupted")), "unknown")
        return
    active.check_caps()
    repeats = transcript.spending.recent_calls.count(first.call.signature)
    if repeats >= active.settings.max_repeats:
        refusal = "Not run: this call has been made too many times."
        await first.finish(ToolResult(refusal, failed=True))
        raise LimitReached(
            f"Stopped because the agent repeated one {shorten(first.call.name, 40)} call "
            f"{count(repeats, 'time')} (max_repeats)."
        )
    later = [_Call(active, call) for call in _can_start_early(active)]
    for each in (first, *later):
        await active.record(ToolStarted(each.call.id))
    for each in later:
        each.start_early()
    unfinished = deque([first, *later])
    try:
        while unfinished:
            await unfinished[0].finish(await unfinished[0].result())
            unfinished.popleft()
    except asyncio.CancelledError:
        for each in unfinished:
            await each.finish_cancelled()
        raise
    finally:
        for each in unfinished:
            await each.stop()


def _can_start_early(active: ActiveRun) -> list[ToolCall]:
    """The reads that directly follow the first pending call, if that is a read too."""
    reads: list[ToolCall] = []
    made = list(active.transcript.spending.recent_calls)
    for call in active.transcript.pending_calls[:MOST_AT_ONCE]:
        tool = active.tools.get(call.name)
        is_repeated = made.count(call.signature) >= active.settings.max_repeats
        if tool is None or not tool.traits.only_reads or is_repeated:
            break
        reads.append(call)
        made.append(call.signature)
    return reads[1:]


class _Call:
    """One call, from its start to its observation."""

    def __init__(self, active: ActiveRun, call: ToolCall) -> None:
        self.call = call
        self._active = active
        self._context = tool_context(active)
        self._revision = active.draft.revision
        self._scripts: dict[str, str] = {}
        self._early: asyncio.Task[ToolResult | None] | None = None
        self._turn_began: float | None = None

    def start_early(self) -> None:
        self._early = asyncio.create_task(self._result_before_its_turn())

    async def result(self) -> ToolResult:
        """Await this when the call is the first pending one."""
        self._turn_began = time.perf_counter()  # so that calls side by side count their time once
        if self._early and (result := await self._early):
            return result
        return await _outcome(self._active, self.call, self._context, self._scripts)

    async def finish(self, result: ToolResult, outcome: CallResult | None = None) -> None:
        active, call = self._active, self.call
        await active.observe(
            call.name,
            call.arguments,
            result,
            outcome,
            self._scripts,
            call_id=call.id,
            seconds=time.perf_counter() - self._turn_began if self._turn_began else 0.0,
            draft_changed=active.draft.revision != self._revision,
            draft_version=draft_version(active.draft) if is_shell_call(call.name) else "",
            versions_read=self._versions_read(),
            replacements=result.replacements,
        )

    async def finish_cancelled(self) -> None:
        """A result that was only waiting for its turn is kept."""
        if result := await self.stop():
            await self.finish(result)
        else:
            text = f"{self._context.partial_output}\n{_UNKNOWN.format(how='cancelled')}"
            await self.finish(ToolResult(text.lstrip()), "unknown")

    async def stop(self) -> ToolResult | None:
        """End an early start, and give its result if it already has one."""
        if self._early is None:
            return None
        self._early.cancel()
        await asyncio.wait([self._early])
        if self._early.cancelled() or self._early.exception():
            return None
        return self._early.result()

    async def _result_before_its_turn(self) -> ToolResult | None:
        """None if it needs a permission, since one that was given once is for the first call."""
        active = self._active
        context = replace(
            self._context,
            require=partial(_require, active, may_use_grants=False),
            observations=tuple(self._context.observations),
        )
        try:
            return await _outcome(active, self.call, context, self._scripts)
        except PermissionNeeded:
            return None

    def _versions_read(self) -> dict[str, str]:
        """What a later call has read is not yet seen, and after a crash it never would be."""
        active, transcript = self._active, self._active.transcript
        later = transcript.pending_calls[1 : transcript.calls_in_flight]
        unseen = {path for call in later for path in named_paths(active, call.name, call.arguments)}
        if unseen:
            unseen -= set(named_paths(active, self.call.name, self.call.arguments))
        return active.draft.readings.take_unrecorded(leaving=unseen)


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
        [transcript.rules, *transcript.user_texts],
        transcript.observations,
        active.model.vision,
        transcript.page_characters,
        {name: tool.traits for name, tool in active.tools.items()},
        user_messages=transcript.user_texts,
        charge=lambda usage: active.record(JudgeUsed(usage)),
        used=active.used,
        check_caps=active.check_caps,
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


def _require(active: ActiveRun, permission: Permission, *, may_use_grants: bool = True) -> None:
    # The agent wrote this, and whoever allows it must see all of it, however secret it looks.
    redact, transcript = active.redact.remove_known, active.transcript
    asked = replace(
        permission, subject=redact(permission.subject), question=redact(permission.question)
    )
    if may_use_grants and any(asked.is_like(granted) for granted in transcript.granted):
        return
    denial = next((d for d in transcript.denials if asked.is_like(d.permission)), None)
    rule = active.ledger.rule_for(active.run.workspace, asked)
    if denial or rule is False:
        reason = f" Their reason: {denial.reason}" if denial and denial.reason else ""
        raise ToolError(f"Not done: the user refused permission. Do not ask again.{reason}")
    # A standing rule was given for doing a thing once, and each attempt would do it again.
    if active.run.best_of and asked.kind in KINDS_WITH_AN_OUTSIDE_EFFECT:
        warning = "This is one of several attempts, and the others may ask to do it too."
        asked = replace(asked, question=f"{warning}\n{asked.question}")
    elif rule:
        return
    if len(transcript.denials) >= MOST_DENIALS:
        raise ToolError("Not done: the user has refused several requests. Finish without them.")
    raise PermissionNeeded(asked)
