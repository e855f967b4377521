"""A run, its states and the moves between them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal

from engine.base.errors import Refused
from engine.records.cautions import Caution
from engine.records.commits import Commit
from engine.records.permissions import Permission
from engine.records.usage import Usage
from engine.records.verdicts import Completion, Verdict


class Status(StrEnum):
    """Where a run stands. `MOVES` lists what each status can become."""

    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    HELD = "held"
    DELIVERED = "delivered"
    REJECTED = "rejected"
    UNDONE = "undone"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


Mark = Literal["right", "wrong"]
ChangeAction = Literal["added", "modified", "deleted", "moved"]

ACTIVE = frozenset({Status.QUEUED, Status.RUNNING})
STOPPED = frozenset({Status.FAILED, Status.CANCELLED, Status.INTERRUPTED})
NEEDS_A_PERSON = frozenset({Status.HELD, Status.WAITING})
CLOSED = frozenset({Status.DELIVERED, Status.REJECTED, Status.UNDONE})

MOVES: dict[Status, frozenset[Status]] = {
    Status.QUEUED: STOPPED | {Status.RUNNING},
    Status.RUNNING: STOPPED | NEEDS_A_PERSON | {Status.DELIVERED},
    Status.WAITING: frozenset({Status.QUEUED, Status.CANCELLED, Status.REJECTED}),
    Status.HELD: frozenset({Status.QUEUED, Status.DELIVERED, Status.REJECTED}),
    Status.DELIVERED: frozenset({Status.UNDONE}),
    Status.REJECTED: frozenset(),
    Status.UNDONE: frozenset(),
    **dict.fromkeys(STOPPED, frozenset({Status.QUEUED, Status.REJECTED})),
}


@dataclass(frozen=True)
class FileChange:
    """A change as a person or a judge sees it: redacted, with hashes in place of bytes."""

    path: str
    action: ChangeAction
    diff: str = ""
    note: str = ""
    """What the diff cannot show, such as a new mode."""
    whole: bool = True
    """False when the diff leaves out part of the change."""
    lines_added: int = 0
    lines_removed: int = 0
    before: str | None = None
    after: str | None = None
    moved_from: str | None = None
    left_out: bool = False
    conflict: str = ""
    """Why it cannot be applied. Like `left_out`, it is set by `Reviews.as_it_stands` alone."""

    def as_json(self) -> dict[str, Any]:
        fields = dict(vars(self))
        fields["from"] = fields.pop("moved_from")
        return fields


@dataclass(frozen=True)
class Run:
    """One task and what has become of it, as the ledger had it when it was read."""

    id: str
    status: Status
    request: str
    workspace: str
    created_at: float
    updated_at: float
    parent_id: str | None
    model: str
    review: str
    options: dict[str, Any]
    """Settings given for this run alone. They hold when it is revised or resumed."""
    text: str
    """The delivered answer. Empty until then."""
    pending_text: str | None
    cause: str
    """Why it is held, waiting or stopped, in plain words."""
    permission: Permission | None
    changes: tuple[FileChange, ...]
    byproducts: tuple[str, ...]
    """What commands wrote to ignored paths. Left out unless the reviewer takes it."""
    cautions: tuple[Caution, ...]
    git_commit: Commit | None
    """The commit that approval will make, or has made."""
    digest: str
    """A hash of the held text and changes, which an approval can be tied to."""
    verdict: Verdict | None
    agent_usage: Usage
    judge_usage: Usage
    was_held: bool
    approved_at: float | None
    delivered_at: float | None
    override: bool
    mark: Mark | None
    schedule_id: int | None
    unread: bool
    for_any_worker: bool
    """It is queued, and whichever process has room may take it."""
    best_of: str | None = None
    """If it is one of several attempts at its task, the id of the first of them."""
    rank: int | None = None
    """Among those that passed, from 1. It is an order, and no measure of confidence."""
    rank_note: str = ""
    """How it was ranked, or why it could not be. Empty until that has been tried."""
    agent: str = ""
    """Another agent's name, if this is a turn of its. Such a run has no draft and no undo."""

    @property
    def not_done(self) -> Completion | None:
        """Why the answer, though it passed, has not done the task."""
        return self.verdict.not_done if self.verdict else None

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": self.status.value,
            "request": self.request,
            "text": self.text,
            "pending_text": self.pending_text,
            "cause": self.cause,
            "permission": self.permission and vars(self.permission),
            "changes": [change.as_json() for change in self.changes],
            "byproducts": list(self.byproducts),
            "cautions": [vars(caution) for caution in self.cautions],
            "git_commit": self.git_commit and vars(self.git_commit),
            "digest": self.digest,
            "verdict": self.verdict and self.verdict.as_json(),
            "usage": {
                **(self.agent_usage + self.judge_usage).as_json(),
                "agent": self.agent_usage.as_json(),
                "judge": self.judge_usage.as_json(),
            },
            "workspace": self.workspace,
            "model": self.model,
            "agent": self.agent or None,
            "review": self.review,
            "parent_id": self.parent_id,
            "schedule_id": self.schedule_id,
            "best_of": self.best_of,
            "rank": self.rank,
            "unread": self.unread,
            "created_at": iso_time(self.created_at),
            "updated_at": iso_time(self.updated_at),
            "approved_at": self.approved_at and iso_time(self.approved_at),
            "delivered_at": self.delivered_at and iso_time(self.delivered_at),
            "override": self.override,
            "mark": self.mark,
        }


@dataclass(frozen=True)
class RunSummary:
    """A row of a listing."""

    position: int
    """Rises with each new run; a listing continues from one."""
    id: str
    status: Status
    created_at: float
    outcome: str | None
    not_done: Completion | None
    judge: str | None
    unread: bool
    workspace: str
    request: str
    best_of: str | None = None
    agent: str = ""


@dataclass(frozen=True)
class RecentThread:
    """A thread in a list: its first request as the title, and the state of its latest run."""

    id: str
    """That of the latest run."""
    title: str
    status: Status
    not_done: Completion | None
    unread: bool
    updated_at: float
    workspace: str


@dataclass(frozen=True)
class DamagedRun:
    """Stands in for a run whose row cannot be read."""

    id: str
    cause: str


def check_move(run: Run, to: Status, *, by_person: bool = False) -> None:
    """The rules of the state machine. `Ledger.move` applies them to every change of status."""
    if to is Status.DELIVERED and by_person and run.status is not Status.HELD:
        raise Refused(f"Run {run.id} is {run.status}; this needs a held run.")
    if to not in MOVES[run.status]:
        remark = " already" if to is run.status else f", so it cannot be {to}"
        raise Refused(f"Run {run.id} is {run.status}{remark}.")
    if to is Status.DELIVERED and not by_person:
        if run.was_held:
            raise Refused(f"Run {run.id} has been held, so only a person can deliver it.")
        if not (run.verdict and run.verdict.passed):
            raise Refused(f"Run {run.id} has not passed its judge.")


def check_our_own(run: Run, action: str) -> None:
    """Refuse what needs a draft or our own agent. `action` is such as "undone"."""
    if run.agent:
        raise Refused(
            f"Run {run.id} is another agent's turn ({run.agent}), so it cannot be {action} here."
        )


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
