"""Chooses the judge, before any call is made."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from engine.config.settings import Settings

JEV_PROVIDERS = {"typesafe": "TypeSafe", "openrouter": "OpenRouter"}


@dataclass(frozen=True)
class Route:
    """The judge that is really in effect. `note` says why, if it is not the one asked for."""

    kind: str
    """`llm`, `typesafe`, `openrouter` or `local`."""
    name: str
    note: str = ""

    @property
    def engine(self) -> Literal["llm", "jev"]:
        return "llm" if self.kind == "llm" else "jev"

    @property
    def description(self) -> str:
        if self.kind in JEV_PROVIDERS:
            return f"{self.name} via {JEV_PROVIDERS[self.kind]}"
        return self.name if self.kind == "llm" else f"{self.name} ({self.kind})"


def choose_route(settings: Settings, has_key: Callable[[str], bool], llm: str) -> Route:
    """`llm` is the name of the chat model that would judge."""
    if settings.judgment_engine == "llm":
        return Route("llm", llm)
    if settings.jev_provider == "local":
        return Route("local", _local_name(settings))
    wanted = list(JEV_PROVIDERS) if settings.jev_provider == "auto" else [settings.jev_provider]
    if provider := next(filter(has_key, wanted), None):
        return Route(provider, f"jev-{settings.jev_version}")
    variables = " or ".join(f"{provider.upper()}_API_KEY" for provider in wanted)
    return Route("llm", llm, f"Jev needs {variables}, so the LLM judge stays.")


def _local_name(settings: Settings) -> str:
    if settings.jev_base_url:
        return settings.jev_model or "decision model"
    from engine.adapters.embedded import DEFAULT_DECISION_MODEL

    return PurePath(settings.jev_model or DEFAULT_DECISION_MODEL).stem
