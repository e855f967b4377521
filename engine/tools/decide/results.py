"""A decision for each row, and the input written again with those decisions beside it."""

import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from engine.base.errors import UsageError
from engine.base.tables import inert
from engine.judging.contracts import ChoiceAnswer, ScoreAnswer, only_choice
from engine.judging.journal import StateAnswer
from engine.tools.decide.question import RowQuestion
from engine.tools.decide.tables import InputRow, Table

USUAL_NAME = "answer"
DOUBTFUL_BELOW = 0.7
"""It says which rows to look at first. It is no measured rate of error."""

RowStatus = Literal["decided", "doubtful", "not_admitted", "failed", "skipped"]

_DETAILS = ("probability", "probabilities", "expected_level", "status", "judge", "note")
_PLAIN_NUMBER = re.compile(r"[-+]?\d[\d.,]*%?")


@dataclass(frozen=True)
class RowResult:
    """What came of one row. It has an answer only if the reply was admitted and had no tie."""

    row: InputRow
    status: RowStatus
    answer: str | None = None
    probabilities: dict[str, float] | None = None
    expected_level: float | None = None
    """For a Score, counted from 0. It orders rows, and is not a confidence."""
    note: str = ""
    given: StateAnswer | None = None

    @classmethod
    def of(cls, row: InputRow, given: StateAnswer, question: RowQuestion, doubt: float) -> Self:
        if given.status != "admitted":
            return cls(row, given.status, note=given.cause, given=given)
        raw = dict(given.probabilities or {})
        table = {question.names[option]: round(p, 6) for option, p in raw.items()}
        answer = only_choice(ChoiceAnswer(max(table, key=table.__getitem__), table))
        level = round(ScoreAnswer(raw).expected, 4) if question.is_score else None
        if answer is None:
            return cls(row, "doubtful", None, table, level, "A tie.", given)
        status: RowStatus = "doubtful" if table[answer] < doubt else "decided"
        return cls(row, status, answer, table, level, "", given)

    @property
    def probability(self) -> float | None:
        return max(self.probabilities.values()) if self.probabilities else None

    @property
    def judge(self) -> str:
        return self.given.judge if self.given else ""


class ResultColumns:
    """The columns that results add to a table, all named after the answer's own."""

    def __init__(self, name: str, question: RowQuestion, table: Table) -> None:
        if not name.strip():
            raise UsageError("The answer's column needs a name.")
        self._table = table
        self._fields = {name: "answer"} | {
            _detail_column(name, detail): detail
            for detail in _DETAILS
            if detail != "expected_level" or question.is_score
        }
        self.names = list(self._fields)
        if taken := [column for column in self._fields if column in table.columns]:
            raise UsageError(
                f"There is a column `{taken[0]}` already. Give the answer's column another `name`."
            )

    def records(self, results: Sequence[RowResult]) -> list[dict[str, Any]]:
        return [
            result.row.cells | {name: getattr(result, part) for name, part in self._fields.items()}
            for result in results
        ]

    def as_jsonl(self, results: Sequence[RowResult]) -> str:
        lines = (json.dumps(record, ensure_ascii=False) for record in self.records(results))
        return "".join(f"{line}\n" for line in lines)

    def as_csv(self, results: Sequence[RowResult], delimiter: str) -> str:
        text, columns = io.StringIO(), [*self._table.columns, *self._fields]
        writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(_cell, columns))
        for record in self.records(results):
            writer.writerow(_cell(record.get(name)) for name in columns)
        return text.getvalue()


def earlier_answers(columns: Sequence[str]) -> list[str]:
    """The columns that hold the answers to earlier questions."""
    return [
        name
        for name in columns
        if {_detail_column(name, "probabilities"), _detail_column(name, "status")} <= set(columns)
    ]


def earlier_details(columns: Sequence[str]) -> set[str]:
    """The columns that were added beside those answers. No judge needs them."""
    return {_detail_column(name, part) for name in earlier_answers(columns) for part in _DETAILS}


def _detail_column(name: str, detail: str) -> str:
    return detail if (name, detail) == (USUAL_NAME, "probabilities") else f"{name}_{detail}"


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if _PLAIN_NUMBER.fullmatch(text) else inert(text)
