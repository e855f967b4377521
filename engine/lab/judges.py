"""The product's own judges, opened for the lab, with where their calls go and what they cost."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.base.errors import UsageError
from engine.base.text import shorten
from engine.config.settings import Settings
from engine.judging.decision_judge import JEV_DOLLARS_A_TOKEN, DecisionJudge
from engine.judging.judge import Judge
from engine.judging.route import JEV_PROVIDERS

if TYPE_CHECKING:
    from engine.core import Engine

THIS_MACHINE = "this machine"
REPLY_TOKENS = 300
"""A guess. A model that reasons first can use several times as many."""


@dataclass(frozen=True)
class LabJudge:
    judge: Judge
    name: str
    place: str
    """Where the states are sent."""
    settings: Settings

    @property
    def tolerance(self) -> float | None:
        return self.judge.tolerance if isinstance(self.judge, DecisionJudge) else None

    def cost(self, calls: int, tokens: int) -> float | None:
        """An estimate in dollars, or None if the price is unknown."""
        from engine.adapters.pricing import Tokens
        from engine.adapters.providers import tariff_of

        if self.judge.route != "llm" or not calls:
            return tokens * JEV_DOLLARS_A_TOKEN if self.judge.route in JEV_PROVIDERS else 0.0
        tariff, model = tariff_of(self.judge.name, self.settings), self.judge.name.partition(":")[2]
        # One call is priced, as a price list may charge more for a very long one.
        cost = tariff.usage(model, Tokens(tokens // calls, REPLY_TOKENS)).cost
        return None if cost is None else cost * calls


def open_entrants(
    engine: "Engine", settings: Settings, names: Sequence[str], tolerance: float | None = None
) -> list[LabJudge]:
    """`tolerance` takes the place of a decision model's own."""
    entrants = [_open(engine, _choosing(settings, name.strip()), tolerance) for name in names]
    opened = [entrant.name for entrant in entrants]
    if twice := next((name for name in opened if opened.count(name) > 1), None):
        raise UsageError(f"Two of the judges are {twice}. Name each judge once.")
    return entrants


def _choosing(settings: Settings, name: str) -> Settings:
    if (word := name.lower()) in ("llm", "jev"):
        return settings.changed(judgment_engine=word)
    if word in (*JEV_PROVIDERS, "local"):
        return settings.changed(judgment_engine="jev", jev_provider=word)
    if ":" not in name:
        raise UsageError(
            f"'{shorten(name, 60)}' is not a judge. "
            "Write llm, jev, typesafe, openrouter, local or PROVIDER:NAME."
        )
    return settings.changed(judgment_engine="llm", judge_model=name)


def _open(engine: "Engine", settings: Settings, tolerance: float | None) -> LabJudge:
    judge = engine.services.exact_judge(settings)
    if tolerance is not None and isinstance(judge, DecisionJudge):
        judge = replace(judge, tolerance=tolerance)
    redact = engine.redact
    return LabJudge(judge, redact(judge.name), redact(_place(judge, settings)), settings)


def _place(judge: Judge, settings: Settings) -> str:
    from engine.adapters.ollama import ollama_service
    from engine.adapters.providers import HOSTED

    provider, _, model = (
        judge.name.partition(":") if judge.route == "llm" else (judge.route, "", "")
    )
    titles = JEV_PROVIDERS | {name: title for name, (title, _) in HOSTED.items()}
    if provider in titles:
        return os.environ.get(f"{provider.upper()}_BASE_URL", "").strip() or titles[provider]
    if provider == "ollama":
        return ollama_service(model).url
    servers = {"compatible": settings.base_url, "local": settings.jev_base_url}
    return servers.get(provider) or THIS_MACHINE
