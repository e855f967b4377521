"""The result file: a header, then a line of JSON for each episode as it ends."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from engine.base.errors import Refused, UsageError
from engine.base.files import write_private
from engine.lab.files import BadLine, whole_lines
from engine.lab.records import first_problem
from engine.learning.method import Phase

Row = dict[str, Any]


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


def read_rows(path: str | os.PathLike[str]) -> tuple[Row, list[Row]]:
    """The header's config and the rows. A last line that a crash has torn is passed over."""
    lines, rows = whole_lines(path := Path(path)), dict[tuple[str, str], Row]()
    try:
        _Header.model_validate(config := json.loads(next(lines, (0, b""))[1])["config"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageError(f"{path} is not UTF-8 JSONL that starts with a result header.") from None
    for number, line in lines:
        try:
            scored = _Scored.model_validate(row := json.loads(line))
        except ValidationError as error:
            raise BadLine(path, number, first_problem(error)) from None
        except (ValueError, RecursionError):
            raise BadLine(path, number, "it is not JSON") from None
        if rows.setdefault((scored.phase, scored.task_id), row) is not row:
            raise BadLine(path, number, "an earlier line has the same phase and task_id")
    return config, list(rows.values())


class ResultFile:
    def __init__(self, path: Path, config: Row) -> None:
        self.path = path
        self._config: Row = json.loads(json.dumps(config, default=str))
        self._header = _line({"config": self._config})

    def earlier_rows(self, *, resume: bool) -> list[Row]:
        """What an earlier run left, if this one may go on from it."""
        size = self.path.stat().st_size if self.path.exists() else 0
        if size and not resume:
            raise Refused(f"{self.path} already has results. Pass --resume, or another --out.")
        if not size or (
            size < len(self._header) and self._header.startswith(self.path.read_bytes())
        ):
            return []
        config, rows = read_rows(self.path)
        names = sorted(config.keys() | self._config.keys())
        if differing := [name for name in names if config.get(name) != self._config.get(name)]:
            raise Refused(
                f"{self.path} was made with another {', '.join(differing)}. "
                "Resume with the same, or pass another --out."
            )
        return rows

    def start(self, kept: Iterable[Row]) -> None:
        write_private(self.path, b"".join([self._header, *map(_line, kept)]), durable=True)

    def append(self, row: Row) -> None:
        with self.path.open("ab") as file:
            file.write(_line(row))


def _line(value: Row) -> bytes:
    return f"{json.dumps(value, default=str)}\n".encode()
