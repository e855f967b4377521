"""Chooses the judge, before any call is made."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from engine.config.providers import DEFAULT_DECISION_MODEL, PROVIDERS, Provider, find_provider
from engine.config.settings import Settings

HOW_TO_FIT = (
    "Record answers with `geode-tui lab panel` or `lab compare jev`, then run `geode-tui lab fit`."
)
UNNAMED_MODEL = "decision model"
"""What a route calls a local server's model when `jev_model` is unset."""


@dataclass(frozen=True)
class Route:
    """The judge that is really in effect, which may not be the one that the settings ask for."""

    kind: str
    """`llm`, or the name of the provider that serves the decision model."""
    name: str
    missing_keys: tuple[str, ...] = ()
    """If the LLM judge stands in: the variables, any one of which would turn `wanted` on."""
    wanted: str = "Jev"
    needs_refit: bool = False
    """The LLM judge stands in for a cascade whose threshold is for another wording."""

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
        if self.provider and self.provider.key_variable:
            return f"{self.name} via {self.provider.title}"
        return f"{self.name} ({self.kind})"

    @property
    def obstacle(self) -> str:
        """Why the judge that was asked for is not in effect, as a clause. Empty if it is."""
        if self.needs_refit:
            return "The cascade's threshold was fitted for an older wording of the question"
        if not self.missing_keys:
            return ""
        return f"{self.wanted} needs {' or '.join(self.missing_keys)}"

    @property
    def note(self) -> str:
        """The obstacle and its consequence, as a sentence. Empty if there is none."""
        if self.needs_refit:
            return f"{self.obstacle}, so the LLM judge decides. {HOW_TO_FIT}"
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
    wanted = "Jev" if candidates[0].serves_jev else f"{candidates[0].title}'s decision model"
    return Route("llm", llm, tuple(missing_keys), wanted)


def substitute_for_jev(settings: Settings, has_key: Callable[[str], bool]) -> Provider | None:
    """A provider to offer to someone who has its key and none for Jev. `auto` never picks it."""
    if settings.jev_provider != "auto":
        return None
    usable = [p for p in PROVIDERS if p.decisions and p.key_variable and has_key(p.name)]
    if not usable or any(provider.serves_jev for provider in usable):
        return None
    return usable[0]


def _model_name(provider: Provider, settings: Settings) -> str:
    if provider.serves_jev:
        return f"jev-{settings.jev_version}"
    if provider.decisions and provider.decisions.model:
        return provider.decisions.model
    if provider.base_url or settings.jev_base_url:
        return settings.jev_model or UNNAMED_MODEL
    return PurePath(settings.jev_model or DEFAULT_DECISION_MODEL).stem
