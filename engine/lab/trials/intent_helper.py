"""The GEODE study's intent helper: a judge says what a request asks for, and of what, by Choice."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from engine.base.redaction import Redactor
from engine.config.settings import Settings
from engine.judging.batch import Batch
from engine.judging.contracts import Choice
from engine.judging.judge import Judge
from engine.lab.panels import INTENT_QUESTIONS
from engine.lab.trials.tasks import TrialTask
from engine.ledger.ledger import Ledger
from engine.records.budget import Budget
from engine.records.events import JudgeUsed, Observed
from engine.records.observations import Observation
from engine.records.usage import Usage
from engine.tools.decide.question import RowQuestion
from engine.tools.decide.results import DOUBTFUL_BELOW, RowResult
from engine.tools.decide.tables import InputRow


@dataclass(frozen=True)
class HelperReading:
    """What the helper made of a request: a result for `intent`, and one for `target`."""

    results: Mapping[str, RowResult]
    usage: Usage

    @property
    def answers(self) -> dict[str, str | None]:
        return {name: result.answer for name, result in self.results.items()}

    @property
    def outage(self) -> str:
        """The cause, if a call failed. A reply that was not admitted is the helper's own fault."""
        return next((each.note for each in self.results.values() if each.status == "failed"), "")

    def is_right(self, task: TrialTask) -> bool | None:
        """None if the task does not say what is right."""
        if not task.helper_labels:
            return None
        return task.helper_labels.items() <= self.answers.items()

    def hand_over(self, ledger: Ledger, run_id: str) -> None:
        """Put it on a new run's record, where the agent and the judge both see it."""
        lines = [f"{name}: {_in_words(result)}" for name, result in self.results.items()]
        text = "\n".join(["A model's reading of the request, which may be wrong:", *lines])
        ledger.record(run_id, JudgeUsed(self.usage))
        ledger.record(run_id, Observed(Observation(1, "intent_helper", "", text, run_id=run_id)))


async def read_request(
    helper: Judge, settings: Settings, task: TrialTask, redact: Redactor
) -> HelperReading:
    state, budget = {"request": redact(task.request.strip())}, Budget(settings.max_cost)

    async def ask(name: str) -> RowResult:
        options = redact.nested(task.helper_options[name])
        choice = Choice(INTENT_QUESTIONS[name], options)
        batch = Batch(helper, settings, choice, [state], redact)
        await batch.run(budget)
        question = RowQuestion(choice, {option: option for option in options})
        return RowResult.of(InputRow(task.id, state), batch.answers[0], question, DOUBTFUL_BELOW)

    results = await asyncio.gather(*map(ask, INTENT_QUESTIONS))
    return HelperReading(dict(zip(INTENT_QUESTIONS, results, strict=True)), budget.used)


def _in_words(result: RowResult) -> str:
    if result.answer is None:
        return "not known"
    return f"{result.answer} (doubtful)" if result.status == "doubtful" else result.answer
