"""Notices when a run comes to rest, whichever process worked on it."""

from collections.abc import Collection
from contextlib import suppress

from engine.base.errors import Refused
from engine.base.text import shorten
from engine.ledger.reader import LedgerReader
from engine.records.runs import ACTIVE, Run, Status
from engine.records.verdicts import NOT_DONE_LABELS

_HEADLINES = {
    Status.HELD: "Ready for you",
    Status.WAITING: "Asks for permission",
    Status.DELIVERED: "Done",
    Status.FAILED: "Failed",
    Status.INTERRUPTED: "Interrupted",
}
"""The other states come about only when a person asks for them."""


class Arrivals:
    """Remembers which runs were in progress, until each has come to rest."""

    def __init__(self, ledger: LedgerReader) -> None:
        self._ledger = ledger
        self._expected: set[str] = set()

    def expect(self, run_id: str) -> None:
        self._expected.add(run_id)

    def since_last_look(self, in_progress: Collection[str]) -> list[Run]:
        gone, self._expected = self._expected - set(in_progress), set(in_progress)
        runs = []
        for run_id in gone:
            with suppress(Refused):  # it has been deleted
                runs.append(self._ledger.run(run_id))
        self._expected.update(run.id for run in runs if run.status in ACTIVE)
        # Another agent tells its user of a turn's end itself.
        ours_or_held = [run for run in runs if not run.agent or run.status is Status.HELD]
        return self._one_for_each_task([run for run in ours_or_held if run.status in _HEADLINES])

    def _one_for_each_task(self, runs: list[Run]) -> list[Run]:
        """Of several attempts, the best arrives when all are at rest. A question does not wait."""
        arrived = {}
        for run in runs:
            attempts = [run] if run.status is Status.WAITING else self._ledger.attempts(run)
            if not any(each.status in ACTIVE for each in attempts):
                arrived[attempts[0].id] = attempts[0]
        return [run for run in arrived.values() if run.status in _HEADLINES]


def is_good_news(run: Run) -> bool:
    has_passed = run.verdict is not None and run.verdict.passed
    return run.status in (Status.HELD, Status.DELIVERED) and has_passed and not run.not_done


def announcement(run: Run) -> str:
    headline = _HEADLINES[run.status]
    if run.status is Status.HELD and not (run.verdict and run.verdict.passed):
        headline = "The judge did not pass it"
    elif run.not_done and run.status in (Status.HELD, Status.DELIVERED):
        headline = NOT_DONE_LABELS[run.not_done]
    return f"{headline} · {shorten(run.request, 60)}"
