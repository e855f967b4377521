"""Reads a result file: a header, then a line of JSON for each episode."""

import json
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from engine.base.errors import UsageError
from engine.base.jsonl import BadLine, JsonlFile, first_problem
from engine.learning.method import Phase

ResultRow = dict[str, Any]


class _Header(BaseModel):
    scenario: str
    method: str
    model: str


class _Scored(BaseModel, strict=True):
    phase: Phase
    window: int
    task_id: str
    category: Literal["hidden", "fully_specified"]
    reward: float = Field(ge=0, le=1)
    tokens: dict[str, int] | None = None
    method_tokens: dict[str, int] | None = None


def read_rows(path: str | os.PathLike[str]) -> tuple[dict[str, Any], list[ResultRow]]:
    """The header's config and the rows. A last line that a crash cut short is skipped."""
    path = Path(path)
    lines = JsonlFile(path).lines()
    _, header = next(lines, (0, b""))
    try:
        config = json.loads(header)["config"]
        _Header.model_validate(config)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageError(f"{path} is not UTF-8 JSONL that starts with a result header.") from None
    rows: dict[tuple[str, str], ResultRow] = {}
    for number, line in lines:
        try:
            row = json.loads(line)
            scored = _Scored.model_validate(row)
        except ValidationError as error:
            raise BadLine(path, number, first_problem(error)) from None
        except (ValueError, RecursionError):
            raise BadLine(path, number, "it is not JSON") from None
        if (scored.phase, scored.task_id) in rows:
            raise BadLine(path, number, "an earlier line has the same phase and task_id")
        rows[scored.phase, scored.task_id] = row
    return config, list(rows.values())
