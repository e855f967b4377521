"""The working ledger as a panel: its verdicts are the answers, and a person's reviews the labels.

The ledger is only read. What the lab adds to it is kept in the lab's folder.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from engine.base.files import write_private
from engine.base.home import Home
from engine.judging.decision_formats import choice_as_asked
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.thresholds import fingerprint, lab_folder, question_hash
from engine.lab.answers import NOT_SUPPORTED, AnswerStatus, RecordedAnswer, write_answers
from engine.lab.panel_run import answers_so_far
from engine.ledger.connection import DAMAGE, Columns
from engine.ledger.reader import LedgerReader
from engine.records.runs import CLOSED
from engine.records.usage import Usage

HELD, SPOT_CHECKED, PICKED = "held", "spot-checked", "picked"
UNCHECKED = "unchecked"
SAMPLES = (HELD, SPOT_CHECKED, PICKED)

_SPOT_CHECKS = "spot-checks.txt"


@dataclass
class PastAnswer:
    """A run's last answer, with what each judge first said of it."""

    id: str
    run_id: str
    cluster: str
    label: str | None
    sample: str
    can_be_marked: bool
    answers: dict[str, RecordedAnswer]
    stored_verdict: int | None = None
    """The event whose judge input holds the state."""


def reviewed_answers(ledger: LedgerReader, home: Home) -> list[PastAnswer]:
    """Those that may have a label. Most runs have none, and are not read."""
    return _past_answers(ledger.history.of_reviewed_runs(), home)


def next_in_the_draw(ledger: LedgerReader, home: Home, unmarked: int) -> list[PastAnswer]:
    """The answers that the random draw reaches before it has found so many unmarked ones."""
    marks = ledger.history.delivered_unseen()
    reached = []
    for run_id in sorted(marks, key=fingerprint):
        if unmarked > 0:
            reached.append(run_id)
            unmarked -= marks[run_id] is None
    return _past_answers(ledger.history.of_runs(reached), home)


def past_answers(ledger: LedgerReader, home: Home) -> list[PastAnswer]:
    """Newest first, with the answers of earlier replays."""
    return _past_answers(ledger.history.of_all_runs(), home)


def _past_answers(rows: list[Columns], home: Home) -> list[PastAnswer]:
    checked = _spot_checks(home)
    found: dict[str, PastAnswer] = {}
    for row in rows:
        name = f"{row['run_id']}/{row['attempt']}"
        with suppress(*DAMAGE):
            answer = _recorded(name, row)
            if name not in found:
                found[name] = _past_answer(name, row, checked)
            past = found[name]
            if row["has_input"]:
                past.stored_verdict = past.stored_verdict or row["event_id"]
            _add(past, answer)
    for path in sorted(replay_folder(home).glob("*.jsonl")):
        for answer in answers_so_far(path):
            if answer.id in found:
                _add(found[answer.id], answer)
    return list(found.values())


def labelled_answers(history: Sequence[PastAnswer]) -> list[RecordedAnswer]:
    return [
        answer
        for sample in SAMPLES
        for past in history
        if past.label and past.sample == sample
        for answer in past.answers.values()
    ]


def save_reviews(history: Sequence[PastAnswer], home: Home) -> Path:
    """As recorded answers, which `lab report`, `lab fit` and `lab bundle` take."""
    write_answers(path := lab_folder(home) / "reviews.jsonl", labelled_answers(history))
    return path


def replay_folder(home: Home) -> Path:
    return lab_folder(home) / "replays" / question_hash(VERDICT_QUESTION)


def to_spot_check(history: Sequence[PastAnswer]) -> list[PastAnswer]:
    """Answers that were delivered unseen, in an order that owes nothing to their content."""
    return [past for past in _in_drawing_order(history) if not past.label]


def note_spot_checks(
    home: Home, history: Sequence[PastAnswer], drawn: Sequence[PastAnswer]
) -> None:
    """Remember which runs chance has reached.

    That includes marked ones that the draw passed over. Leaving them out would drain the sample
    of disagreements, since those get marked first.
    """
    ids = {past.id for past in drawn}
    reached = takewhile(lambda past: past.label or past.id in ids, _in_drawing_order(history))
    noted = _spot_checks(home) | {past.run_id for past in reached}
    write_private(lab_folder(home) / _SPOT_CHECKS, "\n".join(sorted(noted)).encode())


def _in_drawing_order(history: Sequence[PastAnswer]) -> list[PastAnswer]:
    unseen = [past for past in history if past.sample != HELD and past.can_be_marked]
    return sorted(unseen, key=lambda past: fingerprint(past.run_id))


def _spot_checks(home: Home) -> set[str]:
    path = lab_folder(home) / _SPOT_CHECKS
    return set(path.read_text(encoding="utf-8").split() if path.exists() else ())


def _past_answer(name: str, row: Columns, checked: set[str]) -> PastAnswer:
    approval = json.loads(row["approval"] or "{}")
    # What was delivered after an edit is not what the judge saw, so no review speaks of that.
    is_edited = approval.get("edited_text") is not None or bool(
        approval.get("left_out") or approval.get("edited_files")
    )
    is_approved = row["approved_at"] and row["status"] == "delivered"
    mark = None if is_edited else row["mark"] or ("right" if is_approved else None)
    label = mark and {"right": "supported", "wrong": NOT_SUPPORTED}[mark]
    marked = SPOT_CHECKED if row["run_id"] in checked else PICKED
    sample = HELD if row["was_held"] else marked if label else UNCHECKED
    can_be_marked = row["status"] in CLOSED and not is_edited
    cluster = fingerprint(row["first_request"])  # one for a thread, and for the repeats of a task
    return PastAnswer(name, row["run_id"], cluster, label, sample, can_be_marked, {})


def _recorded(name: str, row: Columns) -> RecordedAnswer:
    status: AnswerStatus = "ok"
    if row["outcome"] == "verification_error":
        status = "invalid" if row["invalid"] else "outage"
    usage = Usage(**json.loads(row["usage"]))
    return RecordedAnswer(
        name,
        row["judge"],
        choice=row["outcome"] if status == "ok" else None,
        probabilities=json.loads(row["probabilities"]),
        latency_s=row["seconds"],
        cost=usage.cost if usage.calls else None,
        status=status,
        error=None if status == "ok" else row["reason"],
        route=row["route"],
        question_hash=row["asked"] and fingerprint(choice_as_asked(json.loads(row["asked"]))),
    )


def _add(past: PastAnswer, answer: RecordedAnswer) -> None:
    """A judge's first answer counts: asking until it agrees would flatter it."""
    earlier = past.answers.get(answer.judge)
    if (
        not earlier
        or earlier.status == "outage"
        or (earlier.is_outdated and not answer.is_outdated)
    ):
        known = replace(answer, cluster=past.cluster, label=past.label, sample=past.sample)
        past.answers[answer.judge] = known
