"""Classifies the evidence between rounds, and gives the agent a fixed next check."""

import asyncio

from engine.judging.verify import verify
from engine.loop.active_run import ActiveRun
from engine.records.events import FeedbackGiven, Judged
from engine.records.verdicts import Verdict

FAILED_ROUNDS = 3


class Reflection:
    """Asks the judge how the work is going, beside the agent's steps or between them."""

    def __init__(self, active: ActiveRun) -> None:
        self._active = active
        self._task: asyncio.Task[Verdict] | None = None

    async def after_calls(self) -> None:
        """Pass on a finding that has arrived, and start on the round that has just ended."""
        mode = self._mode()
        await self._pass_on()
        if mode == "off" or self._task:
            return
        active, transcript = self._active, self._active.transcript
        active.check_caps()
        self._task = asyncio.create_task(
            verify(
                active.judge,
                transcript.work_to_judge(),
                active.redact,
                transcript.images(),
                transcript.rounds,
            )
        )
        if mode == "wait":
            await self._task
            await self._pass_on()

    async def stop(self) -> None:
        """A finding that comes after the answer is of no use, so it is never waited for."""
        if task := self._task:
            self._task = None
            if task.done() and not task.cancelled():
                await self._active.record(Judged(task.result()))
            task.cancel()
            await asyncio.wait([task])

    def _mode(self) -> str:
        if (mode := self._active.settings.reflection) != "auto":
            return mode
        if self._active.judge.route != "llm":
            return "background"
        # An LLM judge costs as much as the agent, so it is asked only when the agent is stuck.
        failed = self._active.transcript.failed_rounds
        return "background" if failed and failed % FAILED_ROUNDS == 0 else "off"

    async def _pass_on(self) -> None:
        if self._task and self._task.done():
            finding, self._task = self._task.result(), None
            await self._active.record(Judged(finding))
            if finding.admitted:
                await self._active.record(
                    FeedbackGiven(f"Next check: {finding.next_check}", "reflection")
                )
