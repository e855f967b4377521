"""Where calls to a judge would go and what they would cost, before any is made."""

import json
from dataclasses import dataclass

from engine.base.text import estimate_tokens
from engine.config.providers import find_provider, parse_model_name
from engine.config.settings import Settings
from engine.judging.contracts import Questions
from engine.judging.decision_judge import DecisionJudge
from engine.judging.judge import Judge

THIS_MACHINE = "this machine"
REPLY_TOKENS = 300
"""A guess. A model that reasons first can use several times as many."""


@dataclass(frozen=True)
class Estimate:
    """What one judge still has to be asked, where that goes, and its likely cost in dollars."""

    judge: str
    place: str
    calls: int
    tokens: int
    cost: float | None


def question_tokens(questions: Questions) -> int:
    return estimate_tokens(json.dumps([question.as_json() for question in questions.values()]))


def likely_cost(judge: Judge, settings: Settings, calls: int, tokens: int) -> float | None:
    """An estimate in dollars, or None if the price is unknown."""
    from engine.adapters.pricing import TokenCounts, pricing_of

    if not calls:
        return 0.0
    if isinstance(judge, DecisionJudge):
        pricing, model_id = judge.pricing, judge.model
    else:
        parsed = parse_model_name(judge.name, settings.providers)
        pricing = pricing_of(judge.name, settings)
        model_id = parsed.model_id if parsed else judge.name
    # Price an average call, not the total: a price list may charge more for a very long one.
    cost = pricing.usage(model_id, TokenCounts(tokens // calls, REPLY_TOKENS)).cost
    return None if cost is None else cost * calls


def destination(judge: Judge, settings: Settings) -> str:
    """A hosted provider's title if it is at its usual address, and otherwise the address."""
    from engine.adapters.servers import url_of

    if judge.route == "llm":
        parsed = parse_model_name(judge.name, settings.providers)
        provider = parsed.provider if parsed else None
    else:
        provider = find_provider(judge.route)
    if provider is None:
        return THIS_MACHINE
    url = url_of(provider, settings)
    if provider.key_variable and url == provider.base_url:
        return provider.title
    return url or THIS_MACHINE
