"""The cases in the ledger: one for each thing that a reviewer decided or said."""

from collections.abc import Collection, Sequence
from typing import Any
from zlib import crc32

from engine.base.errors import Refused
from engine.base.likeness import LATEST_HOLDERS, closest, words_of
from engine.ledger.cases_schema import IS_CORRECTION, IS_STANDING
from engine.ledger.connection import LedgerFile
from engine.records.cases import PARTICULAR, STANDING, Case, LessonState, ReviewOutcome

_HAS_STATE = "lesson_state != 'none'"
"""SQLite uses a partial index only if a query repeats its condition."""
_IS_PROPOSED = f"{_HAS_STATE} AND lesson_state = 'proposed'"


class CaseTable:
    """The cases of every workspace."""

    def __init__(self, db: LedgerFile) -> None:
        self._db = db

    def of(self, workspace: str) -> "WorkspaceCases":
        return WorkspaceCases(self._db, workspace)

    def get(self, case_id: int) -> Case:
        for case in _select(self._db, "id = ?", [str(case_id)]):
            return case
        raise Refused(f"There is no case {case_id}. `geode-tui learn list` shows them.")

    def due(self, since: float) -> list[Case]:
        """The corrections for which a lesson is still to be proposed, oldest first."""
        condition = f"{_HAS_STATE} AND lesson_state = 'due' AND reach = {PARTICULAR} AND at >= ?"
        return _select(self._db, f"{condition} ORDER BY id", [since])

    def offer(self, case_id: int, lesson: str) -> bool:
        """Store the model's proposal, or that it has none. Says whether a proposal now waits."""
        sql = "UPDATE cases SET lesson = ?, lesson_state = ? WHERE id = ? AND lesson_state = 'due'"
        changed = self._db.execute(sql, [lesson, "proposed" if lesson else "none", case_id])
        return bool(changed and lesson)

    def set_lesson(self, case_id: int, lesson: str, state: LessonState) -> None:
        sql = "UPDATE cases SET lesson = ?, lesson_state = ? WHERE id = ?"
        self._db.execute(sql, [lesson, state, case_id])

    def forget(self, case_ids: Collection[int]) -> None:
        """Remove all of these cases or, if one is unknown, none. Their runs stay."""
        with self._db.writing(durable=True):
            for case_id in set(case_ids):
                if not self._db.execute("DELETE FROM cases WHERE id = ?", [str(case_id)]):
                    raise Refused(f"There is no case {case_id}. `geode-tui learn list` shows them.")

    def set_standing(self, case_id: int, *, standing: bool) -> None:
        sql = f"UPDATE cases SET reach = ? WHERE id = ? AND {IS_CORRECTION}"
        if not self._db.execute(sql, [STANDING if standing else PARTICULAR, str(case_id)]):
            raise Refused(
                f"Case {case_id} is no correction. `geode-tui learn list` shows the cases."
            )


class WorkspaceCases:
    """Reads and writes the cases of one workspace. Listings are newest first."""

    def __init__(self, db: LedgerFile, workspace: str) -> None:
        self._db = db
        self._workspace = workspace

    def add(self, **fields: Any) -> None:
        case_id = self._db.insert("cases", fields | {"workspace": self._workspace})
        place = self._place(corrections=bool(fields["note"] or fields["edit"]))
        words = words_of(fields["task"])
        self._db.insert_all(
            "case_words", [{"place": place, "word": word, "case_id": case_id} for word in words]
        )

    def overrule(self, run_id: str, outcome: ReviewOutcome) -> None:
        """A later decision on an answer takes the place of earlier ones. Corrections stay."""
        earlier = "run_id = ? AND outcome != 'revised'"
        self._db.execute(f"DELETE FROM cases WHERE {earlier} AND NOT {IS_CORRECTION}", [run_id])
        self._db.execute(f"UPDATE cases SET outcome = ? WHERE {earlier}", [outcome, run_id])

    def is_empty(self) -> bool:
        sql = "SELECT 1 FROM cases WHERE workspace = ? LIMIT 1"
        return not self._db.values(sql, [self._workspace])

    def count(self) -> int:
        return self._count("1")

    def latest(self, limit: int) -> list[Case]:
        return self._select("1", [], limit)

    def standing(self, limit: int) -> list[Case]:
        return self._select(IS_STANDING, [], limit)

    def proposals(self) -> list[Case]:
        """The cases whose proposed lesson waits for the person."""
        return self._select(_IS_PROPOSED, [], -1)

    def count_proposals(self) -> int:
        return self._count(_IS_PROPOSED)

    def with_lessons(self, limit: int) -> list[Case]:
        """Those that are standing, or have a lesson in any state."""
        return self._select(f"{IS_CORRECTION} AND (reach = {STANDING} OR lesson != '')", [], limit)

    def corrections_before(self, case_id: int, limit: int) -> list[Case]:
        return self._select(f"{IS_CORRECTION} AND id < ?", [case_id], limit)

    def corrections_on(self, run_ids: Sequence[str]) -> list[Case]:
        if not run_ids:
            return []
        condition = f"run_id IN ({', '.join('?' * len(run_ids))}) AND {IS_CORRECTION}"
        return _select(self._db, f"{condition} ORDER BY id DESC", run_ids)

    def count_standing(self) -> int:
        return self._count(IS_STANDING)

    def like(self, task: str, limit: int, *, corrections: bool) -> list[Case]:
        """The corrections, or else the other cases, that share most with a task, closest first."""
        place = self._place(corrections=corrections)
        sql = (
            "SELECT case_id FROM case_words WHERE place = ? AND word = ? "
            f"ORDER BY case_id DESC LIMIT {LATEST_HOLDERS}"
        )
        ids = closest((self._db.values(sql, [place, w]) for w in words_of(task)), limit)
        found = self._select(f"id IN ({', '.join('?' * len(ids))})", ids, limit)
        return sorted(found, key=lambda case: ids.index(case.id))

    def _place(self, *, corrections: bool) -> int:
        """Corrections are indexed apart, or a task's daily approvals would bury them."""
        code = crc32(self._workspace.encode())
        return ~code if corrections else code

    def _count(self, condition: str) -> int:
        return self._db.count("cases", f"workspace = ? AND {condition}", [self._workspace])

    def _select(self, condition: str, values: Sequence[Any], limit: int) -> list[Case]:
        clauses = f"workspace = ? AND {condition} ORDER BY id DESC LIMIT ?"
        return _select(self._db, clauses, [self._workspace, *values, limit])


def _select(db: LedgerFile, clauses: str, values: Sequence[Any]) -> list[Case]:
    rows = db.rows(f"SELECT {', '.join(Case._fields)} FROM cases WHERE {clauses}", values)
    return [Case._make(row.values()) for row in rows]
