"""A decision model as judge, over the SystemOne protocol: Jev, or a local one."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from engine.adapters.wire import amount_at, at, count_at, parse, text_at
from engine.base.errors import Refused
from engine.base.text import shorten
from engine.config.providers import MOST_QUESTIONS
from engine.judging.admission import TOLERANCE, NotAdmitted, admit_tables, parse_reply
from engine.judging.contracts import Answer, Questions
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.records.model import Image
from engine.records.usage import Usage

JEV_CONTEXT_WINDOW = 32_000
JEV_DOLLARS_A_TOKEN = 0.042 / 1_000_000
QUESTION_TOKENS = 800


class Transport(Protocol):
    """Carries a request's JSON to a decision model, and brings back the reply's."""

    async def post(self, body: str) -> str: ...

    async def aclose(self) -> None: ...


@dataclass
class DecisionJudge(Judge):
    """A judge that is a decision model: it gives probabilities, and writes no text.

    Each question is put once: a failed call is never retried or sent elsewhere.
    """

    transport: Transport
    name: str
    route: str
    model: str
    jev_version: str | None = None
    """The version that a reply must name. None for a local model, whose name is only recorded."""
    context_window: int = JEV_CONTEXT_WINDOW
    tolerance: float = TOLERANCE
    timeout: float = Judge.timeout
    most_questions: int = MOST_QUESTIONS
    """How many questions one call takes."""

    async def capacity(self) -> int:
        return int(self.context_window * 0.95) - QUESTION_TOKENS

    async def exchange(
        self, state: JudgedState, questions: Questions, images: Sequence[Image], record: Judgment
    ) -> dict[str, Answer]:
        if images:
            raise Refused(
                f"The evidence includes an image, and {self.name} reads only text. "
                "Ask an LLM judge with vision."
            )
        asked = {name: question.as_json() for name, question in questions.items()}
        record.judge_input = json.dumps(
            {"model": self.model, "state": state, "questions": asked}, ensure_ascii=False
        )
        record.raw_reply = await self.transport.post(record.judge_input)
        as_sent = parse(record.raw_reply)  # a reply that is not admitted was still paid for
        record.usage = self._usage(at(as_sent, "usage"))
        record.served_model = text_at(as_sent, "model")
        reply = parse_reply(record.raw_reply)
        if self.jev_version and not is_jev(record.served_model, self.jev_version):
            named = shorten(record.served_model, 60) or "no model"
            raise NotAdmitted(f"it names {named}, but Jev is pinned to {self.jev_version}")
        return admit_tables(reply.get("answers"), questions, self.tolerance)

    def _usage(self, reported: Any) -> Usage:
        tokens, cost = amount_at(reported, "input_tokens"), amount_at(reported, "cost")
        if cost is None and self.jev_version is None:
            cost = 0.0
        elif cost is None and tokens is not None:
            cost = tokens * JEV_DOLLARS_A_TOKEN
        return Usage.of_call(int(tokens or 0), count_at(reported, "output_tokens"), cost=cost)


def is_jev(served: str, version: str) -> bool:
    """Whether a served name is the pinned version, as either provider spells and dates it."""
    series = version.rpartition(".")[0]
    pattern = rf"(jev-{re.escape(version)}|typesafe/jev-{re.escape(series)})(-\d{{8}})?"
    return re.fullmatch(pattern, served) is not None
