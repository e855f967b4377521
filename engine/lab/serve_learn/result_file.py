"""Writes the result file that `engine.learning.read_rows` reads."""

import json
from collections.abc import Iterable
from typing import Any

from engine.base.errors import Refused
from engine.base.jsonl import JsonlFile
from engine.learning.results import ResultRow, read_rows


class ResultFile(JsonlFile):
    """A benchmark's results: a header with the run's config, then a row for each episode."""

    def check_unused(self) -> None:
        if self.path.exists() and self.path.stat().st_size:
            raise Refused(f"{self.path} already has results. Pass --resume, or another --out.")

    def earlier_rows(self, config: dict[str, Any]) -> list[ResultRow]:
        """What an earlier run left. A file that was made with another config is refused."""
        if self.is_empty():
            return []
        earlier, rows = read_rows(self.path)
        as_stored = json.loads(json.dumps(config, default=str))
        names = sorted(earlier.keys() | as_stored.keys())
        if differing := [name for name in names if earlier.get(name) != as_stored.get(name)]:
            raise Refused(
                f"{self.path} was made with another {', '.join(differing)}. "
                "Resume with the same, or pass another --out."
            )
        return rows

    def start(self, config: dict[str, Any], kept: Iterable[ResultRow]) -> None:
        self.replace([{"config": config}, *kept])
