"""How observations are written out for a judge: whole, or cut to what bears on the answer."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest
from typing import Any

from engine.base.errors import GeodeError
from engine.base.text import estimate_tokens
from engine.judging import passages
from engine.records.observations import Observation

BRIEF = 300
"""Characters of a call's arguments, or of a script, that are shown when room is short."""

_GAP_TOKENS = 12


class TooLong(GeodeError):
    """What must be judged whole does not fit."""


def cost(value: Any) -> int:
    """In tokens, as JSON."""
    return estimate_tokens(json.dumps(value, ensure_ascii=False))


def whole_entry(observation: Observation) -> dict[str, Any]:
    return _heading(observation) | {"output": observation.output}


def _heading(observation: Observation, longest: int | None = None) -> dict[str, Any]:
    # What the agent wrote to a file is in the diff, or in the scripts of the call that ran it.
    is_writing = observation.source == "draft"
    heading = {
        "number": observation.number,
        "tool": observation.tool,
        "arguments": _cut(observation.arguments, BRIEF if is_writing else longest),
        "scripts": {path: _cut(text, longest) for path, text in observation.scripts.items()},
        "note": observation.note,
    }
    return {name: value for name, value in heading.items() if value or name == "arguments"}


def _cut(text: str, longest: int | None) -> str:
    """The start and the end, where a script prints its result."""
    if longest is None or len(text) <= longest:
        return text
    half = longest // 2
    return f"{text[:half]}[… {len(text) - 2 * half} characters left out …]{text[-half:]}"


class Excerpts:
    """Spends a budget on passages. An observation's heading is paid for with its first one."""

    def __init__(self, observations: Sequence[Observation], room: int) -> None:
        self._observations = observations
        self._room = room
        self._texts: list[str] = []
        self._spans: list[range] = []
        for observation in observations:
            pieces = passages.split(observation.output) or [""]
            self._spans.append(range(len(self._texts), len(self._texts) + len(pieces)))
            self._texts += pieces
        self._owner = [owner for owner, span in enumerate(self._spans) for _ in span]
        self._kept: set[int] = set()
        self._headings: dict[int, dict[str, Any]] = {}

    def choose(self, claims: str, request: str) -> list[dict[str, Any]]:
        """An entry for each observation; an empty one where nothing was kept."""
        for observation, span in zip(self._observations, self._spans, strict=True):
            if observation.failed and not self._keep(self._failure_line(span)):
                raise TooLong("There are too many failed tool calls to show this judge each one.")
        ranked = list(dict.fromkeys(passages.by_relevance(self._texts, claims, request)))
        reserve = self._room // 3
        self._room -= reserve
        self._fill(iter(ranked))
        self._room += reserve
        self._show_how_they_ran([self._owner[index] for index in ranked], reserve * 2 // 3)
        newest_first = self._spans[::-1]
        self._fill(
            chain(
                (span[0] for span in newest_first),
                (span[-1] for span in newest_first),
                self._neighbours([index for index in ranked if index in self._kept]),
                ranked,
                (i for turn in zip_longest(*newest_first) for i in turn if i is not None),
            )
        )
        return [self._entry(owner) for owner in range(len(self._spans))]

    def _show_how_they_ran(self, most_telling: list[int], room: int) -> None:
        """An output is worth no more than the command or script that printed it."""
        for owner in dict.fromkeys([*most_telling, *reversed(range(len(self._spans)))]):
            observation = self._observations[owner]
            if owner not in self._headings and not (
                observation.scripts and self._keep(self._spans[owner][-1])
            ):
                continue
            for longest in (None, 8000, 2000):
                heading = _heading(observation, longest)
                price = cost(heading) - cost(self._headings[owner])
                if price <= min(room, self._room):
                    self._headings[owner] = heading
                    self._room -= price
                    room -= price
                    break

    def _failure_line(self, span: range) -> int:
        written = [index for index in reversed(span) if self._texts[index].strip()] or [span[0]]
        return next((i for i in written if passages.TROUBLE.search(self._texts[i])), written[0])

    def _neighbours(self, indexes: list[int]) -> Iterator[int]:
        for index in indexes:
            yield from (i for i in (index - 1, index + 1) if i in self._spans[self._owner[index]])

    def _fill(self, indexes: Iterator[int]) -> None:
        misses = 0
        while misses < 20 and (index := next(indexes, None)) is not None:
            misses += not self._keep(index)

    def _keep(self, index: int) -> bool:
        if index in self._kept:
            return True
        owner = self._owner[index]
        price = cost(self._texts[index]) + _GAP_TOKENS * (index - 1 not in self._kept)
        if (heading := self._headings.get(owner)) is None:
            heading = _heading(self._observations[owner], BRIEF)
            price += cost(heading) + 2 * _GAP_TOKENS
        if price > self._room:
            return False
        self._room -= price
        self._kept.add(index)
        self._headings[owner] = heading
        return True

    def _entry(self, owner: int) -> dict[str, Any]:
        if owner not in self._headings:
            return {}
        parts = []
        for kept, indexes in groupby(self._spans[owner], self._kept.__contains__):
            text = "".join(self._texts[index] for index in indexes)
            parts.append(text if kept else f"[… {len(text)} characters left out …]\n")
        return self._headings[owner] | {"output": "".join(parts)}
