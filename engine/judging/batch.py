"""Puts one question to many states, a call for each, and keeps the answers so that it resumes."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from engine.adapters.retrying import LONGEST_RETRY_WAIT, RETRY_WAITS
from engine.base.errors import LimitReached, ModelError
from engine.base.redaction import Redactor
from engine.base.text import estimate_tokens, shorten
from engine.config.providers import find_provider
from engine.config.settings import Settings
from engine.judging.contracts import Answer, NoulAnswer, Question
from engine.judging.estimates import (
    THIS_MACHINE,
    Estimate,
    destination,
    likely_cost,
    question_tokens,
)
from engine.judging.journal import AnswerJournal, StateAnswer
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.judging.pacing import MOST_OUTAGES_IN_A_ROW, RateLimit, side_by_side
from engine.judging.thresholds import fingerprint
from engine.records.budget import Budget
from engine.records.usage import Usage

AT_ONCE = 5
"""At Jev's usual 0.25 s a call, this just reaches its rate limit."""
JEV_CALLS_A_MINUTE = 1150
"""Its limit is 1,200. The rest is left for verdicts, which are never retried."""
TOKENS_AROUND_A_CALL = 310

OnAnswer = Callable[[int, int], Awaitable[None]]
"""Takes how many calls are done, and how many there are. `LimitReached` stops the batch."""


async def _tell_nobody(done: int, total: int) -> None:
    pass


class Batch:
    """One question for one judge about each of many states, which must be redacted already.

        batch = Batch(judge, settings, question, states, redact, folder)
        print(batch.estimate())
        await batch.run(Budget(1.0))
        batch.answers

    Equal states share a call. What was answered before is not asked again, unless the call failed.
    Nothing is sent or written until `run`.

    Args:
        folder: Where answers are kept. With None, they are not.
        fresh: Whether to ask again what was answered before.
    """

    def __init__(
        self,
        judge: Judge,
        settings: Settings,
        question: Question,
        states: Sequence[JudgedState],
        redact: Redactor,
        folder: Path | None = None,
        *,
        fresh: bool = False,
    ) -> None:
        self.usage = Usage()
        self._judge, self._settings, self._redact = judge, settings, redact
        self._question, self._fresh = question, fresh
        self._name, self._place = redact(judge.name), redact(destination(judge, settings))
        self._keys = [fingerprint(state) for state in states]
        self._states = dict(zip(self._keys, states, strict=True))
        terms = fingerprint([question.as_json(), self._name, self._place])
        self._journal = AnswerJournal(folder and folder / f"{terms}.jsonl")
        self._known = {} if fresh else self._journal.read()
        self._outages_in_a_row = 0
        self._stop: ModelError | LimitReached | None = None

    @property
    def answers(self) -> list[StateAnswer]:
        """One for each state, in order, once `run` has returned."""
        return [self._known[key] for key in self._keys]

    def estimate(self) -> Estimate:
        pending = self._pending()
        around = TOKENS_AROUND_A_CALL + question_tokens({"answer": self._question})
        tokens = sum(self._tokens[key] + around for key in pending)
        cost = likely_cost(self._judge, self._settings, len(pending), tokens)
        return Estimate(self._name, self._place, len(pending), tokens, cost)

    async def run(
        self,
        budget: Budget,
        on_answer: OnAnswer = _tell_nobody,
        at_once: int | None = None,
        rate: float | None = None,
    ) -> None:
        """Ask what has not been answered. `rate` is the most calls a second.

        Raises:
            LimitReached: The budget ran out first.
            ModelError: The judge is down, or asks for a long wait.
        """
        if not self._pending():
            return
        capacity, limit = await self._judge.capacity(), self._rate_limit(rate)
        async with self._journal.writing():
            if not self._fresh:
                self._known |= self._journal.read()  # another process may just have added some
            pending, done = self._pending(), 0

            async def answer(key: str) -> None:
                nonlocal done
                self._known[key] = await self._answer(key, capacity, limit, budget)
                self._journal.add(self._known[key])
                done += 1
                try:
                    await on_answer(done, len(pending))
                except LimitReached as reached:
                    self._stop = reached

            # A model on this machine takes calls in turn.
            usual = 1 if self._place == THIS_MACHINE else AT_ONCE
            await side_by_side(pending, answer, at_once or usual, lambda: self._must_stop(budget))
        if self._stop:
            raise self._stop

    @cached_property
    def _tokens(self) -> dict[str, int]:
        texts = ((key, json.dumps(each, ensure_ascii=False)) for key, each in self._states.items())
        return {key: estimate_tokens(text) for key, text in texts}

    def _pending(self) -> list[str]:
        """Earlier failures go last, so that they cannot keep the other states from their turn."""
        new = [key for key in self._states if key not in self._known]
        failed = {key for key, answer in self._known.items() if answer.status == "failed"}
        return new + [key for key in self._states if key in failed]

    def _rate_limit(self, rate: float | None) -> RateLimit:
        if rate:
            return RateLimit(1, 1 / rate)
        provider = find_provider(self._judge.route)
        return (
            RateLimit(JEV_CALLS_A_MINUTE, 60) if provider and provider.serves_jev else RateLimit()
        )

    def _must_stop(self, budget: Budget) -> bool:
        try:
            budget.check()
        except LimitReached as limit:
            self._stop = limit
        return self._stop is not None

    async def _answer(
        self, key: str, capacity: int, limit: RateLimit, budget: Budget
    ) -> StateAnswer:
        blank = StateAnswer(key, self._name, "failed")
        # Some servers silently cut a long input, so the size is checked here.
        if (tokens := self._tokens[key]) > capacity:
            cause = f"It is about {tokens:,} tokens, and this judge takes {capacity:,}."
            return replace(blank, cause=cause)
        failed_before = key in self._known
        judgment = await self._ask(self._states[key], limit)
        self.usage += judgment.usage
        budget.add(judgment.usage)
        cause = shorten(self._redact(judgment.error), 300)
        if judgment.error and not judgment.invalid:
            # What fails twice, while other states were answered, is no sign of an outage.
            if not (judgment.too_long or (failed_before and self._has_answers())):
                self._count_outage(cause)
            return replace(blank, cause=cause)
        self._outages_in_a_row = 0
        paid = replace(blank, seconds=round(judgment.seconds, 4), cost=judgment.usage.cost)
        if judgment.invalid:
            return replace(paid, status="not_admitted", cause=cause)
        return replace(paid, status="admitted", probabilities=_table(judgment.answers["answer"]))

    async def _ask(self, state: JudgedState, limit: RateLimit) -> Judgment:
        """Only a call that the rate limit turned away is made again, since it got no answer."""
        for usual_wait in (*RETRY_WAITS, None):
            await limit.take_turn()
            judgment = await self._judge.ask(state, {"answer": self._question})
            if judgment.rate_limited is None:
                break
            wait = judgment.rate_limited.wait or usual_wait
            if usual_wait is None or wait is None or wait > LONGEST_RETRY_WAIT:
                self._stop = ModelError(f"{self._redact(judgment.error)} Try again later.")
                break
            limit.pause(wait)
        return judgment

    def _has_answers(self) -> bool:
        return any(answer.status != "failed" for answer in self._known.values())

    def _count_outage(self, cause: str) -> None:
        self._outages_in_a_row += 1
        if self._outages_in_a_row == MOST_OUTAGES_IN_A_ROW:
            times = f"{MOST_OUTAGES_IN_A_ROW} times in a row"
            self._stop = ModelError(f"{self._name} failed {times}: {cause}")


def _table(answer: Answer) -> Mapping[str, float]:
    if isinstance(answer, NoulAnswer):
        return {"true": answer.probability, "false": round(1 - answer.probability, 12)}
    return answer.probabilities
