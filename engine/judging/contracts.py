"""The three kinds of typed question, and their answers. Either kind of judge takes all three."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Choice:
    """A question with named options.

    `options` maps each name to what it means, and their order is kept.
    """

    instructions: str
    options: Mapping[str, str]
    optional: bool = field(default=False, kw_only=True)
    """If its answer is missing or malformed, that answer is dropped and the others still count."""

    def __post_init__(self) -> None:
        if not 2 <= len(self.options) <= 255:
            raise ValueError("A Choice takes 2 to 255 options.")

    def as_json(self) -> dict[str, Any]:
        return {"type": "choice", "instructions": self.instructions, "criteria": dict(self.options)}


@dataclass(frozen=True)
class Noul:
    """A yes-or-no question, answered with the probability of yes."""

    instructions: str
    true: str = "Yes."
    false: str = "No."

    @property
    def options(self) -> Mapping[str, str]:
        return {"true": self.true, "false": self.false}

    def as_json(self) -> dict[str, Any]:
        return {"type": "noul", "instructions": self.instructions, "criteria": self.options}


@dataclass(frozen=True)
class Score:
    """A question with ordered levels, which run from lowest to highest and count from 0."""

    instructions: str
    levels: tuple[str, ...]

    def __post_init__(self) -> None:
        if not 2 <= len(self.levels) <= 10:
            raise ValueError("A Score takes 2 to 10 levels.")

    @property
    def options(self) -> Mapping[str, str]:
        return {str(number): level for number, level in enumerate(self.levels)}

    def as_json(self) -> dict[str, Any]:
        return {"type": "score", "instructions": self.instructions, "criteria": list(self.levels)}


@dataclass(frozen=True)
class ChoiceAnswer:
    """The option that a judge chose, with a probability for each."""

    choice: str
    probabilities: dict[str, float]
    reason: str = ""

    @property
    def top_options(self) -> list[str]:
        """More than one means a tie."""
        top = max(self.probabilities.values())
        # Servers send float noise such as 0.18000000000000002.
        return [name for name, p in self.probabilities.items() if top - p < 1e-12]


@dataclass(frozen=True)
class NoulAnswer:
    """The probability that the condition holds."""

    probability: float
    reason: str = ""


@dataclass(frozen=True)
class ScoreAnswer:
    """A probability for each level, by the level's number."""

    probabilities: dict[str, float]
    reason: str = ""

    @property
    def expected(self) -> float:
        """For ordering candidates. It is not a confidence."""
        return sum(int(level) * p for level, p in self.probabilities.items())


Question = Choice | Noul | Score
Answer = ChoiceAnswer | NoulAnswer | ScoreAnswer
Questions = Mapping[str, Question]


def only_choice(answer: Answer | None) -> str | None:
    """What was chosen, unless there was no answer or a tie."""
    if isinstance(answer, ChoiceAnswer) and len(answer.top_options) == 1:
        return answer.choice
    return None
