"""A decision model as judge: Jev, OpenAI's, or the user's own."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from engine.adapters.pricing import Pricing, TokenCounts, with_estimate
from engine.adapters.wire import amount_at, at, count_at, parse, text_at
from engine.base.errors import Refused
from engine.base.text import shorten
from engine.config.providers import JEV_CONTEXT_WINDOW, DecisionProtocol, jev_names
from engine.judging.admission import TOLERANCE, NotAdmitted, admit_tables, parse_reply
from engine.judging.contracts import Answer, Questions
from engine.judging.decision_formats import read_answers, write_request
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.records.model import Image
from engine.records.usage import Usage

QUESTION_TOKENS = 1200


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
    """The version that a reply must name. None for another model, whose name is only recorded."""
    context_window: int = JEV_CONTEXT_WINDOW
    tolerance: float = TOLERANCE
    timeout: float = Judge.timeout
    protocol: DecisionProtocol = "systemone"
    pricing: Pricing = field(default_factory=lambda: Pricing(is_free=True))

    async def capacity(self) -> int:
        return int(self.context_window * 0.95) - QUESTION_TOKENS

    async def exchange(
        self, state: JudgedState, questions: Questions, images: Sequence[Image], record: Judgment
    ) -> dict[str, Answer]:
        if images:
            raise Refused(
                f"The evidence includes an image, and {self.name} reads only text here. "
                "Ask an LLM judge with vision."
            )
        record.judge_input = write_request(self.protocol, self.model, state, questions)
        record.raw_reply = await self.transport.post(record.judge_input)
        as_sent = parse(record.raw_reply)  # a reply that is not admitted was still paid for
        usage = await self._usage(at(as_sent, "usage"))
        record.usage = with_estimate(usage, lambda: record.judge_input)
        record.served_model = text_at(as_sent, "model")
        reply = parse_reply(record.raw_reply)
        if self.jev_version and not is_jev(record.served_model, self.jev_version):
            named = shorten(record.served_model, 60) or "no model"
            raise NotAdmitted(f"it names {named}, but Jev is pinned to {self.jev_version}")
        answers = read_answers(self.protocol, reply, questions)
        return admit_tables(answers, questions, self.tolerance)

    async def _usage(self, reported: Any) -> Usage:
        tokens = TokenCounts(
            input=count_at(reported, "input_tokens"),
            output=count_at(reported, "output_tokens"),
            cache_reads=count_at(reported, "input_tokens_details", "cached_tokens"),
            cache_writes=count_at(reported, "input_tokens_details", "cache_write_tokens"),
            cost=amount_at(reported, "cost"),
        )
        if self.pricing.listed_under:  # the list is slow to load
            return await asyncio.to_thread(self.pricing.usage, self.model, tokens)
        return self.pricing.usage(self.model, tokens)


def is_jev(served: str, version: str) -> bool:
    """Whether a served name is the pinned version, as any provider spells and dates it."""
    return re.sub(r"-\d{8}\Z", "", served) in jev_names(version)
