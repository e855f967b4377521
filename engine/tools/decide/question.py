"""The question that each row is asked, as a person or the agent words it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from engine.base.errors import UsageError
from engine.base.redaction import Redactor
from engine.base.text import shorten
from engine.judging.contracts import Choice, Noul, Question, Score

QuestionKind = Literal["choice", "noul", "score"]

_NAME_AND_MEANING = re.compile(r"([^=<>!]+)=(.+)", re.DOTALL)


@dataclass(frozen=True)
class RowQuestion:
    """A question in one of the three contracts, with the name that results give each answer."""

    contract: Question
    names: Mapping[str, str]
    """By the contract's own name for the option, which for a Score is the level's number."""

    @classmethod
    def worded(
        cls, kind: QuestionKind, text: str, offered: Sequence[str], redact: Redactor
    ) -> Self:
        """Each of `offered` is an option or a level, written as NAME or NAME=MEANING."""
        text = redact(text.strip())
        if not text:
            raise UsageError("The question is empty.")
        if kind == "noul":
            return cls(Noul(text), {"true": "true", "false": "false"})
        meanings = _meanings([redact(each) for each in offered])
        try:
            if kind == "choice":
                return cls(Choice(text, meanings), {name: name for name in meanings})
            levels = tuple(
                name if name == meaning else f"{name}: {meaning}"
                for name, meaning in meanings.items()
            )
            return cls(Score(text, levels), {str(n): name for n, name in enumerate(meanings)})
        except ValueError as error:
            raise UsageError(f"{error} This one has {len(meanings)}.") from None

    @property
    def is_score(self) -> bool:
        return isinstance(self.contract, Score)


def _meanings(offered: Sequence[str]) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for written in offered:
        explained = _NAME_AND_MEANING.fullmatch(written)
        name, meaning = map(str.strip, explained.groups() if explained else (written, written))
        if not name:
            raise UsageError("One of the answers to choose from is empty.")
        if name in meanings:
            raise UsageError(f"'{shorten(name, 60)}' is offered twice.")
        meanings[name] = meaning or name
    return meanings
