"""Format 2 for cases: lessons, and notes that are standing only when the person said so."""

import re

from sqlite_utils import Database

from engine.ledger.cases_schema import IS_CORRECTION
from engine.records.cases import PARTICULAR, STANDING
from engine.records.standing_words import states_a_rule

_LESSONS = """
ALTER TABLE cases ADD COLUMN lesson TEXT NOT NULL DEFAULT '';
ALTER TABLE cases ADD COLUMN lesson_state TEXT NOT NULL DEFAULT 'none';
CREATE INDEX cases_by_lesson_state ON cases (lesson_state) WHERE lesson_state != 'none';
"""

# Format 1 stored a guess from the note's wording and a person's pin in the same column. These
# patterns repeat its guess, so a stored value that differs from the guess must be the person's.
_GENERAL = 1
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


def upgrade(db: Database) -> None:
    db.executescript(_LESSONS)
    stored = db.execute(f"SELECT id, note, reach FROM cases WHERE {IS_CORRECTION}").fetchall()
    for case_id, note, reach in stored:
        new_reach = STANDING if _stays_standing(note, reach) else PARTICULAR
        db.execute("UPDATE cases SET reach = ? WHERE id = ?", [new_reach, case_id])


def _stays_standing(note: str, reach: int) -> bool:
    if reach == PARTICULAR:  # unpinned, or never standing; an upgrade makes nothing standing
        return False
    was_pinned = reach != _GENERAL and not _was_guessed_a_rule(note)
    return was_pinned or states_a_rule(note)


def _was_guessed_a_rule(note: str) -> bool:
    note = note.strip()[:2000]
    return bool(_FOR_GOOD.search(note) or (_AN_ORDER.search(note) and not _A_PLACE.search(note)))
