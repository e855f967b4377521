"""Decides whether a judge's reply counts. Whatever is not admitted is never acted on."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from engine.base.errors import GeodeError
from engine.base.text import shorten
from engine.judging.contracts import (
    Answer,
    Choice,
    ChoiceAnswer,
    Noul,
    NoulAnswer,
    Question,
    Questions,
    ScoreAnswer,
)

TOLERANCE = 1e-5
LARGEST_WEIGHT = Decimal("1e300")

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class NotAdmitted(GeodeError):
    """The reply does not answer what was asked."""


def parse_reply(text: str) -> dict[str, Any]:
    """A JSON object, with its fractions as the decimals that were sent."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        reply = json.loads(
            fenced[1] if fenced else text, parse_float=Decimal, object_pairs_hook=_without_repeats
        )
    except (ValueError, ArithmeticError, RecursionError):
        raise NotAdmitted("it is not JSON") from None
    return _object(reply, "it")


def admit_tables(
    answers: Any, questions: Questions, tolerance: float = TOLERANCE
) -> dict[str, Answer]:
    """Admit the `answers` of a SystemOne reply."""
    answers = _object(answers, "`answers`")
    bound = Decimal(str(tolerance))
    return _admit_each(answers, questions, lambda given, asked: _admit_table(given, asked, bound))


def admit_weights(reply: Mapping[str, Any], questions: Questions) -> dict[str, Answer]:
    """Admit an LLM judge's reply, and normalise its weights."""
    answers = {
        name: value
        for name, value in reply.items()
        if name in questions or (isinstance(value, dict) and "weights" in value)
    }
    return _admit_each(answers, questions, _admit_weights)


def _admit_each(
    answers: Mapping[str, Any],
    questions: Questions,
    admit: Callable[[dict[str, Any], Question], Answer],
) -> dict[str, Answer]:
    optional = {name for name, q in questions.items() if isinstance(q, Choice) and q.optional}
    _check_names(answers.keys() | optional, questions, "questions")
    admitted = {}
    for name, question in questions.items():
        try:
            admitted[name] = admit(_object(answers.get(name), f"`{name}`"), question)
        except NotAdmitted:
            if name not in optional:
                raise
    return admitted


def _admit_table(answer: dict[str, Any], question: Question, tolerance: Decimal) -> Answer:
    asked, given = question.as_json()["type"], answer.get("type")
    if given != asked:
        raise NotAdmitted(f"a {asked} was asked, and its type is {_quoted(given)}")
    if isinstance(question, Noul):
        return NoulAnswer(float(_number(answer.get("noul"), "`noul`", Decimal(1))))
    table = _numbers(answer.get("probabilities"), question, "probabilities", Decimal(1))
    probabilities = {name: float(p) for name, p in table.items()}
    # Rounding drops float noise, which would tip a sum that lies exactly on the bound.
    total = round(sum(table.values(), Decimal(0)), 14)
    if abs(total - 1) > tolerance:
        shown = ", ".join(f"{name} {p:g}" for name, p in probabilities.items())
        raise NotAdmitted(
            f"its probabilities sum to {total.normalize():f}, not 1 ({shorten(shown, 300)})"
        )
    if not isinstance(question, Choice):
        return ScoreAnswer(probabilities)
    choice = answer.get("choice")
    if not isinstance(choice, str) or choice not in table:
        raise NotAdmitted(f"its choice, {_quoted(choice)}, was not offered")
    admitted = ChoiceAnswer(choice, probabilities)
    if choice not in admitted.top_options:
        raise NotAdmitted(
            f"it chose {choice} at {probabilities[choice]:g}, but {admitted.top_options[0]} "
            f"has {max(probabilities.values()):g}"
        )
    return admitted


def _admit_weights(answer: dict[str, Any], question: Question) -> Answer:
    weights = _numbers(answer.get("weights"), question, "weights", LARGEST_WEIGHT)
    if not (total := sum(weights.values())):
        raise NotAdmitted("all its weights are zero")
    probabilities = {name: float(weight / total) for name, weight in weights.items()}
    reason = given if isinstance(given := answer.get("reason"), str) else ""
    if isinstance(question, Noul):
        return NoulAnswer(probabilities["true"], reason)
    if isinstance(question, Choice):
        return ChoiceAnswer(max(weights, key=weights.__getitem__), probabilities, reason)
    return ScoreAnswer(probabilities, reason)


def _numbers(table: Any, question: Question, field: str, most: Decimal) -> dict[str, Decimal]:
    table = _object(table, f"`{field}`")
    _check_names(table, question.options, "options")
    return {name: _number(table[name], f"`{name}`", most) for name in question.options}


def _number(value: Any, name: str, most: Decimal) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise NotAdmitted(f"{name} is {_quoted(value)}, not a number")
    number = Decimal(str(value))
    if not number.is_finite() or not 0 <= number <= most:
        raise NotAdmitted(f"{name} is {shorten(str(value), 20)}, which is out of range")
    return number


def _object(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise NotAdmitted(f"{name} is {'missing' if value is None else 'not a JSON object'}")
    return value


def _check_names(given: Iterable[str], asked: Iterable[str], noun: str) -> None:
    if missing := set(asked) - set(given):
        raise NotAdmitted(f"it leaves out {noun} that were asked: {_listed(missing)}")
    if extra := set(given) - set(asked):
        raise NotAdmitted(f"it has {noun} that were not asked: {_listed(extra)}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) != len(pairs):
        raise NotAdmitted("it gives one field twice")
    return members


def _listed(names: Iterable[str]) -> str:
    return shorten(", ".join(sorted(names)), 120)


def _quoted(value: Any) -> str:
    return "missing" if value is None else shorten(json.dumps(value, default=str), 40)
