"""What a decision about one attempt at a task does to the others."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine.base.errors import Refused
from engine.ledger.ledger import Ledger
from engine.records.runs import ACTIVE, CLOSED, Run, Status
from engine.runtime.ownership import RunOwnership


@contextmanager
def deciding_for_all(ledger: Ledger, ownership: RunOwnership, run: Run) -> Iterator[None]:
    """Around a decision: refuse it while another attempt is at work, and tidy up after it."""
    others = _open_others(ledger, run)
    for other in others:
        if other.status in ACTIVE:
            raise Refused(
                f"Another attempt at this task is {other.status}. "
                f"Wait for it, or stop it: geode-tui cancel {other.id}"
            )
    yield
    for other in others:
        ownership.tidy(ledger.run(other.id))


def close_others(ledger: Ledger, run: Run, to: Status) -> None:
    """Call it in the decision's own transaction, so that two attempts can never both be taken.

    Nobody has judged the others, so no review is recorded: they teach and label nothing.
    """
    decision = "taken" if to is Status.DELIVERED else "rejected"
    for other in _open_others(ledger, run):
        cause = f"It was closed when the attempt {run.id} was {decision}."
        ledger.move(other.id, Status.REJECTED, cause=cause)


def _open_others(ledger: Ledger, run: Run) -> list[Run]:
    """Rejecting an attempt that has no answer yet decides nothing about the task."""
    if run.status is not Status.HELD:
        return []
    return [one for one in ledger.attempts(run) if one.id != run.id and one.status not in CLOSED]
