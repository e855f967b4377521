"""Turns a reviewer's decision into a case."""

import re
from difflib import SequenceMatcher

from engine.base.text import shorten
from engine.ledger.ledger import Ledger
from engine.records.cases import GENERAL, PARTICULAR, RULE, ReviewOutcome
from engine.records.events import Reviewed
from engine.records.runs import Run, Status

LONGEST_TEXT = 2000
MOST_WORDS_COMPARED = 3000
MOST_EDITS = 6

_FOR_GOOD = re.compile(
    r"\b(always|never|from now on|in (the )?future|going forward|(every|each|next) time"
    r"|as a rule|by default|house style)\b",
    re.IGNORECASE,
)
_AN_ORDER = re.compile(
    r"(^|[.,;:!—]\s*|\b(please|we|i) )(use|avoid|prefer|keep|write|spell|cite|answer in|reply|"
    r"format|round|sign|stop|don['’]?t|do not)\b",
    re.IGNORECASE,
)
_A_PLACE = re.compile(r"\b(line|row|page|step) \d|\w\w\.[a-z]{2,4}\b", re.IGNORECASE)
_A_FIGURE = re.compile(r"(?<![A-Z]{2} )\b\d[\d.,]*\d")  # and not the name of a standard
_A_COMPLAINT = re.compile(
    r"^\W*(\w+\W+){0,3}(wrong|incorrect|not right|try again)\W*$", re.IGNORECASE
)


def capture(ledger: Ledger, run: Run, review: Reviewed) -> None:
    if review.decision == "took" or review.redone:
        return
    cases, outcome = ledger.cases.of(run.workspace), _outcome(run, review)
    offered = ledger.last_answer(run.id)
    note, edit = review.note if review.note.strip() else "", _edit(offered, review)
    if outcome != "revised":
        cases.overrule(run.id, outcome)
    answer = run.text or offered
    if note or edit or (answer and outcome != "unwanted"):
        cases.add(
            run_id=run.id,
            at=run.updated_at,
            outcome=outcome,
            reach=reach_of(note),
            task=run.request[:LONGEST_TEXT],
            note=note,
            edit=edit,
            answer=answer[:LONGEST_TEXT],
        )


def reach_of(note: str) -> int:
    """A guess from the wording, which errs towards giving a note to every task."""
    note = note.strip()[:LONGEST_TEXT]
    if _FOR_GOOD.search(note) or (_AN_ORDER.search(note) and not _A_PLACE.search(note)):
        return RULE
    is_bare = note.isascii() and len(note.split()) < 2
    is_particular = any(sign.search(note) for sign in (_A_PLACE, _A_FIGURE, _A_COMPLAINT))
    return PARTICULAR if is_bare or is_particular else GENERAL


def _outcome(run: Run, review: Reviewed) -> ReviewOutcome:
    assert review.decision != "took"
    if run.mark == "right" and run.status is not Status.DELIVERED:
        return "unwanted"
    return review.decision


def _edit(offered: str, review: Reviewed) -> str:
    done = []
    if review.edited_text is not None:
        done += _word_changes(offered, review.edited_text)[:MOST_EDITS] or ["edited the answer"]
    if review.left_out:
        done.append(f"left out the changes to {shorten(', '.join(review.left_out), 200)}")
    return "; ".join(done)


def _word_changes(before: str, after: str) -> list[str]:
    old, new = before.split(), after.split()
    pairs = enumerate(zip(old, new, strict=False))
    start = next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))
    old, new = (words[start : start + MOST_WORDS_COMPARED] for words in (old, new))
    changes = []
    for tag, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        was, now = shorten(" ".join(old[i:j]), 80), shorten(" ".join(new[k:m]), 160)
        wording = {
            "replace": f"changed “{was}” to “{now}”",
            "delete": f"removed “{was}”",
            "insert": f"added “{now}”",
        }
        changes.append(wording.get(tag, ""))
    return list(dict.fromkeys(filter(None, changes)))
