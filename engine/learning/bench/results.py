"""The result file: a header, then a line of JSON for each episode as it ends."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from engine.errors import Refused, UsageError
from engine.home import write_private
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
    category: str
    reward: float = Field(ge=0, le=1)


def read_rows(path: str | os.PathLike[str]) -> tuple[Row, list[Row]]:
    """The header's config and the rows. A last line that a crash has torn is passed over."""
    lines = Path(path).read_bytes().split(b"\n")
    config, rows = None, []
    for number, line in enumerate(lines, 1):
        try:
            if config is None:
                _Header.model_validate(config := json.loads(line)["config"])
            elif line.strip():
                _Scored.model_validate(row := json.loads(line))
                rows.append(row)
        except (ValueError, KeyError, TypeError, RecursionError):
            if number == 1:
                raise UsageError(f"{path} does not start with a result file's header.") from None
            if number < len(lines):
                raise UsageError(f"Line {number} of {path} is no result. Remove it.") from None
    return config or {}, rows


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
