"""What the protocol needs of a scenario, whether it comes from files or the benchmark's code."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field

from engine.learning.method import Phase, Task
from engine.records.model import ToolSpec
from engine.tools.tool import ToolResult

Json = dict[str, Any]


class Evaluator(BaseModel):
    """The slice of the benchmark that a problem counts in."""

    slice: str | None
    family: str | None = None


class Problem(BaseModel):
    """A benchmark task with its secrets. A method gets only its `public` part."""

    task_id: str
    tier: str
    split: Phase
    window: int
    timestamp: int
    instruction: str = Field(min_length=1)
    evaluator: Evaluator

    @property
    def category(self) -> str:
        return "hidden" if self.evaluator.slice == "adapt" else "fully_specified"

    def public(self) -> Task:
        return Task(self.task_id, "", self.instruction)


class Window(BaseModel):
    """A stretch of the task stream during which the secret rules stay the same."""

    window: int
    first_position: int
    oracle_bulletin: str


class FunctionTool(BaseModel):
    """A tool as Chat Completions lists it."""

    function: ToolSpec


@dataclass(frozen=True)
class Grade:
    """An episode's reward from 0 to 1, the grader's account of it, and what a judge used."""

    reward: float
    detail: Json
    judge_tokens: dict[str, int] = field(default_factory=dict)


class Environment(ABC):
    """The world of one episode, with its grader."""

    @abstractmethod
    def call(self, name: str, arguments: Json) -> ToolResult:
        """Run any tool but `finish`."""

    @abstractmethod
    def finish(self, arguments: Json) -> str | None:
        """Take the final answer, or say why it is refused."""

    @abstractmethod
    def grade(self) -> Grade:
        """Grade the episode as it stands. This may block."""


AnyProblem = TypeVar("AnyProblem", bound=Problem)


@dataclass(frozen=True)
class Scenario(ABC, Generic[AnyProblem]):
    """One setting of the benchmark: its world, tools, manuals, windows and problems."""

    name: str
    system_prompt: str
    world: Json
    tools: list[Json]
    manuals: dict[str, str]
    windows: list[Window]
    problems: list[AnyProblem]

    @property
    @abstractmethod
    def domain(self) -> str: ...

    @property
    @abstractmethod
    def docs_toc(self) -> Any:
        """The index of the manuals."""

    @abstractmethod
    def start(self, problem: AnyProblem) -> Environment:
        """A fresh world for one episode. This may block."""

    @property
    def specs(self) -> list[ToolSpec]:
        return [FunctionTool(**tool).function for tool in self.tools]

    def select(self, split: Phase, window: int | None = None) -> list[AnyProblem]:
        return [p for p in self.problems if p.split == split and window in (None, p.window)]

    def summary(self) -> Json:
        """What `fingerprints.json` says of it."""
        parts = {
            "world": self.world,
            "system_prompt": self.system_prompt,
            "tools": self.tools,
            "oracle_bulletins": [window.oracle_bulletin for window in self.windows],
        }
        return {
            "n_windows": len(self.windows),
            "n_serving": len(self.select("serving")),
            "n_test": len(self.select("test")),
            **{name: hash_of(value) for name, value in parts.items()},
        }

    def fingerprint(self) -> str:
        """A hash of the whole scenario, so that a run is never resumed on other data."""
        return hash_of([self.summary(), self.manuals, [p.model_dump() for p in self.problems]])[:16]


def hash_of(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
