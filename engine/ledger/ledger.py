"""Writing the ledger."""

import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack

from engine.base.errors import Refused
from engine.ledger.connection import Connection, Row
from engine.ledger.queries import Queries
from engine.ledger.rows import to_json, to_row
from engine.records.events import Event, Judged, MessageReceived, Observed, Recorded, StatusChanged
from engine.records.permissions import Permission
from engine.records.runs import ACTIVE, FileChange, Mark, Run, Status, check_move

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
    for_any_worker: bool
    asked_to_stop: bool
    permission: Permission
    changes: Sequence[FileChange]
    byproducts: Sequence[str]
    digest: str
    override: bool
    mark: Mark | None


def new_run_id() -> str:
    """Easy to type, and never taken for a number or a flag."""
    rest = (secrets.choice(_ID_LETTERS + "23456789") for _ in range(7))
    return secrets.choice(_ID_LETTERS) + "".join(rest)


class Ledger(Queries):
    """`on_record` hears of each event once it is committed, on the thread that wrote it."""

    def __init__(self, path: Path, on_record: Callable[[Recorded], None] = lambda _: None) -> None:
        super().__init__(Connection(path))
        self._on_record = on_record
        self._local = threading.local()

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        if getattr(self._local, "unannounced", None) is not None:
            yield
            return
        unannounced: list[Recorded] = []
        self._local.unannounced = unannounced
        try:
            with self.db.writing(durable=durable):
                yield
        finally:
            self._local.unannounced = None
        for recorded in unannounced:
            self._on_record(recorded)

    def create(self, run_id: str, request: str, **fields: Unpack[RunFields]) -> None:
        at = now()
        row = {"id": run_id, "status": Status.QUEUED, "created_at": at, "updated_at": at}
        with self.transaction():
            self.db.insert("runs", to_row({**row, **fields, "request": request}))
            self.record(run_id, MessageReceived(request))

    def record(self, run_id: str, event: Event) -> None:
        at, data = now(), vars(event).copy()
        part = data.pop("observation", None) or data.pop("verdict", None)
        with self.transaction():
            row = {"run_id": run_id, "at": at, "kind": type(event).__name__, "data": to_json(data)}
            event_id = self.db.insert("events", row)
            if part:
                table = "observations" if isinstance(event, Observed) else "verdicts"
                self.db.insert(table, to_row(vars(part) | {"event_id": event_id, "run_id": run_id}))
            if isinstance(event, Judged) and (verdict := event.verdict).is_final:
                latest = {"outcome": verdict.outcome, "judge": verdict.judge}
                self._write(run_id, latest | {"verdict_id": event_id})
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
            [row["indexed_through"]] = self.db.values(sql, [run_id])
            self._write(run_id, row)
            self.record(run_id, StatusChanged(run.status, to, cause))
            return self.run(run_id)

    def amend(self, run_id: str, **fields: Unpack[RunFields]) -> None:
        self._write(run_id, dict(fields))

    def _write(self, run_id: str, row: Row) -> None:
        """Every change to a run also brings its usage up to date."""
        self.db.update("runs", run_id, to_row(row | self.usage(run_id) | {"updated_at": now()}))

    def set_unread(self, run_id: str, unread: bool) -> None:
        self.db.update("runs", run_id, {"unread": unread})

    def post_message(self, run_id: str, text: str) -> None:
        """Leave text for a run to read at its next round."""
        self.db.insert("inbox", {"run_id": run_id, "text": text})

    def take_messages(self, run_id: str) -> list[MessageReceived]:
        """Move what waits in a run's inbox to its timeline."""
        if not self.messages_waiting(run_id):
            return []
        with self.transaction():
            texts = self.messages_waiting(run_id)
            self.db.execute("DELETE FROM inbox WHERE run_id = ?", [run_id])
            for message in (messages := [MessageReceived(text) for text in texts]):
                self.record(run_id, message)
        return messages

    def begin_transfer(self, run_id: str, *, undoing: bool) -> None:
        with self.transaction(durable=True):
            self.db.insert("transfers", {"run_id": run_id, "undoing": undoing})

    def end_transfer(self, run_id: str) -> None:
        self.db.execute("DELETE FROM transfers WHERE run_id = ?", [run_id])

    def transfers(self) -> dict[str, bool]:
        """Runs whose files are being written, or were when a process died: is it an undo?"""
        return {r["run_id"]: bool(r["undoing"]) for r in self.db.rows("SELECT * FROM transfers")}

    def set_rule(self, workspace: str, permission: Permission, *, allowed: bool) -> None:
        self.db.execute(
            "INSERT OR REPLACE INTO permission_rules (workspace, kind, subject, allowed) "
            "VALUES (?, ?, ?, ?)",
            [workspace, permission.kind, permission.subject, allowed],
        )

    def revoke_rule(self, rule_id: int) -> None:
        if not self.db.execute("DELETE FROM permission_rules WHERE id = ?", [str(rule_id)]):
            raise Refused(f"There is no rule {rule_id}. `geode-tui permissions list` shows them.")

    def delete(self, run_ids: Collection[str]) -> None:
        """Remove runs and every trace of their text from the file."""
        with self.transaction(durable=True):
            for run_id in run_ids:
                if self.run(run_id).status in ACTIVE:
                    raise Refused(f"Run {run_id} is being worked on, so nothing was deleted.")
                self.db.execute("DELETE FROM runs WHERE id = ?", [run_id])
            self.db.execute("INSERT INTO search (search) VALUES ('optimize')")
        self.db.values("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.db.close()


def _after_move(run: Run, to: Status, answer: str, by_person: bool) -> Row:
    row: Row = {"status": to, "pending_text": None, "permission": None, "for_any_worker": False}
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
        row |= dict.fromkeys(("verdict_id", "outcome", "judge"))
    return row
