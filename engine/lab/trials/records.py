"""A trial's file: its plan on the first line, and then a line as each run starts and ends."""

import os
import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from engine.base.errors import UsageError
from engine.base.jsonl import BadLine, JsonlFile
from engine.records.usage import Usage

MOST_RUNS = 100_000

_OPENING = re.compile(rb'\s*\{\s*"kind":\s*"trial"')


class PlannedRun(NamedTuple):
    """One run in a trial's plan: a task, with a fault, in an arm. The file calls it a cell."""

    task: str
    fault: str
    repeat: int
    arm: str


class _Line(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class TrialPlan(_Line):
    """All that is fixed beforehand. A trial is only resumed under an equal plan."""

    kind: Literal["trial"] = "trial"
    model: str
    settings: dict[str, Any]
    arms: dict[str, str]
    """A description of each arm's judges."""
    tasks: dict[str, str]
    """A hash of each task, oracle included."""
    cells: list[PlannedRun] = Field(min_length=1)


class GradedAnswer(_Line):
    """One answer of a run. Each after the first is a repair of the one before."""

    answer: str
    diffs: dict[str, str]
    outcome: str
    judge: str
    escalated: bool
    complaints: list[str]
    """What the oracle found wrong. With none, this answer was correct."""


class TrialRun(_Line):
    """How one run of a trial ended. The line written at its start says `interrupted`."""

    kind: Literal["run"] = "run"
    number: int
    """Shared by the lines for a run's start and end."""
    cell: PlannedRun
    started_at: str
    ending: Literal["interrupted", "outage", "failed", "held", "delivered"] = "interrupted"
    cause: str = ""
    correct: bool = False
    passed: bool = False
    injected: bool = False
    repairs: int = 0
    seconds: float = 0.0
    agent_usage: Usage = Usage()
    judge_usage: Usage = Usage()
    helper: dict[str, str | None] = {}
    """The intent helper's answers, in an arm that has one."""
    helper_right: bool | None = None
    complaints: list[str] = []
    attempts: list[GradedAnswer] = []
    timeline: list[dict[str, Any]] = []

    @property
    def measured(self) -> bool:
        return self.ending not in ("interrupted", "outage")

    @property
    def delivered(self) -> bool:
        return self.ending == "delivered"


@dataclass
class TrialFile:
    """A trial's file as it was read: the plan, and the runs on record."""

    path: Path
    plan: TrialPlan
    runs: dict[int, TrialRun]
    """Every run that was started, those that were later made again included."""

    @staticmethod
    def create(path: Path, plan: TrialPlan) -> None:
        JsonlFile(path).replace([plan])

    @classmethod
    def read(cls, path: Path) -> Self:
        lines = JsonlFile(path).lines()
        try:
            plan = TrialPlan.model_validate_json(next(lines, (0, b""))[1])
        except ValidationError:
            raise UsageError(
                f"{path} is not UTF-8 JSONL that starts with a trial's plan."
            ) from None
        records, planned = cls(path, plan, {}), set(plan.cells)
        for number, line in lines:
            try:
                record = TrialRun.model_validate_json(line)
            except ValidationError:
                record = None
            if record is None or record.cell not in planned:
                raise BadLine(path, number, "it is not a run of the plan")
            records.runs[record.number] = record
        return records

    def add(self, record: TrialRun) -> None:
        JsonlFile(self.path, durable=True).append(record)
        self.runs[record.number] = record

    @property
    def latest(self) -> dict[PlannedRun, TrialRun]:
        return {record.cell: record for record in self.runs.values()}

    @property
    def remaining(self) -> list[PlannedRun]:
        """A run that was measured is never made again, however badly it went."""
        done = {cell for cell, record in self.latest.items() if record.measured}
        return [cell for cell in self.plan.cells if cell not in done]


def is_trial(path: Path) -> bool:
    """Whether a file is a trial's. Only its first bytes are read, since it may be huge."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return bool(_OPENING.match(file.read(1000).removeprefix(BOM_UTF8)))
