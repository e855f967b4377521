"""The models that could be used right now, for the first run and the model picker."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.adapters.downloads import downloaded
from engine.adapters.embedded import DEFAULT_CHAT_MODEL, DEFAULT_DECISION_MODEL, is_installed
from engine.adapters.endpoint import Endpoint
from engine.adapters.faults import Service
from engine.adapters.ollama import ollama_service
from engine.adapters.providers import HOSTED, compatible_service
from engine.adapters.wire import Json, objects_at, parse, text_at
from engine.base.errors import GeodeError, UsageError
from engine.base.home import Home
from engine.config.keys import Keys
from engine.config.settings import Settings

LISTING_TIMEOUT = 2.0

_NOTES = ("capable, at a middling price", "stronger and dearer", "fast and cheap")
_HOSTED_MODELS = {
    "anthropic": ("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5"),
    "openai": ("gpt-6.2-sol", "gpt-6.3-astra", "gpt-6-luna"),
    "openrouter": ("anthropic/claude-sonnet-5.6", "openai/gpt-6.3-astra", "openai/gpt-6-luna"),
}

SUGGESTED: dict[str, tuple[str, ...]] = {
    provider: tuple(f"{provider}:{model}" for model in models)
    for provider, models in (_HOSTED_MODELS | {"embedded": (DEFAULT_CHAT_MODEL,)}).items()
}
"""Each provider's models as PROVIDER:NAME, with the best default first."""


@dataclass(frozen=True)
class Offer:
    model: str
    note: str


async def available_models(settings: Settings, keys: Keys, home: Home) -> list[Offer]:
    """The best default comes first. A source that does not answer offers nothing."""
    served, in_ollama = await asyncio.gather(
        served_models(settings),
        _listing(ollama_service, "/api/tags", "models"),
    )
    offers = [
        Offer(model, f"{title}: {note}")
        for provider, (title, _) in HOSTED.items()
        if _has_key(keys, provider)
        for model, note in zip(SUGGESTED[provider], _NOTES, strict=True)
    ]
    offers += [Offer(f"compatible:{name}", "served at base_url") for name in served]
    offers += [Offer(f"ollama:{name}", "in Ollama") for name in _names(in_ollama, "name")]
    if is_installed():
        deciders = (DEFAULT_DECISION_MODEL, settings.jev_model)
        specs = sorted(downloaded(home), key=lambda spec: spec != DEFAULT_CHAT_MODEL)
        offers += [Offer(f"embedded:{s}", "downloaded") for s in specs if s not in deciders]
    return offers


async def served_models(settings: Settings) -> list[str]:
    """Those at `base_url`."""
    return _names(await _listing(partial(compatible_service, settings), "/models", "data"), "id")


def _has_key(keys: Keys, provider: str) -> bool:
    try:
        return keys.get(provider) is not None
    except UsageError:
        return True  # choosing one of its models then says what is wrong with the key


async def _listing(service: Callable[[], Service], path: str, field: str) -> list[Json]:
    try:
        endpoint = Endpoint(service(), LISTING_TIMEOUT)
        try:
            return objects_at(parse(await endpoint.fetch(path)), field)
        finally:
            await endpoint.aclose()
    except GeodeError:
        return []


def _names(models: list[Json], field: str) -> list[str]:
    """Servers list their embedding models too, which cannot chat."""
    names = (text_at(model, field).strip() for model in models)
    return [name for name in names if name and "embed" not in name.lower()]
