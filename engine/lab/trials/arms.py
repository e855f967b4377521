"""The ways of judging that a trial compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.config.settings import Settings
from engine.judging.contracts import Answer, ChoiceAnswer, NoulAnswer, Questions
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.thresholds import frozen_threshold
from engine.lab.panels import FLAGS
from engine.lab.scratch_engine import judges_for
from engine.records.model import Image
from engine.records.verdicts import LABELS
from engine.runtime.services import Services


class _ArmKind(NamedTuple):
    judgment_engine: str
    asks_flags: bool = False
    helper_engine: str = ""


ARMS = {
    "llm": _ArmKind("llm"),
    "jev": _ArmKind("jev"),
    "cascade": _ArmKind("cascade"),
    "noul": _ArmKind("jev", asks_flags=True),
    "noul-llm": _ArmKind("llm", asks_flags=True),
    "intent": _ArmKind("llm", helper_engine="jev"),
    "intent-llm": _ArmKind("llm", helper_engine="llm"),
}

RAISED_AT = 0.5


@dataclass(frozen=True)
class Arm:
    """One way of judging in a trial: its judges, and the settings that its runs use."""

    settings: Settings
    judges: Sequence[Judge]
    description: str
    helper: Judge | None = None
    """Reads the request's intent and target before the agent starts."""


def open_arm(name: str, services: Services, settings: Settings) -> Arm:
    settings = settings.changed(judgment_engine=ARMS[name].judgment_engine)
    judges = judges_for(services, settings)
    first = judges[0]
    if ARMS[name].asks_flags:
        return Arm(settings, [NoulGate(first)], f"{first.name}, by two flags")
    if ARMS[name].helper_engine:
        helper = services.exact_judge(settings.changed(judgment_engine=ARMS[name].helper_engine))
        return Arm(settings, judges, f"{first.name}, with {helper.name} as intent helper", helper)
    if name == "cascade":
        threshold = frozen_threshold(services.home, first.name).threshold
        return Arm(settings, judges, f"{first.name} from {threshold:g} up, else {judges[1].name}")
    return Arm(settings, judges, first.name)


class NoulGate(Judge):
    """Passes an answer when neither of two Noul flags is raised. Contradiction comes first.

    This is for trials alone: in the GEODE study, such a gate held 11 of 11 right answers.
    """

    def __init__(self, judge: Judge) -> None:
        self.name, self.route, self.timeout = judge.name, judge.route, judge.timeout
        self._judge = judge

    async def capacity(self) -> int:
        return await self._judge.capacity()

    async def exchange(
        self, state: JudgedState, questions: Questions, images: Sequence[Image], record: Judgment
    ) -> dict[str, Answer]:
        asked = questions.get("verdict")
        if asked is None or asked.instructions != VERDICT_QUESTION.instructions:
            # A reflection or the details, as in any other arm.
            return await self._judge.exchange(state, questions, images, record)
        answers = await self._judge.exchange(state, FLAGS, images, record)
        flags = {name: a.probability for name, a in answers.items() if isinstance(a, NoulAnswer)}
        if flags["contradiction"] >= RAISED_AT:
            outcome = "contradicted"
        elif flags["missing_evidence"] >= RAISED_AT:
            outcome = "insufficient_evidence"
        else:
            outcome = "supported"
        reason = ", ".join(f"{name} {probability:.2f}" for name, probability in flags.items())
        table = {str(label): float(label == outcome) for label in LABELS}
        return {"verdict": ChoiceAnswer(outcome, table, reason)}
