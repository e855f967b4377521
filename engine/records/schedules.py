"""A schedule, and the handing on of its results."""

from dataclasses import dataclass
from typing import Any, Literal

from engine.records.timing import Timing

HandoffState = Literal["pending", "sending", "done", "failed"]


@dataclass(frozen=True)
class Schedule:
    """A task that runs by itself at set times, and where its results go."""

    id: int
    state: Literal["active", "paused", "finished"]
    task: str
    workspace: str
    timing: Timing
    next_at: float | None
    started_at: float
    """When it was added or last resumed. Earlier failures no longer count."""
    options: dict[str, Any]
    daily_cost: float
    append_to: str | None
    command: str | None
    notify: str | None
    note: str
    """Why it is paused, or why its last due time was skipped."""

    def upcoming(self) -> list[float]:
        if self.next_at is None:
            return []
        return [self.next_at, *self.timing.upcoming(self.next_at, 2)]


@dataclass(frozen=True)
class Handoff:
    """One sending of a scheduled run's result, or of a notice that the run needs a person."""

    id: int
    run_id: str
    kind: Literal["append", "command", "notice"]
    target: str
    state: HandoffState
    problem: str
