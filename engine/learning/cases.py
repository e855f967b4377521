"""The cases in the ledger: one for each thing that a reviewer decided or said."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple
from zlib import crc32

from engine.base.errors import Refused
from engine.base.text import shorten
from engine.learning.likeness import LATEST_HOLDERS, closest, words_of
from engine.ledger.cases_schema import IS_CORRECTION, IS_STANDING, PARTICULAR, RULE
from engine.ledger.connection import Connection
from engine.records.runs import iso_time

Outcome = Literal["approved", "right", "revised", "rejected", "unwanted", "undone", "wrong"]


class Case(NamedTuple):
    id: int
    run_id: str
    at: float
    outcome: Outcome
    reach: int
    workspace: str
    task: str
    note: str
    """The reviewer's own words, whole."""
    edit: str
    """What the reviewer changed or left out before approving."""
    answer: str

    @property
    def standing(self) -> bool:
        return self.reach > PARTICULAR

    @property
    def worked(self) -> bool:
        return self.outcome in ("approved", "right")

    @property
    def correction(self) -> str:
        return self.note or self.edit

    @property
    def title(self) -> str:
        said = f"{shorten(self.correction, 100)} · " if self.correction else ""
        return f"{said}{self.outcome}: {shorten(self.task, 60)}"

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if name != "reach"}
        return fields | {"at": iso_time(self.at), "standing": self.standing}


class Cases:
    """Those of one workspace. Listings are newest first."""

    def __init__(self, db: Connection, workspace: str) -> None:
        self._db = db
        self._workspace = workspace

    def add(self, **fields: Any) -> None:
        case_id = self._db.insert("cases", fields | {"workspace": self._workspace})
        place = self._place(corrections=bool(fields["note"] or fields["edit"]))
        for word in words_of(fields["task"]) | words_of(fields["note"]):
            self._db.insert("case_words", {"place": place, "word": word, "case_id": case_id})

    def overrule(self, run_id: str, outcome: Outcome) -> None:
        """A later decision on an answer takes the place of earlier ones. Corrections stay."""
        earlier = "run_id = ? AND outcome != 'revised'"
        self._db.execute(f"DELETE FROM cases WHERE {earlier} AND NOT {IS_CORRECTION}", [run_id])
        self._db.execute(f"UPDATE cases SET outcome = ? WHERE {earlier}", [outcome, run_id])

    def count(self) -> int:
        return self._count("1")

    def latest(self, limit: int) -> list[Case]:
        return self._select("1", [], limit)

    def particular(self, limit: int) -> list[Case]:
        return self._select(f"reach = {PARTICULAR} AND {IS_CORRECTION}", [], limit)

    def standing(self, limit: int) -> list[Case]:
        """Rules come before the other standing corrections."""
        return self._select(IS_STANDING, [], limit, "reach DESC, id DESC")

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
        sql = f"SELECT count(*) FROM cases WHERE workspace = ? AND {condition}"
        return int(self._db.values(sql, [self._workspace])[0])

    def _select(
        self, condition: str, values: Sequence[Any], limit: int, order: str = "id DESC"
    ) -> list[Case]:
        rows = self._db.rows(
            f"SELECT {', '.join(Case._fields)} FROM cases WHERE workspace = ? AND {condition} "
            f"ORDER BY {order} LIMIT ?",
            [self._workspace, *values, limit],
        )
        return [Case._make(row.values()) for row in rows]


def forget(db: Connection, case_ids: Collection[int]) -> None:
    """Remove all of these cases or, if one is unknown, none. Their runs stay."""
    with db.writing(durable=True):
        for case_id in set(case_ids):
            if not db.execute("DELETE FROM cases WHERE id = ?", [str(case_id)]):
                raise Refused(f"There is no case {case_id}. `geode-tui learn list` shows them.")


def set_standing(db: Connection, case_id: int, *, standing: bool) -> None:
    sql = f"UPDATE cases SET reach = ? WHERE id = ? AND {IS_CORRECTION}"
    if not db.execute(sql, [RULE if standing else PARTICULAR, str(case_id)]):
        raise Refused(f"Case {case_id} is no correction. `geode-tui learn list` shows the cases.")
