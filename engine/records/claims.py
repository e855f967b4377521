"""What a judge made of each statement in an answer."""

from dataclasses import dataclass
from typing import Any, Literal

ClaimMark = Literal["shown", "contradicted", "unshown"]


@dataclass(frozen=True)
class Statement:
    """A sentence, list item or table row of an answer, or of what a run added to a report."""

    text: str
    file: str | None = None
    """The report that it was added to. None for the answer."""
    start: int = 0
    end: int = 0
    """`start` and `end` are offsets in the answer, or in the report's diff."""


@dataclass(frozen=True)
class SourceLine:
    """The line of evidence that a claim points to, in an observation or in a changed file."""

    text: str
    observation: int | None = None
    file: str | None = None
    number: int = 0
    """Its place in the output or the diff, from 1. It is 0 in a call's arguments or script."""


@dataclass(frozen=True)
class Claim:
    """A statement that the judge marked, with those of its citations that code could confirm."""

    statement: Statement
    mark: ClaimMark
    observations: tuple[int, ...] = ()
    files: tuple[str, ...] = ()
    quote: str = ""
    """The judge's quotation, if it occurs in what is cited."""
    source: SourceLine | None = None
    """The line with the quotation or, without one, the cited line most like the statement."""

    @property
    def is_doubtful(self) -> bool:
        return self.mark != "shown"

    def as_json(self) -> dict[str, Any]:
        return {
            "text": self.statement.text,
            "file": self.statement.file,
            "mark": self.mark,
            "observations": list(self.observations),
            "quote": self.quote,
        }
