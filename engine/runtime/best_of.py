"""Several attempts at one task, each with its own draft, and the ranking of those that pass."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.base.errors import GeodeError, LimitReached, Refused, UsageError
from engine.base.locks import Lock
from engine.config.settings import Settings
from engine.judging.comparing import comparison
from engine.judging.ranking import Ranking, rank
from engine.loop.active_run import replay
from engine.records.events import JudgeUsed, Progress
from engine.records.runs import ACTIVE, CLOSED, Run, Status
from engine.records.spending_cap import SpendingCap
from engine.records.usage import Usage
from engine.runtime.executor import RunExecutor
from engine.runtime.pool import Pool
from engine.runtime.run_queue import NO_IMAGES, NO_OPTIONS, Images, Options, RunQueue

MOST_ATTEMPTS = 8


@dataclass(frozen=True)
class Attempts:
    """The attempts at one task, best first. A run that had no others is one attempt."""

    runs: Sequence[Run]

    @property
    def entry(self) -> Run:
        """The one that stands for them all, as in the review queue."""
        return self.runs[0]

    @property
    def passed(self) -> list[Run]:
        """Those that are held with a passing verdict, which are the ones to rank."""
        held = (run for run in self.runs if run.status is Status.HELD)
        return [run for run in held if run.verdict and run.verdict.passed]

    @property
    def is_at_rest(self) -> bool:
        return not any(run.status in ACTIVE | {Status.WAITING} for run in self.runs)

    @property
    def awaits_ranking(self) -> bool:
        return self.is_at_rest and not all(run.rank_note for run in self.passed)

    @property
    def usage(self) -> Usage:
        return sum((run.agent_usage + run.judge_usage for run in self.runs), Usage())

    def as_json(self) -> dict[str, Any]:
        """What several attempts add to the JSON of one of them."""
        if self.entry.best_of is None:
            return {}
        return {
            "attempts": [run.as_json() for run in self.runs],
            "attempts_usage": self.usage.as_json(),
            "rank_note": self.entry.rank_note,
        }


class BestOf:
    """Starts attempts side by side, and ranks them once the last has come to rest.

    Each attempt is an ordinary run, for `Engine.begin`, `answer`, `revise` and `resume`. None is
    delivered without a person. Approving or rejecting a held one closes the others.
    """

    def __init__(self, queue: RunQueue, pool: Pool, executor: RunExecutor) -> None:
        self._queue, self._ledger = queue, queue.ledger
        self._pool, self._executor = pool, executor
        self._rankings: set[asyncio.Task[None]] = set()

    def submit(
        self,
        task: str,
        workspace: str | Path = ".",
        *,
        attempts: int,
        models: Sequence[str] = (),
        piped: str = "",
        images: Images = NO_IMAGES,
        options: Options = NO_OPTIONS,
        after: str | None = None,
    ) -> list[Run]:
        """Queue all the attempts, or none.

        Args:
            models: Taken in turn by the attempts. By default, all use the model of the settings.
            after: The id of a closed run, whose thread and workspace the attempts continue.
        """
        if not 2 <= attempts <= MOST_ATTEMPTS:
            raise UsageError(f"Best of N takes 2 to {MOST_ATTEMPTS} attempts.")
        if len(models) > attempts:
            raise UsageError(f"That is {len(models)} models for {attempts} attempts.")
        if after and (earlier := self._ledger.run(after)).status not in CLOSED:
            raise Refused(f"Run {earlier.id} is {earlier.status}. Decide it first.")
        each_own = [
            {**options, "model": models[number % len(models)]} if models else options
            for number in range(attempts)
        ]
        ids: list[str] = []
        try:
            with self._ledger.transaction():
                for own in each_own:
                    if after:
                        run = self._queue.follow_up(
                            after, task, piped=piped, images=images, options=own
                        )
                    else:
                        run = self._queue.submit(
                            task, workspace, piped=piped, images=images, options=own
                        )
                    ids.append(run.id)
                    self._ledger.amend(run.id, best_of=ids[0])
        except BaseException:
            for run_id in ids:
                self._queue.ownership.release(run_id)
            raise
        return [self._ledger.run(run_id) for run_id in ids]

    def attempts(self, run_id: str) -> Attempts:
        """All the attempts at the task of any one of them."""
        return Attempts(self._ledger.attempts(self._ledger.run(run_id)))

    async def rest(self, run_id: str) -> Attempts:
        """Wait until this engine has stopped working on the attempts, and has ranked them."""
        for run in self.attempts(run_id).runs:
            await self._pool.rest(run.id)
        while self._rankings:
            await asyncio.wait(self._rankings)
        return self.attempts(run_id)

    async def rank(self, run_id: str) -> Attempts:
        """Rank them again, as a person asks after a ranking failed or never ran."""
        attempts = self.attempts(run_id)
        if attempts.entry.best_of is None:
            raise Refused(f"Run {attempts.entry.id} is the only attempt at its task.")
        if not (attempts.is_at_rest and attempts.passed):
            raise Refused("Attempts are ranked once none is at work, if a held one has passed.")
        await self._rank(attempts, is_capped=False)
        return self.attempts(run_id)

    def rank_when_ready(self, run: Run) -> None:
        """Call it once work on an attempt has ended, and its lock is free."""
        if run.best_of and not self._executor.closing:
            ranking = asyncio.create_task(self._rank_if_ready(run))
            self._rankings.add(ranking)
            ranking.add_done_callback(self._rankings.discard)

    async def aclose(self) -> None:
        for ranking in self._rankings:
            ranking.cancel()
        if self._rankings:
            await asyncio.wait(self._rankings)

    async def _rank_if_ready(self, run: Run) -> None:
        """Attempts can end at once, in different processes too, and only one should pay."""
        lock = Lock(self._queue.home.locks / f"ranking-{run.best_of}")
        with suppress(GeodeError):  # such as a deleted run: they then show as not ranked
            while not lock.acquire():
                await asyncio.sleep(0.05)
            try:
                if (attempts := self.attempts(run.id)).awaits_ranking:
                    await self._rank(attempts, is_capped=True)
            finally:
                lock.release()

    async def _rank(self, attempts: Attempts, *, is_capped: bool) -> None:
        # In the order in which they began, so that an earlier ranking has no say in this one.
        passed = sorted(attempts.passed, key=lambda run: run.created_at)
        ranks: dict[str, int] = {}
        if len(passed) == 1:
            ranks, note = {passed[0].id: 1}, "Only one attempt passed."
        else:
            try:
                judge, ranking = await self._ask(passed, is_capped=is_capped)
            except GeodeError as error:
                note = f"Not ranked. {error}"
            else:
                ranks = {passed[n - 1].id: place for place, n in enumerate(ranking.order, 1)}
                note = _explained(judge, ranking)
        await self._ledger.unlocked()
        with self._ledger.transaction(durable=True):
            now = self.attempts(passed[0].id).passed
            if {run.id: run.digest for run in now} == {run.id: run.digest for run in passed}:
                for run in passed:
                    self._ledger.set_rank(run.id, ranks.get(run.id), self._queue.redact(note))

    async def _ask(self, passed: Sequence[Run], *, is_capped: bool) -> tuple[str, Ranking]:
        first = passed[0]
        settings = self._queue.settings.changed(**first.options)
        if is_capped:
            self._check_cap(first, settings)
        judge = self._queue.services.judge(settings)
        self._executor.report(Progress(first.id, "judging"))
        works = [
            replay(self._ledger, self._queue.home, run).work_to_judge(run.changes, run.cautions)
            for run in passed
        ]
        states, questions = await asyncio.to_thread(comparison, works, await judge.capacity())
        judgments = await asyncio.gather(*(judge.ask(state, questions) for state in states))
        await self._ledger.unlocked()
        self._ledger.record(first.id, JudgeUsed(sum((each.usage for each in judgments), Usage())))
        self._ledger.amend(first.id)  # which brings its usage up to date
        for judgment in judgments:
            if judgment.error:
                raise Refused(judgment.error)
        return judge.name, rank([each.answers for each in judgments], first.id)

    def _check_cap(self, run: Run, settings: Settings) -> None:
        cap, used = SpendingCap(settings.max_cost, "max_cost"), self._ledger.used_by_attempts(run)
        if cap.left_after(used) <= 0:
            raise LimitReached(f"The attempts reached {cap.explain(used)}")


def _explained(judge: str, ranking: Ranking) -> str:
    if ranking.is_tied:
        return f"Ranked by {judge}, which could not tell the first two apart."
    if not ranking.same_in_both_orders:
        return f"Ranked by {judge}, whose first choice changed with the order it read them in."
    return f"Ranked by {judge}, whose first choice was the same in both reading orders."
