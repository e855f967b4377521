"""Chooses the judge, before any call is made."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from engine.config.providers import DEFAULT_DECISION_MODEL, PROVIDERS, Provider, find_provider
from engine.config.settings import Settings

UNNAMED_MODEL = "decision model"
"""What a route calls a local server's model when `jev_model` is unset."""


@dataclass(frozen=True)
class Route:
    """The judge that is really in effect, which may not be the one that the settings ask for."""

    kind: str
    """`llm`, or the name of the provider that serves the decision model."""
    name: str
    missing_keys: tuple[str, ...] = ()
    """If the LLM judge stands in for Jev: the variables, any one of which would turn Jev on."""

    @property
    def engine(self) -> Literal["llm", "jev"]:
        return "llm" if self.kind == "llm" else "jev"

    @property
    def provider(self) -> Provider | None:
        """Who serves the decision model. None for an LLM judge, and for a program's own route."""
        return find_provider(self.kind)

    @property
    def description(self) -> str:
        if self.kind == "llm":
            return self.name
        if self.provider and self.provider.serves_jev:
            return f"{self.name} via {self.provider.title}"
        return f"{self.name} ({self.kind})"

    @property
    def obstacle(self) -> str:
        """Why the judge that was asked for is not in effect, as a clause. Empty if it is."""
        return f"Jev needs {' or '.join(self.missing_keys)}" if self.missing_keys else ""

    @property
    def note(self) -> str:
        """The obstacle and its consequence, as a sentence. Empty if there is none."""
        return f"{self.obstacle}, so the LLM judge stays." if self.obstacle else ""


def choose_route(settings: Settings, has_key: Callable[[str], bool], llm: str) -> Route:
    """`has_key` takes a provider's name. `llm` is the name of the chat model that would judge."""
    if settings.judgment_engine == "llm":
        return Route("llm", llm)
    if settings.jev_provider == "auto":
        candidates = [provider for provider in PROVIDERS if provider.serves_jev]
    else:
        candidates = [provider for provider in PROVIDERS if provider.name == settings.jev_provider]
    missing_keys = []
    for provider in candidates:
        if provider.key_variable is None or has_key(provider.name):
            return Route(provider.name, _model_name(provider, settings))
        missing_keys.append(provider.key_variable)
    return Route("llm", llm, tuple(missing_keys))


def _model_name(provider: Provider, settings: Settings) -> str:
    if provider.serves_jev:
        return f"jev-{settings.jev_version}"
    if provider.base_url or settings.jev_base_url:
        return settings.jev_model or UNNAMED_MODEL
    return PurePath(settings.jev_model or DEFAULT_DECISION_MODEL).stem
