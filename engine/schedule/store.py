"""Schedules and hand-offs as the ledger keeps them."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from engine.base.errors import Refused
from engine.ledger.connection import Connection
from engine.ledger.rows import build, from_row, to_row
from engine.schedule.timing import Timing

HandoffState = Literal["pending", "sending", "done", "failed"]


@dataclass(frozen=True)
class Schedule:
    id: int
    state: Literal["active", "paused", "finished"]
    task: str
    workspace: str
    timing: Timing
    next_at: float | None
    started_at: float
    """When it was added or last resumed. Earlier failures no longer count."""
    options: dict[str, Any]
    daily_cost: float
    append_to: str | None
    command: str | None
    notify: str | None
    note: str
    """Why it is paused, or why its last due time was skipped."""

    def upcoming(self) -> list[float]:
        if self.next_at is None:
            return []
        return [self.next_at, *self.timing.upcoming(self.next_at, 2)]


@dataclass(frozen=True)
class Handoff:
    id: int
    run_id: str
    kind: Literal["append", "command", "notice"]
    target: str
    state: HandoffState
    problem: str


@dataclass(frozen=True)
class ScheduleStore:
    db: Connection

    def add(self, timing: Timing, **fields: Any) -> Schedule:
        return self.get(self.db.insert("schedules", to_row(vars(timing) | fields)))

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
        return self._select(
            """state = 'active' AND next_at <= ? AND id NOT IN (
                   SELECT schedule_id FROM runs INDEXED BY runs_by_status
                   WHERE status IN ('queued', 'running') AND schedule_id IS NOT NULL)
               ORDER BY next_at LIMIT ?""",
            by,
            limit,
        )

    def has_run(self, schedule: Schedule, due_at: float) -> bool:
        sql = "SELECT 1 FROM runs WHERE schedule_id = ? AND due_at = ?"
        return bool(self.db.values(sql, [schedule.id, due_at]))

    def spent(self, schedule: Schedule, since: float) -> float:
        [dollars] = self.db.values(
            """SELECT total(json_extract(agent_usage, '$.known_cost'))
                    + total(json_extract(judge_usage, '$.known_cost'))
               FROM runs WHERE schedule_id = ? AND created_at >= ?""",
            [schedule.id, since],
        )
        return float(dollars)

    def change(self, schedule: Schedule, **fields: Any) -> Schedule:
        self.db.update("schedules", schedule.id, fields)
        return replace(schedule, **fields)

    def remove(self, schedule: Schedule) -> None:
        self.db.execute("DELETE FROM schedules WHERE id = ?", [schedule.id])

    def _select(self, condition: str, *values: object) -> list[Schedule]:
        rows = self.db.rows(f"SELECT * FROM schedules WHERE {condition}", values)
        with self.db.decoding():
            return [build(Schedule, from_row(row) | {"timing": row}) for row in rows]


@dataclass(frozen=True)
class HandoffStore:
    """A trigger adds the rows, in the transaction that moves their run."""

    db: Connection

    def unfinished(self, handoff_id: int | None = None) -> list[Handoff]:
        return self._select("state != 'failed' AND (?1 IS NULL OR id = ?1)", handoff_id)

    def failed(self, schedule_id: int | None = None) -> list[Handoff]:
        return self._select(
            """state = 'failed' AND (
                   ?1 IS NULL OR ?1 = (SELECT schedule_id FROM runs WHERE runs.id = run_id))""",
            schedule_id,
        )

    def set_state(self, handoff: Handoff, state: HandoffState, problem: str = "") -> None:
        self.db.update("handoffs", handoff.id, {"state": state, "problem": problem})

    def _select(self, condition: str, *values: object) -> list[Handoff]:
        # SQLite uses the index of open hand-offs only when a query repeats its condition.
        sql = f"SELECT * FROM handoffs WHERE state != 'done' AND {condition}"
        return sorted((Handoff(**row) for row in self.db.rows(sql, values)), key=lambda h: h.id)
