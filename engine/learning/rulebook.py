"""What recent attempts add up to: for each cue, what works now and what has failed."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from engine.base.likeness import ALIKE, likeness
from engine.learning.attempts import Attempt
from engine.learning.cues import Cue, find_cues

LEAST_USUAL = 3


@dataclass(eq=False, repr=False)
class Lesson:
    """What has worked and what has failed on the tasks that fit one cue."""

    cue: str
    successes: list[Attempt] = field(default_factory=list)
    """Those of the answer that works now, newest first. Empty while none is known to."""
    failed: dict[str, int] = field(default_factory=dict)
    """Answers that have failed since things last changed, and when each last did."""
    superseded: Attempt | None = None
    """The last success of the answer that used to work."""
    signs: dict[str, float] = field(default_factory=dict)
    """For a word of a task, the chance that the task meets the cue."""

    def chance(self, words: Set[str]) -> float:
        return max((self.signs.get(word, 0) for word in words), default=0)


class Rulebook:
    """The usual answer in past attempts, and a lesson for each kind of task that differs."""

    def __init__(self, attempts: Sequence[Attempt] = ()) -> None:
        answers = Counter(attempt.answer for attempt in attempts if attempt.worked)
        usual, times = answers.most_common(1)[0] if answers else ("", 0)
        self.usual = usual if times >= LEAST_USUAL else None
        cues = _without_exceptions(find_cues(attempts, usual), usual) if self.usual else []
        self.covered = {attempt for cue in cues for attempt in cue.attempts}
        self.finds = _finds([a for a in attempts if a not in self.covered], usual)
        everywhere = Counter(word for attempt in attempts for word in attempt.words)
        self.lessons = [_lesson(cue, everywhere) for cue in cues if cue.attempts]


def _finds(attempts: Sequence[Attempt], usual: str) -> list[Attempt]:
    """The latest success of each unusual answer, unless it has since failed on a similar task."""
    latest: dict[str, Attempt] = {}
    for attempt in attempts:
        found = latest.get(attempt.answer)
        if attempt.worked and attempt.answer != usual:
            latest[attempt.answer] = attempt
        elif found and likeness(found.words, attempt.words) >= ALIKE:
            del latest[attempt.answer]
    return list(latest.values())


def _without_exceptions(cues: list[Cue], usual: str) -> list[Cue]:
    """A success that meets several cues belongs to the one where its answer is most at home."""
    homes: dict[Attempt, tuple[float, Cue]] = {}
    for cue in cues:
        unusual = [a for a in cue.attempts if a.worked and a.answer != usual]
        answers = Counter(attempt.answer for attempt in unusual)
        for attempt in unusual:
            share = answers[attempt.answer] / (len(unusual) + 1)
            if attempt not in homes or share > homes[attempt][0]:
                homes[attempt] = share, cue
    return [
        Cue(cue.text, [a for a in cue.attempts if a not in homes or homes[a][1] is cue])
        for cue in cues
    ]


def _lesson(cue: Cue, everywhere: Counter[str]) -> Lesson:
    """Read back from the newest attempt, and stop at the first that a newer one contradicts."""
    here = Counter(word for attempt in cue.attempts for word in attempt.words)
    lesson = Lesson(cue.text, signs={word: n / (everywhere[word] + 2) for word, n in here.items()})
    for attempt in reversed(cue.attempts):
        right = lesson.successes[0].answer if lesson.successes else None
        if not attempt.worked:
            if attempt.answer == right:
                break
            lesson.failed.setdefault(attempt.answer, attempt.timestamp)
        elif attempt.answer in lesson.failed or right not in (None, attempt.answer):
            lesson.superseded = attempt
            break
        else:
            lesson.successes.append(attempt)
    return lesson
