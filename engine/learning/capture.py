"""Turns a reviewer's decision into a case."""

from difflib import SequenceMatcher
from typing import cast, get_args

from engine.base.text import shorten
from engine.ledger.ledger import Ledger
from engine.records.cases import PARTICULAR, STANDING, ReviewOutcome
from engine.records.events import Reviewed, ReviewStep
from engine.records.runs import Run, Status
from engine.records.standing_words import states_a_rule

LONGEST_TEXT = 2000
MOST_WORDS_COMPARED = 3000
MOST_EDITS = 6


def capture(ledger: Ledger, run: Run, review: Reviewed) -> None:
    if review.decision in get_args(ReviewStep) or review.redone:
        return
    cases, outcome = ledger.cases.of(run.workspace), _outcome(run, review)
    offered = ledger.last_answer(run.id)
    note, edit = review.note if review.note.strip() else "", _edit(offered, review)
    if outcome != "revised":
        cases.overrule(run.id, outcome)
    answer = run.text or offered
    if run.not_done and run.delivered_at:
        answer = ""  # it said what stopped the work, so it is no example of how to do it
    is_standing = review.remember or states_a_rule(note)
    if note or edit or (answer and outcome != "unwanted"):
        cases.add(
            run_id=run.id,
            at=run.updated_at,
            outcome=outcome,
            reach=STANDING if is_standing else PARTICULAR,
            lesson_state="due" if (note or edit) and not is_standing else "none",
            task=run.request[:LONGEST_TEXT],
            note=note,
            edit=edit,
            answer=answer[:LONGEST_TEXT],
        )


def _outcome(run: Run, review: Reviewed) -> ReviewOutcome:
    if run.mark == "right" and run.status is not Status.DELIVERED:
        return "unwanted"
    return cast(ReviewOutcome, review.decision)


def _edit(offered: str, review: Reviewed) -> str:
    done = []
    if review.edited_text is not None:
        done += _word_changes(offered, review.edited_text)[:MOST_EDITS] or ["edited the answer"]
    if review.left_out:
        done.append(f"left out the changes to {shorten(', '.join(review.left_out), 200)}")
    if review.edited_files:
        done.append(f"edited {shorten(', '.join(review.edited_files), 200)} before approving")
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
