"""An episode in brief: the task, the answer and the reward."""

from dataclasses import dataclass

from engine.base.likeness import words_of
from engine.base.text import shorten
from engine.learning.method import EpisodeResult, strip_timestamp
from engine.learning.record import RecordedCall, calls_in

LONGEST_TASK = 240
LONGEST_ANSWER = 320

_LOOK_UPS = ("get_", "read_", "find_", "list_", "search_")
# A method is given only the record's text, in which the protocol marks a failure so.
_FAILURES = ("Error", "not executed:")


@dataclass(eq=False, repr=False)
class Attempt:
    """What the agent did in one finished episode, and what that earned."""

    timestamp: int
    task: str
    words: frozenset[str]
    answer: str
    reward: float

    def __str__(self) -> str:
        partly = f"Scored {self.reward * 100:.0f} of 100"
        outcome = {0.0: "Already failed", 1.0: "Worked"}.get(self.reward, partly)
        return f"- t={self.timestamp}: {self.task}\n  {outcome}: {self.answer}"


def read_attempt(result: EpisodeResult) -> Attempt | None:
    """None if the agent never finished, since the score then says nothing of its answer."""
    calls = [c for c in calls_in(result.record) if not c.observation.startswith(_FAILURES)]
    if not any(call.name == "finish" for call in calls):
        return None
    answer = "; ".join(filter(None, map(_as_answer, calls))) or "doing nothing"
    task = strip_timestamp(result.instruction)
    return Attempt(
        result.timestamp,
        shorten(task, LONGEST_TASK),
        words_of(task),
        shorten(answer, LONGEST_ANSWER),
        result.reward,
    )


def _as_answer(call: RecordedCall) -> str:
    if call.name.startswith(_LOOK_UPS) or (call.name == "finish" and not call.arguments):
        return ""
    if call.name == "finish" and call.arguments.keys() == {"answer"}:
        return f"“{call.arguments['answer']}”"
    return str(call)
