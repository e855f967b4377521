"""Puts probes to judges side by side, appending each answer to a file as it comes."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from engine.base.errors import LimitReached, Refused, UsageError
from engine.base.files import typed_path
from engine.base.jsonl import JsonlFile
from engine.base.redaction import Redactor
from engine.base.text import count, shorten
from engine.judging.estimates import THIS_MACHINE, Estimate
from engine.judging.judge import Judgment
from engine.judging.pacing import HOW_TO_RESUME, MOST_OUTAGES_IN_A_ROW, RateLimit, side_by_side
from engine.lab.answers import RecordedAnswer, read_answers
from engine.lab.judges import LabJudge
from engine.lab.probes import Probe
from engine.records.budget import Budget

USUAL_RATE = 5.0


class PanelRun:
    """Asks each judge about each probe, and records the answers in one file.

    What is on file is not asked again, except after an outage. So running it again resumes.
    Nothing is sent or written until `run` is called.
    """

    def __init__(
        self,
        probes: Sequence[Probe],
        judges: Sequence[LabJudge],
        output: Path,
        redact: Redactor,
        margin: float | None = None,
    ) -> None:
        self.output = typed_path(output)
        self.budget = Budget(min(judge.settings.max_cost for judge in judges))
        self._probes, self._judges = probes, judges
        self._redact, self._margin = redact, margin
        self._file = JsonlFile(self.output)
        self._outages: Counter[str] = Counter()
        self._stop_cause = ""
        self._load()

    def estimates(self) -> list[Estimate]:
        estimates = []
        for judge in self._judges:
            probes = [probe for probe, waiting in self.pending if judge in waiting]
            sent = [tokens for probe in probes for tokens in probe.tokens_sent(judge.judge)]
            calls, tokens = len(sent), sum(sent)
            cost = judge.cost(calls, tokens)
            estimates.append(Estimate(judge.name, judge.place, calls, tokens, cost))
        return estimates

    async def run(
        self,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        concurrency: int | None = None,
        rate: float = USUAL_RATE,
    ) -> None:
        """`rate` is the most calls a second that any one judge gets."""
        # A model on this machine takes calls in turn, and the queue would count as its latency.
        is_local = any(judge.place == THIS_MACHINE for judge in self._judges)
        with self._file.locked():
            self._load()
            await self._work(on_progress, concurrency or (1 if is_local else 4), rate)
        if self._stop_cause:
            raise Refused(f"{self._stop_cause} {HOW_TO_RESUME}")

    async def _work(
        self, on_progress: Callable[[int, int], None], concurrency: int, rate: float
    ) -> None:
        if not self.pending:
            return
        capacity = {each.name: await each.judge.capacity() for each in self._judges}
        limits = {each.name: RateLimit(1, 1 / rate) for each in self._judges}
        done = 0

        async def ask_each_judge(item: tuple[Probe, list[LabJudge]]) -> None:
            nonlocal done
            probe, waiting = item
            await asyncio.gather(
                *(self._ask(probe, one, capacity[one.name], limits[one.name]) for one in waiting)
            )
            done += 1
            on_progress(done, len(self.pending))

        await side_by_side(self.pending, ask_each_judge, concurrency, self._must_stop)

    def _must_stop(self) -> bool:
        try:
            self.budget.check()
        except LimitReached as limit:
            self._stop_cause = str(limit)
        return bool(self._stop_cause)

    async def _ask(
        self, probe: Probe, lab_judge: LabJudge, capacity: int, limit: RateLimit
    ) -> None:
        judgments: list[Judgment] = []
        # Some servers silently cut a long input, so the size is checked here.
        if probe.tokens > capacity:
            size = f"The state is about {probe.tokens:,} tokens"
            cause = f"{size}, and this judge takes {capacity:,}."
            judgments.append(Judgment(error=cause, too_long=True))
        for state in probe.states:
            if judgments and judgments[-1].error:
                break
            await limit.take_turn()
            judgments.append(await probe.ask(lab_judge.judge, state))
            self.budget.add(judgments[-1].usage)
        rows = probe.record(lab_judge.judge, judgments, self._redact)
        self._append([row for row in rows if row.key not in self._answered], lab_judge)
        if not judgments[-1].too_long:
            self._count_outages(rows[0])

    def _count_outages(self, row: RecordedAnswer) -> None:
        self._outages[row.judge] = self._outages[row.judge] + 1 if row.status == "outage" else 0
        if self._outages[row.judge] == MOST_OUTAGES_IN_A_ROW:
            times = count(MOST_OUTAGES_IN_A_ROW, "time")
            self._stop_cause = f"{row.judge} failed {times} in a row: {row.error}"

    def _append(self, rows: Sequence[RecordedAnswer], lab_judge: LabJudge) -> None:
        for row in rows:
            row.route, row.tolerance = lab_judge.judge.route, lab_judge.tolerance
            row.margin = self._margin
            row.error = row.error and shorten(self._redact(row.error), 500)
            row.served_model = row.served_model and self._redact(row.served_model)
        self._file.append(*(row.as_json() for row in rows))

    def _load(self) -> None:
        on_file = answers_so_far(self.output)
        self._check_same_terms(on_file)
        self._answered = {answer.key for answer in on_file if answer.status != "outage"}
        self.pending: list[tuple[Probe, list[LabJudge]]] = []
        for probe in self._probes:
            waiting = [
                judge
                for judge in self._judges
                if any((q, probe.id, judge.name) not in self._answered for q in probe.labels)
            ]
            if waiting:
                self.pending.append((probe, waiting))

    def _check_same_terms(self, on_file: Sequence[RecordedAnswer]) -> None:
        hashes = {
            (question, probe.id): (probe.state_hash, asked)
            for probe in self._probes
            for question, asked in probe.question_hashes.items()
        }
        tolerances = {judge.name: judge.tolerance for judge in self._judges}
        for answer in on_file:
            recorded = answer.state_hash, answer.question_hash
            if not answer.state_hash or hashes.get(answer.key[:2], recorded) != recorded:
                change = f"another version of {shorten(answer.id, 60)}"
            elif answer.margin != self._margin:
                change = "another margin, which is fixed beforehand"
            elif answer.tolerance != tolerances.get(answer.judge, answer.tolerance):
                change = "another tolerance"
            else:
                continue
            raise UsageError(f"{self.output} has answers for {change}. Choose another --output.")


def answers_so_far(path: Path) -> list[RecordedAnswer]:
    """What earlier panel runs have recorded in a file, which may not exist yet."""
    file = JsonlFile(path)
    if file.is_empty():
        return []
    _, first_line = next(file.lines())
    if not first_line.startswith(b"{"):
        raise UsageError(f"{path} is not JSONL, so no answer can be added. Choose another file.")
    return read_answers(path)
