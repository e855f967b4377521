"""Recorded answers: a row for each item, question and judge. Reports need nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal
from unicodedata import normalize

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, TypeAdapter

from engine.base.errors import UsageError
from engine.base.jsonl import BadLine, JsonlFile
from engine.base.tables import CutShort
from engine.base.text import shorten
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.thresholds import question_hash
from engine.lab.records import from_cell, from_word, plain_name, read_records
from engine.lab.trials.records import is_trial
from engine.records.verdicts import LABELS

LAB_TOLERANCE = 0.025
"""How far from 1 a table may sum in the lab. Decision models round to hundredths."""

VERDICT = "verdict"
FLAG_NAMES = ("contradiction", "missing_evidence")
NOT_SUPPORTED = "not_supported"
"""The label of a source that knows only right and wrong. Both failing verdicts match it."""
VERDICT_LABELS = (*LABELS, NOT_SUPPORTED)

AnswerStatus = Literal["ok", "invalid", "outage"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, lt=1e12)]
Probabilities = dict[Name, Annotated[float, Field(ge=0, le=1 + 1e-9)]]
READING = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@dataclass(slots=True)
class RecordedAnswer:
    """What one judge answered to one question about one item, and the right answer if known."""

    __pydantic_config__ = READING

    id: Name
    judge: Name
    cluster: Name | None = None
    """Items of one cluster are resampled together. Without one, an item stands alone."""
    label: Name | None = None
    choice: Name | None = None
    probabilities: Annotated[Probabilities | None, BeforeValidator(from_cell)] = None
    latency_s: Amount | None = None
    cost: Amount | None = None
    question: Name = VERDICT
    sample: Name | None = None
    """Each sample gets its own section of a report."""
    status: Annotated[AnswerStatus, BeforeValidator(from_word)] = "ok"
    """An invalid answer counts as wrong, and an outage as not measured."""
    error: str | None = None
    route: str | None = None
    served_model: str | None = None
    tolerance: Share | None = None
    margin: Share | None = None
    same_in_both_orders: bool | None = None
    question_hash: str | None = None
    state_hash: str | None = None
    completion: str | None = None
    statements: Annotated[int, Field(ge=0)] | None = None
    """How many statements the judge was asked to mark."""
    flagged: Annotated[int, Field(ge=0)] | None = None
    """How many of them it marked as contradicted or not shown."""
    located: bool | None = None
    """Whether one of those holds the text that the item names as false."""

    @property
    def passes(self) -> bool:
        return self.status == "ok" and self.choice == "supported"

    @property
    def is_outdated(self) -> bool:
        """It answers another wording of the verdict's question than the loop now asks."""
        return self.question_hash not in (None, _VERDICT_HASH)

    @property
    def key(self) -> tuple[str, str, str]:
        return self.question, self.id, self.judge

    def as_json(self) -> dict[str, Any]:
        values = ((name, getattr(self, name)) for name in self.__dataclass_fields__)
        return {
            name: value
            for name, value in values
            if value is not None or name in _WRITTEN_EVEN_IF_NONE
        }


_VERDICT_HASH = question_hash(VERDICT_QUESTION)
_WRITTEN_EVEN_IF_NONE = frozenset({"cluster", "label", "choice", "probabilities", "latency_s"})
_VERDICTS = frozenset(VERDICT_LABELS)
_VERDICTS_OR_NONE = _VERDICTS | {None}
_OUR_QUESTIONS = frozenset({VERDICT, *FLAG_NAMES})
_SHAPE = TypeAdapter(RecordedAnswer)


def answer_rows(path: Path) -> Iterator[tuple[int, RecordedAnswer]]:
    """Every row as it is written, with the number of its line.

    A last line that was cut short is skipped in a panel run's own file, where a crash explains it.
    """
    is_from_a_panel_run = False
    try:
        for line, answer in read_records(path, _SHAPE, ("id", "judge", "choice")):
            is_from_a_panel_run = answer.state_hash is not None
            yield line, answer
    except CutShort:
        if not is_from_a_panel_run:
            raise


def read_answers(path: Path) -> list[RecordedAnswer]:
    """A file's answers. One that follows an outage takes its place; any other repeat is refused."""
    if is_trial(path):
        raise UsageError(f"{path} is a trial's record. Use: geode-tui lab trial-report FILE")
    answers: dict[tuple[str, str, str], RecordedAnswer] = {}
    first_of_item: dict[tuple[str, str], RecordedAnswer] = {}
    for line, answer in answer_rows(path):
        _normalize_names(answer)
        _admit(answer)
        if (
            answer.choice in _VERDICTS
            and answer.question == VERDICT
            and answer.label not in _VERDICTS_OR_NONE
        ):
            problem = f"the label '{shorten(answer.label or '', 40)}' is not a verdict"
            raise BadLine(path, line, f"{problem} ({', '.join(VERDICT_LABELS)})")
        key = answer.key
        earlier = answers.get(key)
        if earlier and earlier.status != "outage":
            problem = f"{shorten(answer.judge, 60)} has answered {shorten(answer.id, 60)} already"
            raise BadLine(path, line, problem)
        first = first_of_item.setdefault((answer.question, answer.id), answer)
        if first.label != answer.label or first.cluster != answer.cluster:
            field = "cluster" if first.label == answer.label else "label"
            problem = f"an earlier line gives {shorten(answer.id, 60)} another {field}"
            raise BadLine(path, line, problem)
        answers[key] = answer
    if not any(a.choice or a.latency_s is not None or a.status != "ok" for a in answers.values()):
        raise UsageError(f"{path} holds no answers. `geode-tui lab panel` records some.")
    return list(answers.values())


def write_answers(path: Path, answers: Iterable[RecordedAnswer]) -> None:
    JsonlFile(path).replace(answer.as_json() for answer in answers)


def _normalize_names(answer: RecordedAnswer) -> None:
    """Give one spelling to names that differ only in Unicode form or, if ours, in case."""
    if not f"{answer.id}{answer.judge}{answer.cluster}{answer.label}{answer.choice}".isascii():
        for name in ("id", "judge", "cluster", "label", "choice"):
            if text := getattr(answer, name):
                setattr(answer, name, normalize("NFC", text))
    # A spreadsheet writes `true` as `TRUE`. Only a user's own options may differ by their case.
    question = plain_name(answer.question)
    is_ours = question in _OUR_QUESTIONS
    if is_ours:
        answer.question = question
        answer.label = answer.label and plain_name(answer.label)
        answer.choice = answer.choice and plain_name(answer.choice)
    answer.route = answer.route and plain_name(answer.route)
    if (table := answer.probabilities) and not table.keys() <= _VERDICTS:
        spell = plain_name if is_ours else str
        answer.probabilities = {normalize("NFC", spell(name)): p for name, p in table.items()}


def _admit(answer: RecordedAnswer) -> None:
    """Hold answers that were recorded elsewhere to the same rules as ours."""
    if answer.status != "ok":
        return
    if answer.choice is None:
        answer.status = "invalid" if answer.label else "ok"
    elif table := answer.probabilities:
        tolerance = LAB_TOLERANCE if answer.tolerance is None else answer.tolerance
        is_top = table.get(answer.choice, -1) > max(table.values()) - 1e-12
        # An LLM judge's own details can fail an answer that its weights would pass.
        is_overruled = answer.route == "llm" and max(table, key=table.__getitem__) == "supported"
        if not (is_top or is_overruled) or abs(sum(table.values()) - 1) > tolerance + 1e-12:
            answer.status = "invalid"
