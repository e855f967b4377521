"""Turns decisions about rows that a person has labelled into recorded answers for a report."""

from collections.abc import Sequence
from pathlib import Path

from engine.base.errors import UsageError
from engine.base.text import listed, shorten
from engine.lab.answers import AnswerStatus, RecordedAnswer, write_answers
from engine.lab.panel_run import answers_so_far
from engine.lab.records import plain_name
from engine.tools.decide.question import RowQuestion
from engine.tools.decide.results import RowResult
from engine.tools.decide.tables import InputRow

_YES_AND_NO = {"yes": "true", "1": "true", "no": "false", "0": "false"}
_STATUSES: dict[str, AnswerStatus] = {
    "admitted": "ok",
    "not_admitted": "invalid",
    "failed": "outage",
}


class LabelledRows:
    """The right answers in one column. Making it checks them, and the file, before any call."""

    def __init__(
        self, rows: Sequence[InputRow], column: str, question: RowQuestion, output: Path
    ) -> None:
        self._question, self._output = question, output
        self._earlier = answers_so_far(output)
        written = {row.place: row.cells.get(column) for row in rows}
        self.labels = {
            place: self._option(place, str(label))
            for place, label in written.items()
            if label is not None and str(label).strip()
        }
        """By the row's place."""
        if not self.labels:
            raise UsageError(f"No row has a label in the column `{column}`.")

    def record(self, source: str, results: Sequence[RowResult]) -> None:
        """Add the answers to the file. Those of other judges stay, so that a report compares."""
        answers = {answer.key: answer for answer in self._earlier}
        for result in results:
            if result.given and result.row.place in self.labels:
                table = result.probabilities
                answer = RecordedAnswer(
                    f"{shorten(source, 200)}, {result.row.place}",
                    result.judge,
                    label=self.labels[result.row.place],
                    choice=result.answer,
                    probabilities=table,
                    latency_s=result.given.seconds,
                    cost=result.given.cost,
                    question=shorten(self._question.contract.instructions, 400),
                    status=_STATUSES[result.given.status],
                    error=result.given.cause or None,
                )
                answers[answer.key] = answer
        write_answers(self._output, answers.values())

    def _option(self, place: str, label: str) -> str:
        names = list(self._question.names.values())
        if label in names:
            return label
        by_plain_name = {plain_name(name): name for name in names}
        for spelling in (plain_name(label), _YES_AND_NO.get(plain_name(label))):
            if spelling in by_plain_name:
                return by_plain_name[spelling]
        raise UsageError(
            f"The label in {place} is '{shorten(label, 40)}', "
            f"which is not one of {listed(names, 20)}."
        )
