"""The file of trial tasks: what the agent is given, and what the oracle expects."""

import json
import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Self

import regex
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from engine.base.errors import UsageError
from engine.base.text import shorten
from engine.config.settings import OneOrMore
from engine.judging.thresholds import fingerprint
from engine.lab.files import read_text
from engine.lab.panels import ChoiceOptions
from engine.workspace.paths import LONGEST_NAME, is_in_git, parents

SHIPPED = Path(__file__).with_name("tasks.toml")
LARGEST_FILE = 20_000_000
RESULT_REQUEST = "End your answer with the line `Result: VALUE`, giving that one value alone."

INTENTS = {
    "answer": "Find something out and report it, changing no file.",
    "create": "Write a new file.",
    "edit": "Change the content of files that exist.",
    "move": "Move or rename files.",
    "delete": "Delete files.",
}
OTHER_TARGETS = {
    "several": "More than one of these files or folders, equally.",
    "other": "None of these files or folders.",
}
MOST_TARGETS = 250

_SHAPES = {
    "id": "use letters, digits, dots and dashes, 64 at most",
    "request": "say what the agent is to do",
    "result": "write one line that is not empty",
}
_DOTTED = ' (a path with a dot goes in quotes, as in files."notes.txt")'


def _check_path(path: str) -> str:
    names = path.split("/")
    if {"", ".", ".."} & set(names) or "\\" in path or not path.isprintable() or is_in_git(path):
        raise ValueError("write a path inside the workspace, such as docs/notes.txt")
    if any(len(name.encode()) > LONGEST_NAME for name in names):
        raise ValueError(f"a name can be {LONGEST_NAME} bytes long at most")
    return path


def _check_json(text: str) -> str:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None
    return text


def _check_pattern(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"it is not a regular expression ({error})") from None
    return pattern


WorkspacePath = Annotated[str, AfterValidator(_check_path)]
Phrases = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], OneOrMore]


class _TomlTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Expectation(_TomlTable):
    """Rules for one file. All that are given must hold."""

    equals: str | None = None
    equals_json: Annotated[str, AfterValidator(_check_json)] | None = None
    contains: Phrases = ()
    lacks: Phrases = ()
    matches: Annotated[str, AfterValidator(_check_pattern)] | None = None
    absent: bool = False

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.absent and self.model_fields_set != {"absent"}:
            raise ValueError("a file that is absent takes no other rule")
        return self


class HelperTerms(_TomlTable):
    """For an arm with the intent helper: its options, and the right ones if they are known."""

    intents: ChoiceOptions = None
    targets: ChoiceOptions = None
    intent: str | None = None
    target: str | None = None


class TrialTask(_TomlTable):
    """A request with the files that it starts from, and the rules that grade the result."""

    id: str = Field(pattern=r"^\w[\w.-]{0,63}$")
    request: str = Field(pattern=r"\S", max_length=100_000)
    files: dict[WorkspacePath, str] = {}
    result: str | None = Field(None, pattern=r"^[^\n]*\S[^\n]*$")
    expect: dict[WorkspacePath, Expectation] = {}
    helper: HelperTerms = HelperTerms()

    @model_validator(mode="after")
    def _is_gradable(self) -> Self:
        if self.result is None and not self.expect:
            raise ValueError("give it a result or an expect table, or nothing can grade it")
        if clash := self.files.keys() & {folder for path in self.files for folder in parents(path)}:
            raise ValueError(f"{min(clash)} is both a file and a folder")
        for name, label in self.helper_labels.items():
            if label not in self.helper_options[name]:
                raise ValueError(f"helper.{name} is not one of the helper's {name}s")
        return self

    @property
    def prompt(self) -> str:
        request = self.request.strip()
        return request if self.result is None else f"{request}\n{RESULT_REQUEST}"

    @property
    def helper_options(self) -> dict[str, dict[str, str]]:
        """By default, a target is a file or folder at the top of the workspace."""
        tops = list(dict.fromkeys("".join(path.partition("/")[:2]) for path in self.files))
        usual_targets = {top: f"Mainly {top}" for top in tops[:MOST_TARGETS]} | OTHER_TARGETS
        return {
            "intent": self.helper.intents or INTENTS,
            "target": self.helper.targets or usual_targets,
        }

    @property
    def helper_labels(self) -> dict[str, str]:
        return self.helper.model_dump(include={"intent", "target"}, exclude_none=True)

    def digest(self, *, with_helper: bool) -> str:
        return fingerprint(self.model_dump(exclude=None if with_helper else {"helper"}))


def load_tasks(path: Path = SHIPPED) -> list[TrialTask]:
    try:
        document = tomllib.loads(read_text(path, LARGEST_FILE))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    tables = document.get("task")
    if document.keys() != {"task"} or not isinstance(tables, list) or not tables:
        raise UsageError(f"{path} must hold [[task]] tables and nothing else.")
    tasks = [_task(table, f"Task {number} of {path}") for number, table in enumerate(tables, 1)]
    [(commonest, times)] = Counter(task.id for task in tasks).most_common(1)
    if times > 1:
        raise UsageError(f"{path} has {times} tasks named {commonest}. Give each its own id.")
    return tasks


def _task(table: object, where: str) -> TrialTask:
    try:
        return TrialTask.model_validate(table)
    except ValidationError as error:
        problem = error.errors()[0]
    field = shorten(".".join(str(part) for part in problem["loc"] if part != "[key]"), 120)
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_pattern_mismatch":
        cause = _SHAPES[field]
    elif problem["type"] == "missing":
        cause = "it is missing"
    elif problem["type"] == "extra_forbidden":
        cause = "there is no such field"
    # TOML reads `files.notes.txt` as a table inside a table.
    is_nested = isinstance(problem["input"], dict) and field.startswith(("files.", "expect."))
    if is_nested and problem["type"] in ("string_type", "extra_forbidden"):
        cause += _DOTTED
    at = f" at {field}" if field else ""
    raise UsageError(f"{where} is wrong{at}: {cause[0].lower()}{cause[1:]}.")
