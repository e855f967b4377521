"""Keeps a batch's answers as they come, under hashes of their states and never with their text."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from engine.base.errors import Refused
from engine.base.jsonl import JsonlFile

DAYS_KEPT = 30


@dataclass(frozen=True)
class StateAnswer:
    """What came of asking one judge about one state."""

    key: str
    """A hash of the state."""
    judge: str
    status: Literal["admitted", "not_admitted", "failed"]
    probabilities: Mapping[str, float] | None = None
    cause: str = ""
    seconds: float | None = None
    cost: float | None = None


class AnswerJournal:
    """The file of one judge's answers to one question. With no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self._file = JsonlFile(path) if path else None

    def read(self) -> dict[str, StateAnswer]:
        """The latest answer for each state. One on a damaged line is simply asked for again."""
        if self._file is None or self._file.is_empty():
            return {}
        shape, answers = TypeAdapter(StateAnswer), {}
        for _, line in self._file.lines():
            with suppress(ValidationError):
                answer = shape.validate_json(line)
                answers[answer.key] = answer
        return answers

    def add(self, answer: StateAnswer) -> None:
        if self._file:
            self._file.append(vars(answer))

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        """Wait for any other writer, whose answers then need not be paid for twice."""
        with ExitStack() as stack:
            while self._file:
                with suppress(Refused):
                    stack.enter_context(self._file.locked())
                    _remove_old_neighbours(self._file.path)
                    break
                await asyncio.sleep(0.2)
            yield


def _remove_old_neighbours(path: Path) -> None:
    oldest = time.time() - DAYS_KEPT * 24 * 3600
    for other in path.parent.glob("*.jsonl"):
        with suppress(OSError):
            if other != path and other.stat().st_mtime < oldest:
                other.unlink()
