"""Reads a scenario from a dataset folder in ServeLearnBench's published format."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from engine.base.errors import UsageError
from engine.base.jsonl import first_problem
from engine.base.text import shorten
from engine.lab.files import read_text
from engine.lab.records import read_records
from engine.lab.serve_learn.banking import Bank, BankEnvironment, reason_codes, sections
from engine.lab.serve_learn.scenario import Evaluator, FunctionTool, Json, Problem, Scenario, Window

T = TypeVar("T")

FINGERPRINTS = "fingerprints.json"


@dataclass(frozen=True)
class ExpectedCall:
    """A tool call that is part of a problem's right answer."""

    name: str
    kwargs: Json


class _Metadata(BaseModel):
    case_id: str


class AnswerKey(Evaluator):
    """The calls that solve a Banking problem, and the case that it is about."""

    slice: Literal["adapt", "general", "reopen"]
    actions: list[ExpectedCall]
    answer: None = None
    metadata: _Metadata


class BankProblem(Problem):
    """A Banking task with its answer key."""

    evaluator: AnswerKey


_PROBLEM = TypeAdapter(BankProblem)
_TABLES = TypeAdapter(dict[str, Json])


class BankScenario(Scenario[BankProblem]):
    """A Banking scenario, which runs from its files alone."""

    @property
    def domain(self) -> str:
        return "banking"

    @property
    def docs_toc(self) -> dict[str, list[str]]:
        return {doc: list(sections(text)) for doc, text in self.manuals.items()}

    def start(self, problem: BankProblem) -> BankEnvironment:
        return BankEnvironment(self.bank(problem), self.solved(problem))

    def bank(self, problem: BankProblem) -> Bank:
        case_id = problem.evaluator.metadata.case_id
        return Bank(self.world, case_id, self.manuals, reason_codes(problem.tier))

    def solved(self, problem: BankProblem) -> Bank:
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
        "Install servelearnbench; the Banking scenarios run without it."
    )


def read_scenario(folder: Path, name: str) -> BankScenario:
    """Bad data is refused here, before any model is called."""
    if refusal := why_unsupported(name):
        raise UsageError(refusal)
    if name not in (names := scenario_names(folder)):
        raise UsageError(f"{folder} has no scenario {name}. It has {', '.join(names)}.")
    setting = folder / "environments" / name
    serving, tests = (_problems(folder / "data" / name / f"{n}.jsonl") for n in ("serving", "test"))
    scenario = BankScenario(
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


def _check(scenario: BankScenario) -> None:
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


def _check_whole(scenario: BankScenario, index: Path) -> None:
    """A copy that was cut short or edited would give another score, with no other sign."""
    listed = _read(index, TypeAdapter(Json).validate_json).get(scenario.name)
    for name, found in scenario.summary().items():
        if isinstance(listed, dict) and listed.get(name, found) != found:
            raise UsageError(
                f"{scenario.name} differs from {index} in `{name}`. Get a fresh copy of the "
                "dataset, or remove that entry if you meant the change."
            )


def _tools(text: str) -> list[Json]:
    TypeAdapter(list[FunctionTool]).validate_json(text)
    return list(json.loads(text))


def _problems(path: Path) -> Iterator[BankProblem]:
    return (problem for _, problem in read_records(path, _PROBLEM, ()))


def _read(path: Path, parse: Callable[[str], T]) -> T:
    try:
        return parse(read_text(path))
    except ValidationError as error:
        cause = first_problem(error)
    raise UsageError(f"Cannot read {path}: {cause}. Get a fresh copy of the dataset.")
