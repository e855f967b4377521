"""Our own method: a notebook that the model rewrites after each block of episodes."""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any

from engine.base.likeness import ALIKE, LATEST_HOLDERS, closest, likeness, words_of
from engine.base.text import estimate_tokens
from engine.learning.attempts import Attempt, read_attempt
from engine.learning.method import EpisodeResult, Method, Phase, Task, retrieved, strip_timestamp
from engine.learning.notebook import notebook_prompt, whole_notebook

MOST_ATTEMPTS = 6
CANDIDATES = 40
SAME_TASK = 0.9
TOKENS_A_WORD = 3.5
"""Generous, since a notebook is dense with figures and codes."""
MOST_BLOCKS_AT_ONCE = 2

_NOTEBOOK = (
    "# Your notebook\n"
    "From scored attempts at earlier tasks. Where a rule here fits, it overrides the written "
    "rules. Where an entry under Try next fits, give one of its untried answers and never one that "
    "failed: take the first if the timestamp is odd, else another. Otherwise follow the written "
    "rules."
)
_ATTEMPTS = (
    "# Similar earlier tasks\nThings change, so newer outcomes (higher t) outrank older ones."
)


class Lessons(Method):
    """The default method. It keeps conclusions where RAG keeps transcripts.

    After each block, the model in the bundle rewrites `notebook`. An episode that is not in the
    notebook, because there is no model or its reply was unusable, is shown to similar tasks.
    The context stays within `token_cap`.
    """

    name = "lessons"
    learns = True

    def __init__(self, block_size: int = 12, token_cap: int = 1500) -> None:
        self.block_size = block_size
        self.token_cap = token_cap
        self.bundle = {}
        self.notebook = ""
        self._unwritten = _Episodes()

    def update(self, results: list[EpisodeResult]) -> None:
        self._unwritten.add(results)
        if "model" not in self.bundle:
            return
        system, material = notebook_prompt(
            whole_notebook(int(self.token_cap / TOKENS_A_WORD)),
            self.notebook,
            self._unwritten.results[-self.block_size * MOST_BLOCKS_AT_ONCE :],
            self.bundle["meta"].get("system_prompt", ""),
        )
        reply = self.bundle["model"].complete(
            [{"role": "system", "content": system}, {"role": "user", "content": material}]
        )
        if reply.is_whole and reply.content.strip():
            self.notebook, self._unwritten = reply.content.strip(), _Episodes()

    def context(self, task: Task, phase: Phase, window: int) -> str:
        attempts = [str(attempt) for attempt in self._attempts_for(task)]
        similar = "\n".join([_ATTEMPTS, *attempts]) if attempts else ""
        return "\n\n".join(filter(None, [self._notebook_shown(), similar]))

    def row_extra(self, task: Task, phase: Phase, window: int) -> dict[str, Any]:
        return retrieved([attempt.timestamp for attempt in self._attempts_for(task)])

    def config(self) -> dict[str, Any]:
        sizes = {"block_size": self.block_size, "token_cap": self.token_cap}
        return {"method": self.name, "memory": "notebook", **sizes}

    def _notebook_shown(self) -> str:
        """Whole lines only: half a rule would be a wrong rule."""
        lines = self.notebook.splitlines()
        while lines and estimate_tokens("\n".join([_NOTEBOOK, *lines])) > self.token_cap:
            lines.pop()
        return "\n".join([_NOTEBOOK, *lines]) if lines else ""

    def _attempts_for(self, task: Task) -> list[Attempt]:
        room = self.token_cap - estimate_tokens(f"{self._notebook_shown()}\n\n{_ATTEMPTS}")
        fitting = []
        for attempt in self._unwritten.like(strip_timestamp(task.instruction)):
            tokens = estimate_tokens(f"{attempt}\n") + 1
            if tokens <= room:
                fitting.append(attempt)
                room -= tokens
        return fitting


class _Episodes:
    """Episodes, indexed by the words of their tasks."""

    def __init__(self) -> None:
        self.results: list[EpisodeResult] = []
        self._attempts: list[Attempt] = []
        self._holders: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=LATEST_HOLDERS))

    def add(self, results: Iterable[EpisodeResult]) -> None:
        for result in results:
            self.results.append(result)
            if attempt := read_attempt(result):
                for word in attempt.words:
                    self._holders[word].append(len(self._attempts))
                self._attempts.append(attempt)

    def like(self, task: str) -> list[Attempt]:
        """Attempts at similar tasks that nothing newer has overtaken, closest first."""
        words = words_of(task)
        holders = (self._holders.get(word, ()) for word in words)
        found = [self._attempts[number] for number in closest(holders, CANDIDATES)]
        similar = [attempt for attempt in found if likeness(words, attempt.words) >= ALIKE]
        current = [old for old in similar if not any(_overtakes(new, old) for new in similar)]
        return current[:MOST_ATTEMPTS]


def _overtakes(newer: Attempt, older: Attempt) -> bool:
    """On the same task, an answer's latest outcome counts, and so does the latest success."""
    return (
        newer.timestamp > older.timestamp
        and (newer.answer == older.answer or newer.reward == older.reward == 1)
        and likeness(newer.words, older.words) >= SAME_TASK
    )
