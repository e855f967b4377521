"""A run in progress: what it works with, and the one way that it records what happens."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.base.errors import LimitReached
from engine.base.home import Home
from engine.base.redaction import Redactor
from engine.config.settings import Settings
from engine.judging.judge import Cascade, Judge
from engine.ledger.ledger import Ledger
from engine.loop.transcript import Transcript
from engine.records.events import Event, Observed, Progress
from engine.records.model import Image, Model
from engine.records.observations import CallResult, Observation
from engine.records.runs import Run
from engine.records.spending_cap import SpendingCap
from engine.records.usage import Usage
from engine.tools.tool import PAGE_CHARACTERS, Tool, ToolResult
from engine.workspace.draft import Draft
from engine.workspace.entries import Blobs

LONGEST_OBSERVATION = 5_000_000


def replay(ledger: Ledger, home: Home, run: Run, context_window: int | None = None) -> Transcript:
    """A run's transcript, with the earlier runs of its thread before it."""

    def load_images(seen: Observation) -> tuple[Image, ...]:
        if not seen.images:
            return ()
        blobs = Blobs(home.store(seen.run_id) / "blobs")
        pairs = (reference.split() for reference in seen.images)
        return tuple(Image(kind, blobs.path(digest).read_bytes()) for kind, digest in pairs)

    transcript = Transcript(load_images)
    if context_window:
        transcript.page_characters = min(PAGE_CHARACTERS, max(context_window * 3 // 4, 1500))
    for earlier in ledger.ancestors(run):
        transcript.replay_earlier_run(earlier, ledger.timeline(earlier.id))
    for recorded in ledger.timeline(run.id):
        transcript.apply(recorded.event)
    return transcript


@dataclass
class ActiveRun:
    """A run that this process is working on, with all that its loop needs."""

    run: Run
    settings: Settings
    ledger: Ledger
    transcript: Transcript
    draft: Draft
    model: Model
    judge: Judge
    tools: Mapping[str, Tool]
    redact: Redactor
    report: Callable[[Progress], None]
    instructions: str | None = None
    """The caller's own system prompt, in place of ours."""
    cascade: Cascade | None = None
    branch: str = ""
    """The branch that the workspace was on when this work began."""
    _deadline: float = field(init=False)

    def __post_init__(self) -> None:
        used = self.transcript.spending.seconds
        self._deadline = time.monotonic() + self.settings.max_time - used

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    async def record(self, event: Event) -> None:
        await self.ledger.unlocked()
        self.ledger.record(self.run.id, event)
        self.transcript.apply(event)

    async def read_inbox(self) -> None:
        """Take in what the person has written since the last round."""
        if self.ledger.messages_waiting(self.run.id):
            await self.ledger.unlocked()
            for message in self.ledger.take_messages(self.run.id):
                self.transcript.apply(message)

    async def observe(
        self,
        tool: str,
        arguments: str,
        result: ToolResult,
        outcome: CallResult | None = None,
        scripts: Mapping[str, str] | None = None,
        **about_the_call: Any,
    ) -> None:
        output = self.redact(result.text)
        if (excess := len(output) - LONGEST_OBSERVATION) > 0:
            half = LONGEST_OBSERVATION // 2
            output = f"{output[:half]}\n[… {excess:,} characters were not kept …]\n{output[-half:]}"
        observation = Observation(
            self.transcript.next_observation,
            tool,
            arguments,
            output,
            outcome or ("failed" if result.failed else "ok"),
            result.source,
            tuple(f"{i.media_type} {self.draft.blobs.add(i.data)}" for i in result.images),
            self.run.id,
            dict(scripts or {}),
        )
        await self.record(Observed(observation, **about_the_call))

    def used(self) -> Usage:
        """What has been spent of `max_cost`, which all the attempts at a task share."""
        if self.run.best_of:
            return self.ledger.used_by_attempts(self.run)
        return self.transcript.spending.usage

    def check_caps(self, *, steps: bool = False) -> None:
        """Raise if the run may not make another call. Only the agent's own calls are steps."""
        used, caps = self.transcript.spending, self.settings
        if steps and used.steps >= caps.max_steps:
            raise LimitReached(f"Stopped at the cap of {caps.max_steps} steps (max_steps).")
        SpendingCap(caps.max_cost, "max_cost").check(self.used())
        if self.seconds_left <= 0:
            raise self.out_of_time()

    def out_of_time(self) -> LimitReached:
        return LimitReached(f"Stopped at the cap of {self.settings.max_time:g} s (max_time).")
