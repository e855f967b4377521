"""Everything that a reviewer needs to decide a run, gathered in one read."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from engine.ledger.reader import LedgerReader
from engine.records import events
from engine.records.observations import Observation
from engine.records.runs import Run
from engine.records.verdicts import Verdict

if TYPE_CHECKING:
    from engine.judging.claims import Claim

MOST_CLAIMS = 1000


@dataclass(frozen=True)
class RunDetail:
    """A run with its timeline and that of its thread, for showing to a person."""

    run: Run
    timeline: list[events.Recorded]
    earlier: list[events.Recorded]
    """The timelines of the thread's earlier runs."""

    @classmethod
    def load(cls, ledger: LedgerReader, run_id: str) -> "RunDetail":
        run = ledger.run(run_id)
        earlier = [item for before in ledger.ancestors(run) for item in ledger.timeline(before.id)]
        return cls(run, ledger.timeline(run.id), earlier)

    def caught_up(self, ledger: LedgerReader) -> "RunDetail":
        """Reads only what is new, since the timeline is append-only."""
        run = ledger.run(self.run.id)
        return RunDetail(
            run, self.timeline + ledger.timeline(run.id, self.timeline[-1].id), self.earlier
        )

    @cached_property
    def answer(self) -> str:
        """The delivered or held text; for any other run, the last answer that the agent offered."""
        offered = (
            item.event.text
            for item in reversed(self.timeline)
            if isinstance(item.event, events.ModelReplied) and not item.event.calls
        )
        return self.run.text or self.run.pending_text or next(offered, "")

    @cached_property
    def messages(self) -> list[str]:
        return [i.event.text for i in self.timeline if isinstance(i.event, events.MessageReceived)]

    @cached_property
    def observations(self) -> list[Observation]:
        """Those of the whole thread, oldest first."""
        everything = (item.event for item in (*self.earlier, *self.timeline))
        return [event.observation for event in everything if isinstance(event, events.Observed)]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Verdicts and reflections, in order."""
        return [i.event.verdict for i in self.timeline if isinstance(i.event, events.Judged)]

    @property
    def has_unmarked_claims(self) -> bool:
        return len(self.claims) == MOST_CLAIMS

    @cached_property
    def claims(self) -> "list[Claim]":
        from engine.judging.claims import check_claims

        told = [
            event.rules if isinstance(event, events.Briefed) else event.text
            for event in (item.event for item in (*self.earlier, *self.timeline))
            if isinstance(event, events.Briefed | events.MessageReceived)
        ]
        return check_claims(self.answer, self.run.changes, told, self.observations, MOST_CLAIMS)
