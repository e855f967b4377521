"""Finds the conditions under which the usual answer is not the right one.

A rule holds for a stretch of time, so a condition is scored by its best stretch: a streak of
attempts that went against the usual answer and agree with one another. That is what finds a rule
which is new, or was withdrawn and then restored, where counts over all time would bury it.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from engine.learning.attempts import Attempt

LEAST_SCORE = 2.0
COST_OF_A_SECOND_CONDITION = 3.0
COST_OF_A_WORD = 0.5
"""A word of the task often only echoes a fact, which is the surer guide."""
COST_OF_A_CONTRADICTION = 3.0
COST_OF_A_CHANGE = 1.0
COST_OF_BREADTH = 12.0
NUMBER_BANDS = 10


class Condition(NamedTuple):
    """A test on an attempt's facts or words, which may become part of a cue."""

    text: str
    cost: float = 0.0
    is_bound: bool = False


class Cue(NamedTuple):
    """A description of some tasks, with the past attempts that fit it."""

    text: str
    attempts: list[Attempt]
    """All that meet it, oldest first."""


def is_surprise(attempt: Attempt, usual: str) -> bool:
    """The usual answer failed, or another one worked."""
    return attempt.worked != (attempt.answer == usual)


def find_cues(attempts: Sequence[Attempt], usual: str) -> list[Cue]:
    """Take the best cue, set aside the surprises that it explains, and repeat."""
    unexplained = {n for n, attempt in enumerate(attempts) if is_surprise(attempt, usual)}
    ordinary = {n for n, a in enumerate(attempts) if a.worked and a.answer == usual}
    explained: set[int] = set()
    holders = _holders(attempts)
    # A score only falls as surprises are explained, so an old one is a bound on the new.
    queue = [(-bound, cue) for cue, bound in _candidates(holders, unexplained)]
    heapq.heapify(queue)
    found = []
    while queue:
        _, cue = heapq.heappop(queue)
        members = set.intersection(*(holders[condition] for condition in cue))
        if len(members & unexplained) - _cost(cue) < LEAST_SCORE:
            continue
        score = _best_streak([attempts[n] for n in sorted(members - explained)], usual) - _cost(cue)
        # A cue that many ordinary tasks meet will have some streak by chance.
        score -= COST_OF_BREADTH * len(members & ordinary) / max(len(ordinary), 1)
        if score < LEAST_SCORE:
            continue
        if queue and score < -queue[0][0]:
            heapq.heappush(queue, (-score, cue))
            continue
        text = " and ".join(condition.text for condition in cue)
        found.append(Cue(text, [attempts[n] for n in sorted(members)]))
        explained |= members & unexplained
        unexplained -= members
    return found


def _best_streak(attempts: Sequence[Attempt], usual: str) -> float:
    best = streak = 0.0
    right = None
    for attempt in attempts:
        if attempt.worked and attempt.answer == usual:
            streak, right = streak - COST_OF_A_CONTRADICTION, None
        elif attempt.worked:
            streak += 1 if right in (None, attempt.answer) else -COST_OF_A_CHANGE
            right = attempt.answer
        elif attempt.answer == usual:
            streak += 1
        elif attempt.answer == right:
            right = None
        streak = max(streak, 0)
        best = max(best, streak)
    return best


def _cost(cue: tuple[Condition, ...]) -> float:
    return sum(condition.cost for condition in cue) + COST_OF_A_SECOND_CONDITION * (len(cue) - 1)


def _candidates(
    holders: dict[Condition, set[int]], surprises: set[int]
) -> Iterator[tuple[tuple[Condition, ...], float]]:
    """Single conditions and pairs of facts, each with the most that it could score."""
    seen = {condition: members & surprises for condition, members in sorted(holders.items())}
    seen = {condition: among for condition, among in seen.items() if len(among) >= LEAST_SCORE}
    for condition, among in seen.items():
        yield (condition,), len(among) - condition.cost
    facts = [condition for condition in seen if not condition.cost]
    for one, other in combinations(facts, 2):
        bound = len(seen[one] & seen[other]) - COST_OF_A_SECOND_CONDITION
        if bound >= LEAST_SCORE and not (one.is_bound and other.is_bound):
            yield (one, other), bound


def _holders(attempts: Sequence[Attempt]) -> dict[Condition, set[int]]:
    """For each condition, the numbers of the attempts that meet it."""
    by_word: dict[str, set[int]] = defaultdict(set)
    by_value: dict[tuple[str, str], set[int]] = defaultdict(set)
    by_name: dict[str, dict[int, float]] = defaultdict(dict)
    for number, attempt in enumerate(attempts):
        for word in attempt.words:
            by_word[word].add(number)
        for name, value in attempt.facts.items():
            if isinstance(value, str):
                by_value[name, value].add(number)
            else:
                by_name[name][number] = value
    holders = {Condition(f"the task says “{w}”", COST_OF_A_WORD): n for w, n in by_word.items()}
    holders |= {Condition(f"{name} is {value}"): n for (name, value), n in by_value.items()}
    for name, values in by_name.items():
        ordered = sorted(values.values())
        edges = {ordered[len(ordered) * k // NUMBER_BANDS] for k in range(1, NUMBER_BANDS)}
        for edge in {float(f"{edge:.2g}") for edge in edges}:
            above = {number for number, value in values.items() if value >= edge}
            holders[Condition(f"{name} is about {edge:,.12g} or more", is_bound=True)] = above
            holders[Condition(f"{name} is under about {edge:,.12g}", is_bound=True)] = (
                values.keys() - above
            )
    return holders
