"""One round's call to the agent's model."""

import asyncio
import json
import time
from typing import Any

from pydantic_core import from_json

from engine.adapters.retrying import complete_with_retries
from engine.base.errors import ContextOverflow, ModelError
from engine.base.files import write_private
from engine.base.text import estimate_tokens, shorten, well_formed
from engine.loop import prompts
from engine.loop.active_run import ActiveRun
from engine.loop.live_text import LiveText
from engine.records import events
from engine.records.model import ModelRequest, Reply, ToolCall

COMPACT_ABOVE = 0.8
COMPACT_TO = 0.5
MOST_DISCARDS = 2
RAW_CALLS = "calls.json"


class ModelCaller:
    """Asks the agent's model for its next reply, keeping the request within its window."""

    def __init__(self, active: ActiveRun) -> None:
        self._active = active
        self._system = active.instructions or prompts.instructions(active.transcript.briefing)
        self._specs = [tool.spec for tool in active.tools.values()]
        fixed = self._system + json.dumps(self._specs, default=vars)
        # Schemas are mostly signs, which the estimate counts at about twice their real cost.
        self._fixed_tokens = min(estimate_tokens(fixed), len(fixed) // 3)
        self._window = active.model.context_window

    async def ask(self) -> None:
        """Record the model's next reply, or why it could not be used."""
        active, started = self._active, time.perf_counter()
        active.check_caps(steps=True)
        try:
            async with asyncio.timeout(active.seconds_left) as limit:
                reply = await self._complete()
        except TimeoutError:
            if limit.expired():
                raise active.out_of_time() from None
            raise
        if reply.ending != "complete":
            await self._discard(reply)
            return
        used = reply.usage.input_tokens + reply.usage.output_tokens
        await active.record(
            events.ModelReplied(
                active.redact(reply.text),
                self._redacted(reply.calls),
                reply.usage,
                time.perf_counter() - started,
                used or self._tokens,
                self._window,
                active.redact.signed(_if_storable(reply.reasoning)),
                active.redact(reply.reasoning_summary),
            )
        )

    @property
    def _tokens(self) -> int:
        return self._fixed_tokens + self._active.transcript.conversation.tokens

    async def _complete(self) -> Reply:
        active = self._active
        live = LiveText(active.run.id, active.redact, active.report)

        async def on_retry(cause: str, wait: float) -> None:
            await active.record(events.CallRetried(active.redact(cause), wait))
            live.restart()

        if self._tokens > self._window * COMPACT_ABOVE:
            await self._compact()
        while True:
            messages = active.transcript.conversation.messages
            request = ModelRequest(self._system, messages, self._specs)
            try:
                return await complete_with_retries(active.model, request, live.add, on_retry)
            except ContextOverflow:
                # The server knows better than our figure, now and for the rest of the run.
                self._window = min(self._window, refused := self._tokens)
                await self._compact()
                if self._tokens >= refused:
                    raise
                live.restart()

    async def _compact(self) -> None:
        room = self._window - self._fixed_tokens
        await self._active.record(events.ContextCompacted(max(int(room * COMPACT_TO), 0)))

    async def _discard(self, reply: Reply) -> None:
        active = self._active
        refusal = (
            f"The model refused: {shorten(active.redact(reply.text), 300) or 'no reason given'}"
        )
        cause = prompts.DISCARD_CAUSES.get(reply.ending, refusal)
        await active.record(events.ReplyDiscarded(cause, reply.usage))
        if reply.ending == "refusal" or active.transcript.spending.discards > MOST_DISCARDS:
            raise ModelError(cause)
        await active.record(events.FeedbackGiven(prompts.RETRY_ADVICE[reply.ending], "retry"))

    def _redacted(self, calls: tuple[ToolCall, ...]) -> tuple[ToolCall, ...]:
        """A model may write something that only looks like a secret, such as a test's password.

        The record shows it redacted; the tool gets it whole, from the run's private store.
        """
        redact = self._active.redact
        shown = tuple(
            ToolCall(well_formed(call.id), redact(call.name), redact.json(call.arguments))
            for call in calls
        )
        raw = {
            call.id: original.arguments
            for call, original in zip(shown, calls, strict=True)
            if call.arguments != original.arguments
        }
        if raw:
            saved = {"round": self._active.transcript.rounds + 1, "arguments": raw}
            write_private(self._active.draft.store / RAW_CALLS, json.dumps(saved).encode())
        return shown


def _if_storable(reasoning: dict[str, Any] | None) -> dict[str, Any] | None:
    """A server decides its shape, and one nested too deeply would make the run unreadable."""
    try:
        from_json(json.dumps([reasoning], allow_nan=False))
    except (ValueError, RecursionError):
        return None
    return reasoning


def raw_arguments(active: ActiveRun, call: ToolCall) -> str:
    """A pending call's arguments as the model wrote them."""
    try:
        saved = json.loads((active.draft.store / RAW_CALLS).read_bytes())
    except FileNotFoundError:
        return call.arguments
    current = saved["arguments"] if saved["round"] == active.transcript.rounds else {}
    return str(current.get(call.id, call.arguments))
