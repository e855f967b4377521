"""An episode boiled down to what can be learned from it: the facts, the answer, the outcome."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from engine.base.likeness import words_of
from engine.base.text import shorten
from engine.learning.method import EpisodeResult, strip_timestamp
from engine.learning.record import calls_in

LONGEST_TASK = 240
LONGEST_ANSWER = 320
LONGEST_FACT = 40
MOST_FACTS = 32
PASS_MARK = 0.75

_LOOK_UPS = ("get_", "read_", "find_", "list_", "search_")


@dataclass(eq=False, repr=False)
class Attempt:
    """What the agent saw and did in one finished episode, and whether it worked."""

    timestamp: int
    task: str
    words: frozenset[str]
    facts: dict[str, str | float]
    """Fields of the records that the agent looked up, such as `merchant.category`."""
    answer: str
    """What the agent did, without the ids that tie it to one task."""
    worked: bool


def read_attempt(result: EpisodeResult) -> Attempt | None:
    """None if the agent never finished, since the score then says nothing of its answer."""
    facts: dict[str, str | float] = {}
    actions, finished = [], False
    for name, arguments, observation in calls_in(result.record):
        # A method is given only the record's text, in which the protocol marks a failure so.
        if observation.startswith(("Error", "not executed:")):
            continue
        if name.startswith(_LOOK_UPS):
            facts.update(_facts(name.split("_")[1], observation))
        elif name != "finish" or arguments:
            actions.append(_describe_action(name, arguments))
        finished |= name == "finish"
    if not finished:
        return None
    task = strip_timestamp(result.instruction)
    return Attempt(
        result.timestamp,
        shorten(task, LONGEST_TASK),
        words_of(task),
        dict(list(facts.items())[:MOST_FACTS]),
        shorten("; ".join(actions), LONGEST_ANSWER) or "doing nothing",
        result.reward >= PASS_MARK,
    )


def _describe_action(name: str, arguments: dict[str, Any]) -> str:
    if name == "finish" and arguments.keys() == {"answer"}:
        return f"“{arguments['answer']}”"
    general = (f"{key}={value}" for key, value in sorted(arguments.items()) if not _is_id(key))
    return f"{name}({', '.join(general)})"


def _facts(subject: str, observation: str) -> Iterator[tuple[str, str | float]]:
    try:
        record = json.loads(observation)
    except ValueError:
        return
    for key, value in record.items() if isinstance(record, dict) else ():
        if _is_id(key) or value is None:
            continue
        if isinstance(value, int | float) and not isinstance(value, bool):
            yield f"{subject}.{key}", value
        elif len(text := str(value)) <= LONGEST_FACT:
            yield f"{subject}.{key}", text


def _is_id(key: str) -> bool:
    return key.rpartition("_")[2] == "id"
