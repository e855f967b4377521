"""Schedules and hand-offs as the ledger keeps them."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pydantic_core import from_json

from engine.base.errors import Refused
from engine.ledger.connection import Columns, LedgerFile
from engine.ledger.rows import build, from_row, readable, to_row
from engine.records.schedules import Handoff, HandoffState, Schedule
from engine.records.timing import Timing
from engine.records.usage import Usage


@dataclass(frozen=True)
class ScheduleTable:
    """Reads and writes schedules."""

    _db: LedgerFile

    def add(self, timing: Timing, **fields: Any) -> Schedule:
        return self.get(self._db.insert("schedules", to_row(vars(timing) | fields)))

    def get(self, schedule_id: int) -> Schedule:
        if found := self._select("id = ?", str(schedule_id)):
            return found[0]
        raise Refused(f"There is no schedule {schedule_id}. `geode-tui schedule list` shows them.")

    def all(self) -> list[Schedule]:
        return self._select("1 ORDER BY id")

    def if_active(self, schedule_id: int) -> Schedule | None:
        return next(iter(self._select("id = ? AND state = 'active'", schedule_id)), None)

    def due(self, by: float, limit: int) -> list[Schedule]:
        """One that is still running is not due: its time merges into its next run."""
        ids = self._db.values(
            """SELECT id FROM schedules WHERE state = 'active' AND next_at <= ? AND id NOT IN (
                   SELECT schedule_id FROM runs INDEXED BY runs_by_status
                   WHERE status IN ('queued', 'running') AND schedule_id IS NOT NULL)
               ORDER BY next_at""",
            [by],
        )
        # The limit counts readable ones, so that a damaged row cannot hold up the rest.
        schedules = (schedule for each in ids for schedule in self._select("id = ?", each))
        return list(islice(schedules, limit))

    def zone(self, schedule_id: int) -> str:
        found = self._db.values("SELECT zone FROM schedules WHERE id = ?", [schedule_id])
        return str(found[0]) if found else "UTC"

    def has_run(self, schedule: Schedule, due_at: float) -> bool:
        sql = "SELECT 1 FROM runs WHERE schedule_id = ? AND due_at = ?"
        return bool(self._db.values(sql, [schedule.id, due_at]))

    def usage(self, schedule: Schedule, since: float) -> Usage:
        """What the schedule's runs from that time on have used, agent and judge together."""
        rows = self._db.rows(
            "SELECT agent_usage, judge_usage FROM runs WHERE schedule_id = ? AND created_at >= ?",
            [schedule.id, since],
        )

        def of_run(row: Columns) -> Usage:
            return Usage(**from_json(row["agent_usage"])) + Usage(**from_json(row["judge_usage"]))

        return sum(readable(rows, of_run), Usage())

    def change(self, schedule: Schedule, **fields: Any) -> Schedule:
        self._db.update("schedules", schedule.id, fields)
        return replace(schedule, **fields)

    def edit(self, schedule: Schedule, timing: Timing, **fields: Any) -> Schedule:
        self._db.update("schedules", schedule.id, to_row(vars(timing) | fields))
        return self.get(schedule.id)

    def remove(self, schedule: Schedule) -> None:
        self._db.execute("DELETE FROM schedules WHERE id = ?", [schedule.id])

    def _select(self, condition: str, *values: object) -> list[Schedule]:
        rows = self._db.rows(f"SELECT * FROM schedules WHERE {condition}", values)
        return readable(rows, lambda row: build(Schedule, from_row(row) | {"timing": row}))


@dataclass(frozen=True)
class HandoffTable:
    """Reads and updates hand-offs. A trigger adds them, in the transaction that moves their run."""

    _db: LedgerFile

    def unfinished(self, handoff_id: int | None = None) -> list[Handoff]:
        return self._select("state != 'failed' AND (?1 IS NULL OR id = ?1)", handoff_id)

    def failed(self, schedule_id: int | None = None) -> list[Handoff]:
        return self._select(
            """state = 'failed' AND (
                   ?1 IS NULL OR ?1 = (SELECT schedule_id FROM runs WHERE runs.id = run_id))""",
            schedule_id,
        )

    def set_state(self, handoff: Handoff, state: HandoffState, problem: str = "") -> None:
        self._db.update("handoffs", handoff.id, {"state": state, "problem": problem})

    def _select(self, condition: str, *values: object) -> list[Handoff]:
        # SQLite uses the index of open hand-offs only when a query repeats its condition.
        sql = f"SELECT * FROM handoffs WHERE state != 'done' AND {condition}"
        return sorted((Handoff(**row) for row in self._db.rows(sql, values)), key=lambda h: h.id)
