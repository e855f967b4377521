"""Our own method. It keeps conclusions where RAG keeps transcripts, and calls no model."""

from collections import defaultdict, deque
from collections.abc import Iterator, Set
from typing import Any, NamedTuple

from engine.base.likeness import ALIKE, LATEST_HOLDERS, closest, likeness, words_of
from engine.base.text import estimate_tokens, shorten
from engine.learning.attempts import Attempt, read_attempt
from engine.learning.cues import is_surprise
from engine.learning.method import EpisodeResult, Method, Phase, Task, retrieved, strip_timestamp
from engine.learning.rulebook import Lesson, Rulebook

RULES_FROM_LATEST = 600
MOST_LESSONS = 8
MOST_CASES = 6
MOST_FINDS = 4
CANDIDATES = 40
SAME_TASK = 0.9

_HEADING = (
    "# Lessons from earlier tasks\n"
    "Things change, so newer outcomes (higher t) outrank older ones. Use a lesson only if it "
    "fits this task. Where nothing has worked yet, try what has not failed."
)


class _Entry(NamedTuple):
    text: str
    shows: Attempt | None = None


class Lessons(Method):
    """The default method: it shows short lessons and similar attempts, within a token cap."""

    name = "lessons"
    learns = True

    def __init__(self, block_size: int = 12, token_cap: int = 1500) -> None:
        self.block_size = block_size
        self.token_cap = token_cap
        self._attempts: list[Attempt] = []
        self._holders: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=LATEST_HOLDERS))
        self._rulebook = Rulebook()

    def update(self, results: list[EpisodeResult]) -> None:
        for attempt in filter(None, map(read_attempt, results)):
            for word in attempt.words:
                self._holders[word].append(len(self._attempts))
            self._attempts.append(attempt)
        self._rulebook = Rulebook(self._attempts[-RULES_FROM_LATEST:])

    def context(self, task: Task, phase: Phase, window: int) -> str:
        entries = [entry.text for entry in self._entries(task)]
        return "\n".join([_HEADING, *entries]) if entries else ""

    def row_extra(self, task: Task, phase: Phase, window: int) -> dict[str, Any]:
        return retrieved([entry.shows.timestamp for entry in self._entries(task) if entry.shows])

    def config(self) -> dict[str, Any]:
        return {"method": self.name, "block_size": self.block_size, "token_cap": self.token_cap}

    def _entries(self, task: Task) -> Iterator[_Entry]:
        words, book = words_of(strip_timestamp(task.instruction)), self._rulebook
        likeliest = sorted(book.lessons, key=lambda lesson: -lesson.chance(words))
        entries = [_lesson_entry(lesson) for lesson in likeliest[:MOST_LESSONS]]
        if entries:
            entries.append(_Entry(f"- Otherwise follow the written rules; {book.usual} is usual."))
        room = self.token_cap - estimate_tokens(_HEADING)
        for entry in [*entries, *map(_case_entry, self._cases(words))]:
            if (tokens := estimate_tokens(f"{entry.text}\n") + 1) <= room:
                room -= tokens
                yield entry

    def _cases(self, words: Set[str]) -> list[Attempt]:
        """Attempts at similar tasks that no lesson covers and nothing newer has overtaken."""
        book = self._rulebook
        holders = (self._holders.get(word, ()) for word in words)
        similar = [self._attempts[number] for number in closest(holders, CANDIDATES)]
        similar = [attempt for attempt in similar if likeness(words, attempt.words) >= ALIKE]
        if usual := book.usual:
            # An answer that was hard to find is worth showing however little its task is alike.
            finds = sorted(book.finds, key=lambda attempt: -likeness(words, attempt.words))
            similar.sort(key=lambda attempt: not is_surprise(attempt, usual))
            similar = list(dict.fromkeys([*finds[:MOST_FINDS], *similar]))
        chosen: list[Attempt] = []
        for attempt in similar:
            if attempt not in book.covered and not any(_overtakes(a, attempt) for a in similar):
                chosen.append(attempt)
            if len(chosen) == MOST_CASES:
                break
        return chosen


def _overtakes(newer: Attempt, older: Attempt) -> bool:
    """On the same task, an answer's latest outcome counts, and so does the latest success."""
    return (
        newer.timestamp > older.timestamp
        and (newer.answer == older.answer or (newer.worked and older.worked))
        and likeness(newer.words, older.words) >= SAME_TASK
        and newer.facts == older.facts
    )


def _lesson_entry(lesson: Lesson) -> _Entry:
    lines, latest = [f"- When {lesson.cue}:"], next(iter(lesson.successes), None)
    if latest:
        lines.append(
            f"  Works: {latest.answer}, {len(lesson.successes)}× in a row, "
            f"last at t={latest.timestamp} on: {shorten(latest.task, 160)}"
        )
    else:
        lines.append("  Nothing is known to work now.")
    if old := lesson.superseded:
        lines.append(f"  No longer works: {old.answer}, last right at t={old.timestamp}")
    if failed := [answer for answer in lesson.failed if not old or answer != old.answer]:
        lines.append(f"  Already failed: {'; '.join(failed)}")
    return _Entry("\n".join(lines), latest)


def _case_entry(attempt: Attempt) -> _Entry:
    facts = ", ".join(f"{name}={value}" for name, value in attempt.facts.items())
    lines = [
        f"- A similar task, t={attempt.timestamp}: {attempt.task}",
        facts and f"  Facts: {facts}",
        f"  {'Worked' if attempt.worked else 'Already failed'}: {attempt.answer}",
    ]
    return _Entry("\n".join(filter(None, lines)), attempt)
