"""Marks answers right or wrong, and lays one judge's out as columns for the statistics."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.lab.answers import NOT_SUPPORTED, RecordedAnswer

Floats = NDArray[np.float64]
Booleans = NDArray[np.bool_]
Integers = NDArray[np.int64]

FAILING = frozenset({"contradicted", "insufficient_evidence"})
INVALID = "(invalid)"


@dataclass(frozen=True)
class ScoredAnswers:
    """One judge's answers to one question, without its outages. NaN stands for unknown."""

    answers: Sequence[RecordedAnswer]
    outages: int
    confusion: Counter[tuple[str, str]]
    """How often each label met each choice."""
    labelled: Booleans
    right: Booleans
    confidence: Floats
    """The top probability, which is what a cascade compares with its threshold."""
    chosen: Floats
    """The probability of the choice as it is marked: against a two-way label, a sum of two."""
    truth: Floats
    """The probability given to the label."""
    brier: Floats
    latency: Floats
    cost: Floats

    @property
    def rated(self) -> Booleans:
        """Valid answers with a label and a table: those that probability figures are about."""
        return ~np.isnan(self.truth)


def is_two_way(answers: Sequence[RecordedAnswer]) -> bool:
    labels = {answer.label for answer in answers}
    return NOT_SUPPORTED in labels and not labels & FAILING


def score(given: Sequence[RecordedAnswer], two_way: bool, temperature: float = 1) -> ScoredAnswers:
    answers = [answer for answer in given if answer.status != "outage"]
    pairs: list[tuple[str | None, str | None]] = []
    figures: list[float] = []
    for answer in answers:
        label, choice, table = answer.label, answer.choice, answer.probabilities
        if answer.status == "invalid":
            choice, table = INVALID, None
        if table and temperature != 1:
            table = _tempered(table, temperature)
        top = max(table.values()) if table else np.nan
        if two_way or label == NOT_SUPPORTED:
            choice = NOT_SUPPORTED if choice in FAILING else choice
            table = table and _merged(table)
        pairs.append((label, choice))
        if table and label and choice:
            truth = table.get(label, 0.0)
            squares = sum([p * p for p in table.values()])
            figures += (top, table.get(choice, 0.0), truth, squares - 2 * truth + 1)
        else:
            figures += (top, np.nan, np.nan, np.nan)
    # Rounding drops float noise, which would move a probability across a threshold or an edge.
    confidence, chosen, truths, brier = np.array(figures).reshape(-1, 4).T.round(12)
    return ScoredAnswers(
        answers,
        len(given) - len(answers),
        Counter((label, choice or INVALID) for label, choice in pairs if label),
        np.array([label is not None for label, _ in pairs], dtype=bool),
        np.array([label is not None and label == choice for label, choice in pairs], dtype=bool),
        confidence,
        np.minimum(chosen, 1),
        np.minimum(truths, 1),
        brier,
        np.array([answer.latency_s for answer in answers], dtype=float),
        np.array([answer.cost for answer in answers], dtype=float),
    )


def _tempered(table: dict[str, float], temperature: float) -> dict[str, float]:
    powers = {name: p ** (1 / temperature) for name, p in table.items()}
    total = sum(powers.values())
    return {name: p / total for name, p in powers.items()}


def _merged(table: dict[str, float]) -> dict[str, float]:
    merged: dict[str, float] = {}
    for name, p in table.items():
        name = NOT_SUPPORTED if name in FAILING else name
        merged[name] = merged.get(name, 0.0) + p
    return merged
