"""Asks the model for the one-line lesson of a correction, with the notebook's own prompt."""

from collections.abc import Sequence

from engine.base.text import shorten
from engine.learning.briefing import as_episode
from engine.learning.notebook import NO_LESSON, ONE_LESSON, notebook_prompt
from engine.records.cases import Case
from engine.records.model import ModelRequest, Reply, UserMessage

MOST_EARLIER = 11
MOST_KNOWN = 40
LONGEST_LESSON = 300


def proposal_request(case: Case, earlier: Sequence[Case], known: Sequence[Case]) -> ModelRequest:
    """`earlier` are corrections that may make a pattern with the case, newest first.

    `known` are the cases that are standing or have a lesson, which must not be proposed again.
    """
    shown = [*(_abridged(old, 200) for old in reversed(earlier)), _abridged(case, 1000)]
    notebook = "\n".join(map(_known_line, known))
    system, material = notebook_prompt(ONE_LESSON, notebook, [as_episode(c) for c in shown])
    return ModelRequest(system, [UserMessage(material)])


def proposed_lesson(reply: Reply) -> str:
    """Empty if the model has none, or did not reply with one whole line."""
    line = reply.text.strip().removeprefix("- ")
    is_one_line = len(line.splitlines()) == 1 and len(line) <= LONGEST_LESSON
    declines = line.lstrip("*`\"'").startswith(NO_LESSON) or line.rstrip(".").upper() == NO_LESSON
    return line if reply.ending == "complete" and is_one_line and not declines else ""


def _abridged(case: Case, longest: int) -> Case:
    return case._replace(task=shorten(case.task, longest), answer=shorten(case.answer, longest))


def _known_line(case: Case) -> str:
    states = {"proposed": "Not yet looked at", "ignored": "Declined"}
    state = states.get(case.lesson_state, "Accepted")
    return f"- {state}: {shorten(case.lesson or case.correction, LONGEST_LESSON)}"
