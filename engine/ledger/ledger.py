"""Writing the ledger."""

import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from engine.base.errors import Refused
from engine.ledger.connection import DAMAGE, Columns, LedgerFile
from engine.ledger.reader import LedgerReader
from engine.ledger.rows import PARTS, build, decode_event, from_row, refusal, to_json, to_row
from engine.records.cautions import Caution
from engine.records.commits import Commit
from engine.records.events import Event, Judged, MessageReceived, Recorded, StatusChanged
from engine.records.permissions import Permission
from engine.records.runs import ACTIVE, FileChange, Mark, Run, Status, check_move

if TYPE_CHECKING:
    from engine.ledger.cases import CaseTable
    from engine.ledger.schedules import HandoffTable, ScheduleTable

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz"
now = time.time


class MessagesWaiting(Refused):
    """The person wrote something that the run has not read, so it cannot finish yet."""


class AskedToStop(Refused):
    """Another process has cancelled the run, so it must not finish."""


class RunFields(TypedDict, total=False):
    """What callers may set. The status, the answer and the verdict follow from moves and events."""

    workspace: str
    parent_id: str | None
    model: str
    review: str
    options: dict[str, Any]
    schedule_id: int | None
    due_at: float | None
    best_of: str | None
    agent: str
    agent_turn: str | None
    for_any_worker: bool
    asked_to_stop: bool
    permission: Permission
    changes: Sequence[FileChange]
    byproducts: Sequence[str]
    cautions: Sequence[Caution]
    git_commit: Commit | None
    digest: str
    override: bool
    mark: Mark | None


def new_run_id() -> str:
    """Easy to type, and never taken for a number or a flag."""
    rest = (secrets.choice(_ID_LETTERS + "23456789") for _ in range(7))
    return secrets.choice(_ID_LETTERS) + "".join(rest)


class Ledger(LedgerReader):
    """The record of every run. Nothing is written to it that could not be read back.

    `on_record` hears of each event once it is committed, on the thread that wrote it.
    """

    def __init__(self, path: Path, on_record: Callable[[Recorded], None] = lambda _: None) -> None:
        super().__init__(LedgerFile(path))
        self._on_record = on_record
        self._local = threading.local()

    # These tables are imported on first use, since most commands need none of them.

    @cached_property
    def schedules(self) -> "ScheduleTable":
        from engine.ledger.schedules import ScheduleTable

        return ScheduleTable(self._db)

    @cached_property
    def handoffs(self) -> "HandoffTable":
        from engine.ledger.schedules import HandoffTable

        return HandoffTable(self._db)

    @cached_property
    def cases(self) -> "CaseTable":
        from engine.ledger.cases import CaseTable

        return CaseTable(self._db)

    def is_locked(self) -> bool:
        """Whether a write would have to wait for another thread or process."""
        return self._db.is_locked()

    async def unlocked(self) -> None:
        """Wait for other writers without blocking the event loop. Await it just before a write."""
        await self._db.unlocked()

    def savepoint(self) -> AbstractContextManager[None]:
        """StoredApart of a transaction that can fail without the rest."""
        return self._db.savepoint()

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        if getattr(self._local, "unannounced", None) is not None:
            yield
            return
        unannounced: list[Recorded] = []
        self._local.unannounced = unannounced
        try:
            with self._db.writing(durable=durable):
                yield
        finally:
            self._local.unannounced = None
        for recorded in unannounced:
            self._on_record(recorded)

    def create(self, run_id: str, request: str, **fields: Unpack[RunFields]) -> None:
        at = now()
        row = {"id": run_id, "status": Status.QUEUED, "created_at": at, "updated_at": at}
        with self.transaction():
            self._db.insert("runs", to_row({**row, **fields, "request": request}))
            self._check_readable(run_id)
            self.record(run_id, MessageReceived(request))

    def record(self, run_id: str, event: Event) -> None:
        kind, at = type(event).__name__, now()
        data, part_row = _as_stored(event)
        with self.transaction():
            row = {"run_id": run_id, "at": at, "kind": kind, "data": data}
            event_id = self._db.insert("events", row)
            if part_row:
                keys = {"event_id": event_id, "run_id": run_id}
                self._db.insert(PARTS[kind].table, part_row | keys)
            if isinstance(event, Judged) and (verdict := event.verdict).is_final:
                latest = {
                    "verdict_id": event_id,
                    "outcome": verdict.outcome,
                    "not_done": verdict.not_done,
                    "judge": verdict.judge,
                }
                self._write(run_id, latest)
            self._local.unannounced.append(Recorded(event_id, run_id, at, event))

    def move(
        self,
        run_id: str,
        to: Status,
        *,
        cause: str = "",
        answer: str = "",
        by_person: bool = False,
        **fields: Unpack[RunFields],
    ) -> Run:
        """The one place where a run's status changes. `answer` is the text to hold or deliver."""
        with self.transaction(durable=to not in ACTIVE):
            run = self.run(run_id)
            check_move(run, to, by_person=by_person)
            if to in (Status.HELD, Status.DELIVERED):
                if run_id in self.asked_to_stop():
                    raise AskedToStop(f"Run {run_id} has been cancelled.")
                if self.messages_waiting(run_id):
                    raise MessagesWaiting(f"Run {run_id} has a message that it has not read.")
            row = _after_move(run, to, answer, by_person) | {"cause": cause, **fields}
            sql = "SELECT coalesce(max(event_id), 0) FROM observations WHERE run_id = ?"
            [row["indexed_through"]] = self._db.values(sql, [run_id])
            self._write(run_id, row)
            self._check_readable(run_id)
            self.record(run_id, StatusChanged(run.status, to, cause))
            return self.run(run_id)

    def amend(self, run_id: str, **fields: Unpack[RunFields]) -> None:
        with self.transaction():
            self._write(run_id, dict(fields))
            self._check_readable(run_id)

    def _check_readable(self, run_id: str) -> None:
        for row in self._db.rows("SELECT * FROM runs WHERE id = ?", [run_id]):
            try:
                build(Run, from_row(row) | {"verdict": None})
            except DAMAGE as error:
                raise refusal("the run", error) from None

    def _write(self, run_id: str, row: Columns) -> None:
        """Every change to a run also brings its usage up to date."""
        self._db.update("runs", run_id, to_row(row | self.usage(run_id) | {"updated_at": now()}))

    def refresh_usage(self, run_id: str) -> None:
        """Count a call that was made for a run without changing it."""
        self._db.update("runs", run_id, to_row(dict(self.usage(run_id))))

    def set_unread(self, run_id: str, unread: bool) -> None:
        self._db.update("runs", run_id, {"unread": unread})

    def set_rank(self, run_id: str, rank: int | None, note: str) -> None:
        self._db.update("runs", run_id, {"rank": rank, "rank_note": note})

    def post_message(self, run_id: str, text: str) -> None:
        """Leave text for a run to read at its next round."""
        self._db.insert("inbox", {"run_id": run_id, "text": text})

    def take_messages(self, run_id: str) -> list[MessageReceived]:
        """Move what waits in a run's inbox to its timeline."""
        with self.transaction():
            texts = self.messages_waiting(run_id)
            self._db.execute("DELETE FROM inbox WHERE run_id = ?", [run_id])
            for message in (messages := [MessageReceived(text) for text in texts]):
                self.record(run_id, message)
        return messages

    def begin_transfer(self, run_id: str, *, undoing: bool) -> None:
        with self.transaction(durable=True):
            self._db.insert("transfers", {"run_id": run_id, "undoing": undoing})

    def end_transfer(self, run_id: str) -> None:
        self._db.execute("DELETE FROM transfers WHERE run_id = ?", [run_id])

    def transfers(self) -> dict[str, bool]:
        """Runs whose files are being written, or were when a process died: is it an undo?"""
        return {r["run_id"]: bool(r["undoing"]) for r in self._db.rows("SELECT * FROM transfers")}

    def set_rule(self, workspace: str, permission: Permission, *, allowed: bool) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO permission_rules (workspace, kind, subject, allowed, version) "
            "VALUES (?, ?, ?, ?, ?)",
            [workspace, permission.kind, permission.subject, allowed, permission.version],
        )

    def revoke_rule(self, rule_id: int) -> None:
        if not self._db.execute("DELETE FROM permission_rules WHERE id = ?", [str(rule_id)]):
            raise Refused(f"There is no rule {rule_id}. `geode-tui permissions list` shows them.")

    def delete(self, run_ids: Collection[str]) -> None:
        """Remove runs and every trace of their text from the file."""
        with self.transaction(durable=True):
            for run_id in run_ids:
                if self.run(run_id).status in ACTIVE:
                    raise Refused(f"Run {run_id} is being worked on, so nothing was deleted.")
                self._db.execute("DELETE FROM runs WHERE id = ?", [run_id])
            self._db.execute("INSERT INTO search (search) VALUES ('optimize')")
        self._db.values("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._db.close()


def _as_stored(event: Event) -> tuple[str, Columns | None]:
    """An event's JSON, and the row of its large part if it has one. Both are read back first."""
    kind, fields = type(event).__name__, vars(event).copy()
    part = PARTS.get(kind)
    try:
        part_row = part and to_row(vars(fields.pop(part.field)))
        data = to_json(fields)
        decode_event(kind, data, part_row)
    except DAMAGE as error:
        raise refusal(f"the event {kind}", error) from None
    return data, part_row


def _after_move(run: Run, to: Status, answer: str, by_person: bool) -> Columns:
    row: Columns = {"status": to, "pending_text": None, "permission": None, "for_any_worker": False}
    is_unattended = run.schedule_id is not None and run.status is Status.RUNNING
    row["unread"] = is_unattended or to is Status.INTERRUPTED
    if to is not Status.RUNNING:
        row["asked_to_stop"] = False
    if to is Status.HELD:
        row |= {"pending_text": answer, "was_held": True}
    elif to is Status.DELIVERED:
        at = now()
        row |= {"text": answer, "delivered_at": at, "approved_at": at if by_person else None}
    elif to is Status.QUEUED and run.status is Status.HELD:
        row |= {"cautions": (), "rank": None, "rank_note": ""}
        row |= dict.fromkeys(("verdict_id", "outcome", "not_done", "judge"))
    return row
