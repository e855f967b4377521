"""Orders candidates by Score, asked in both orders because a judge leans to a position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine.judging.contracts import Answer, Question, Score, ScoreAnswer
from engine.judging.judge import JudgedState
from engine.judging.thresholds import fingerprint

ASKED = "Given `observations`, how well does `{name}` answer `request`?"
LEVELS = (
    "It conflicts with the observations, or ignores the request.",
    "It claims something that the observations do not show.",
    "It is true to the observations, but answers only part of the request.",
    "It is true to the observations, and answers the whole request.",
)


@dataclass(frozen=True)
class Ranking:
    """The candidates' numbers, counted from 1, best first.

    The expected values behind it are left out on purpose: they are not confidences.
    """

    order: list[int]
    same_in_both_orders: bool
    """Whether each order alone puts the same candidate first."""
    is_tied: bool
    """Whether the first two scored the same, so that a hash chose between them."""


def in_both_orders(
    shared: JudgedState,
    candidates: Sequence[Any],
    asked: str = ASKED,
    levels: tuple[str, ...] = LEVELS,
) -> tuple[list[dict[str, Any]], dict[str, Question]]:
    """The two states to ask about, forwards and then backwards, and the questions for each."""
    names = _names(len(candidates))
    orders = (candidates, candidates[::-1])
    states = [{**shared, **dict(zip(names, order, strict=True))} for order in orders]
    questions: dict[str, Question] = {
        name: Score(asked.format(name=name), levels) for name in names
    }
    return states, questions


def rank(replies: Sequence[Mapping[str, Answer]], seed: str) -> Ranking:
    """Add up each candidate's expected level in the replies to the two states."""
    forwards, backwards = map(_expected_levels, replies)
    backwards.reverse()
    both = [round(one + other, 9) for one, other in zip(forwards, backwards, strict=True)]
    is_same = _best_first(forwards, seed)[0] == _best_first(backwards, seed)[0]
    return Ranking(_best_first(both, seed), is_same, both.count(max(both)) > 1)


def _names(candidates: int) -> list[str]:
    return [f"answer_{number}" for number in range(1, candidates + 1)]


def _expected_levels(reply: Mapping[str, Answer]) -> list[float]:
    answers = (reply[name] for name in _names(len(reply)))
    return [answer.expected for answer in answers if isinstance(answer, ScoreAnswer)]


def _best_first(scores: Sequence[float], seed: str) -> list[int]:
    """A hash breaks ties, so that no position is favoured."""
    return sorted(
        range(1, len(scores) + 1),
        key=lambda number: (round(scores[number - 1], 9), fingerprint([seed, number])),
        reverse=True,
    )
