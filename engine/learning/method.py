"""The interface of a way to learn. It is ServeLearnBench's, and serves daily work too."""

from dataclasses import dataclass, field
from typing import Any, Literal

Phase = Literal["serving", "test"]
SetupBundle = dict[str, Any]

_STAMP = "Current timestamp: "


@dataclass(frozen=True)
class Task:
    """A task as a method sees it. The grader's fields exist, and are always empty."""

    task_id: str
    user_id: str
    instruction: str
    actions: list[Any] = field(default_factory=list)
    answer: None = None
    z: dict[str, Any] = field(default_factory=dict)


@dataclass
class EpisodeResult:
    """All that a learner is told: what it did, and a reward from 0 to 1."""

    task_id: str
    instruction: str
    timestamp: int
    reward: float
    record: str


class Method:
    """A way to learn from past episodes. Subclass it to bring your own.

    `context` and `row_extra` may run on several threads.
    """

    name = "method"
    learns = False
    block_size = 12
    bundle: SetupBundle

    def setup(self, bundle: SetupBundle) -> None:
        """Called once, before anything else."""
        self.bundle = bundle

    def context(self, task: Task, phase: Phase, window: int) -> str:
        """Text to add to the agent's system prompt."""
        return ""

    def update(self, results: list[EpisodeResult]) -> None:
        """Learn from a block of episodes, given in stream order, while none is in flight."""

    def row_extra(self, task: Task, phase: Phase, window: int) -> dict[str, Any]:
        """Fields to add to an episode's row of results."""
        return {}

    def config(self) -> dict[str, Any]:
        """What must be the same for a run to be resumed."""
        return {"method": self.name}


def stamp(instruction: str, timestamp: int) -> str:
    return f"{_STAMP}{timestamp}\n\n{instruction}"


def strip_timestamp(text: str) -> str:
    return text.split("\n\n", 1)[-1] if text.startswith(_STAMP) else text


def score_line(reward: float) -> str:
    return f"Score: {reward * 100:g}/100."


def retrieved(timestamps: list[int]) -> dict[str, Any]:
    """The `row_extra` of a method that shows past episodes, best first."""
    return {"n_retrieved": len(timestamps), "retrieved_timestamps": timestamps}
