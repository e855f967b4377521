"""ServeLearnBench's three reference methods."""

from typing import Any

from engine.learning.bm25 import Bm25
from engine.learning.method import (
    EpisodeResult,
    Method,
    Phase,
    Task,
    retrieved,
    score_line,
    strip_timestamp,
)

_PAST_CASES = (
    "# Past cases\n"
    "These are earlier episodes of your own, picked for their likeness to this task and shown "
    "with the score that each earned. The environment can change, and the timestamp line of "
    "each case tells you when it happened."
)


class Blind(Method):
    """Learns nothing and is told nothing: the floor."""

    name = "blind"


class Oracle(Method):
    """Is told the secret policy of the current window: the ceiling."""

    name = "oracle"

    def context(self, task: Task, phase: Phase, window: int) -> str:
        rules = self.bundle["rules"]
        return str(rules.oracle_note(rules.WINDOW_STARTS[window]))


class RAG(Method):
    """Keeps every episode, and shows those whose tasks are most like this one."""

    name = "rag"
    learns = True

    def __init__(self, top_k: int = 8, block_size: int = 12, char_cap: int = 100_000) -> None:
        self.top_k = top_k
        self.block_size = block_size
        self.char_cap = char_cap
        self._cases: list[EpisodeResult] = []
        self._index = Bm25()

    def update(self, results: list[EpisodeResult]) -> None:
        for result in results:
            self._cases.append(result)
            self._index.add(strip_timestamp(result.instruction))

    def context(self, task: Task, phase: Phase, window: int) -> str:
        cases = [self._shown(case) for case in self._retrieve(task)]
        return "\n\n".join([_PAST_CASES, *cases]) + "\n" if cases else ""

    def row_extra(self, task: Task, phase: Phase, window: int) -> dict[str, Any]:
        return retrieved([case.timestamp for case in self._retrieve(task)])

    def config(self) -> dict[str, Any]:
        sizes = {"top_k": self.top_k, "block_size": self.block_size, "char_cap": self.char_cap}
        return {"method": self.name, "retriever": "bm25", **sizes}

    def _retrieve(self, task: Task) -> list[EpisodeResult]:
        found = self._index.search(strip_timestamp(task.instruction), self.top_k)
        return [self._cases[index] for index, _ in found]

    def _shown(self, case: EpisodeResult) -> str:
        cut = "\n  (record truncated)" if len(case.record) > self.char_cap else ""
        return (
            f"## Case observed at stream position {case.timestamp} — {score_line(case.reward)}\n"
            f"{case.record[: self.char_cap]}{cut}"
        )
