"""Everything that a reviewer needs to decide a run, gathered in one read."""

from dataclasses import dataclass
from functools import cached_property

from engine.ledger.reader import LedgerReader
from engine.records import events
from engine.records.claims import Claim, Statement
from engine.records.observations import Observation
from engine.records.runs import Run
from engine.records.verdicts import Verdict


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
        last_offer = self._offers[-1] if self._offers else ""
        return self.run.text or self.run.pending_text or last_offer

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

    @cached_property
    def claims(self) -> list[Claim]:
        """The marks of the latest verdict, as long as `answer` is the text that it judged."""
        verdict = self.run.verdict
        if verdict is None or verdict.attempt != len(self._offers):
            return []
        is_edited = self.answer != self._offers[-1]
        changed = {change.path for change in self.run.changes}

        def is_in_place(statement: Statement) -> bool:
            return statement.file in changed if statement.file else not is_edited

        return [claim for claim in verdict.claims if is_in_place(claim.statement)]

    @cached_property
    def doubtful_claims(self) -> list[Claim]:
        """Contradicted ones first."""
        doubtful = [claim for claim in self.claims if claim.is_doubtful]
        return sorted(doubtful, key=lambda claim: claim.mark != "contradicted")

    @cached_property
    def sent_back(self) -> list[Verdict]:
        """The verdicts that failed this run's earlier answers."""
        earlier = (v for v in self.verdicts if v.attempt < len(self._offers))
        return [
            verdict for verdict in earlier if verdict.purpose == "verdict" and verdict.should_retry
        ]

    @cached_property
    def open_failures(self) -> list[Observation]:
        """This run's calls that failed and never worked later. A failing check is a caution."""
        from engine.judging.check_results import read_results

        own = (seen for seen in self.observations if seen.run_id == self.run.id)
        latest = {(seen.tool, seen.arguments): seen for seen in own}
        return [
            seen
            for seen in latest.values()
            if seen.failed
            and seen.source not in ("check", "recall")
            and not read_results(seen, self.run.workspace)
        ]

    def observation(self, number: int | None) -> Observation | None:
        return next((seen for seen in self.observations if seen.number == number), None)

    @cached_property
    def _offers(self) -> list[str]:
        """Each answer that the agent has offered."""
        replies = (i.event for i in self.timeline if isinstance(i.event, events.ModelReplied))
        return [reply.text for reply in replies if not reply.calls]
