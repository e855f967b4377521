"""Reads a scenario from a dataset folder in ServeLearnBench's published format."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from engine.base.errors import UsageError
from engine.base.jsonl import first_problem
from engine.base.text import shorten
from engine.lab.files import read_text
from engine.lab.records import read_records
from engine.lab.serve_learn.banking import Bank, Json, reason_codes, sections
from engine.learning.method import Phase, Task
from engine.records.model import ToolSpec

T = TypeVar("T")

FINGERPRINTS = "fingerprints.json"


@dataclass(frozen=True)
class ExpectedCall:
    """A tool call that is part of a problem's right answer."""

    name: str
    kwargs: Json


class _Metadata(BaseModel):
    case_id: str


class Evaluator(BaseModel):
    """A problem's answer key, and the slice of the benchmark that it counts in."""

    slice: Literal["adapt", "general", "reopen"]
    family: str | None = None
    actions: list[ExpectedCall]
    answer: None = None
    metadata: _Metadata


class Problem(BaseModel):
    """A benchmark task with its answer key. A method gets only its `public` part."""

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


class _Function(BaseModel):
    function: ToolSpec


_PROBLEM = TypeAdapter(Problem)
_TABLES = TypeAdapter(dict[str, Json])


@dataclass(frozen=True)
class Scenario:
    """One setting of the benchmark: its world, tools, manuals, windows and problems."""

    name: str
    system_prompt: str
    world: Json
    tools: list[Json]
    manuals: dict[str, str]
    windows: list[Window]
    problems: list[Problem]

    @property
    def specs(self) -> list[ToolSpec]:
        return [_Function(**tool).function for tool in self.tools]

    def select(self, split: Phase, window: int | None = None) -> list[Problem]:
        return [p for p in self.problems if p.split == split and window in (None, p.window)]

    def bank(self, problem: Problem) -> Bank:
        case_id = problem.evaluator.metadata.case_id
        return Bank(self.world, case_id, self.manuals, reason_codes(problem.tier))

    def solved(self, problem: Problem) -> Bank:
        """The world as the right answer leaves it."""
        bank = self.bank(problem)
        for action in problem.evaluator.actions:
            if action.name in ("finish", "respond"):
                continue
            result = bank.call(action.name, action.kwargs)
            if result.failed:
                raise UsageError(
                    f"The answer to task {shorten(problem.task_id, 60)} cannot be replayed "
                    f"({shorten(result.text, 200)}). Get a fresh copy of the dataset."
                )
        return bank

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
            **{name: _hash(value) for name, value in parts.items()},
        }

    def fingerprint(self) -> str:
        """A hash of the whole scenario, so that a run is never resumed on other data."""
        return _hash([self.summary(), self.manuals, [p.model_dump() for p in self.problems]])[:16]


def scenario_names(folder: Path) -> list[str]:
    names = sorted(path.parent.name for path in folder.glob("data/*/serving.jsonl"))
    if not names:
        raise UsageError(f"{folder} has no data/*/serving.jsonl. Name a dataset folder.")
    return names


def why_unsupported(name: str) -> str | None:
    lacking = {"retail": "the rules of its tools", "pitch": "its judge's prompt and weights"}
    if not (part := lacking.get(name.lower().partition("_")[0])):
        return None
    return (
        f"{name} needs the benchmark's own code, since the dataset lacks {part}. "
        "Run it with `slb`; the Banking scenarios run here."
    )


def read_scenario(folder: Path, name: str) -> Scenario:
    """Bad data is refused here, before any model is called."""
    if refusal := why_unsupported(name):
        raise UsageError(refusal)
    if name not in (names := scenario_names(folder)):
        raise UsageError(f"{folder} has no scenario {name}. It has {', '.join(names)}.")
    setting = folder / "environments" / name
    serving, tests = (_problems(folder / "data" / name / f"{n}.jsonl") for n in ("serving", "test"))
    scenario = Scenario(
        name,
        read_text(setting / "system_prompt.txt"),
        _read(setting / "world.json", _TABLES.validate_json),
        _read(setting / "tools.json", _tools),
        {doc: read_text(setting / f"{doc}.md") for doc in ("policy", "workflow")},
        _read(setting / "windows.json", TypeAdapter(list[Window]).validate_json),
        [*sorted(serving, key=lambda problem: problem.timestamp), *tests],
    )
    _check(scenario)
    if (index := folder / FINGERPRINTS).exists():
        _check_whole(scenario, index)
    return scenario


def _check(scenario: Scenario) -> None:
    problems, numbers = scenario.problems, [window.window for window in scenario.windows]
    if len({(problem.split, problem.task_id) for problem in problems}) < len(problems):
        raise UsageError(f"{scenario.name} repeats a task_id. Get a fresh copy of the dataset.")
    if numbers != list(range(len(numbers))) or not {p.window for p in problems} <= set(numbers):
        raise UsageError(f"The windows.json of {scenario.name} must list each window, from 0.")
    if not problems or "finish" not in (spec.name for spec in scenario.specs):
        raise UsageError(f"{scenario.name} lacks tasks or the finish tool. Get a fresh copy.")
    if bare := [doc for doc, text in scenario.manuals.items() if not sections(text)]:
        raise UsageError(f"The {bare[0]}.md of {scenario.name} has no sections. Get a fresh copy.")
    for problem in problems:
        scenario.solved(problem)


def _check_whole(scenario: Scenario, index: Path) -> None:
    """A copy that was cut short or edited would give another score, with no other sign."""
    listed = _read(index, TypeAdapter(Json).validate_json).get(scenario.name)
    for name, found in scenario.summary().items():
        if isinstance(listed, dict) and listed.get(name, found) != found:
            raise UsageError(
                f"{scenario.name} differs from {index} in `{name}`. Get a fresh copy of the "
                "dataset, or remove that entry if you meant the change."
            )


def _tools(text: str) -> list[Json]:
    TypeAdapter(list[_Function]).validate_json(text)
    return list(json.loads(text))


def _problems(path: Path) -> Iterator[Problem]:
    return (problem for _, problem in read_records(path, _PROBLEM, ()))


def _read(path: Path, parse: Callable[[str], T]) -> T:
    try:
        return parse(read_text(path))
    except ValidationError as error:
        cause = first_problem(error)
    raise UsageError(f"Cannot read {path}: {cause}. Get a fresh copy of the dataset.")


def _hash(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
