"""The models that could be used right now, for the first run and the model picker."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

from engine.adapters.child import is_installed
from engine.adapters.downloads import downloaded
from engine.adapters.endpoint import Endpoint
from engine.adapters.servers import server_of
from engine.adapters.wire import objects_at, parse, text_at
from engine.base.errors import GeodeError, UsageError
from engine.base.home import Home
from engine.config.keys import Keys
from engine.config.providers import (
    DEFAULT_CHAT_MODEL,
    DEFAULT_DECISION_MODEL,
    PROVIDERS,
    Provider,
)
from engine.config.settings import Settings

LISTING_TIMEOUT = 2.0


@dataclass(frozen=True)
class ModelOffer:
    """A line of the model picker: a `PROVIDER:NAME`, and a few words about it."""

    model: str
    note: str


async def available_models(settings: Settings, keys: Keys, home: Home) -> list[ModelOffer]:
    """The best default comes first. A server that does not answer offers nothing."""
    by_provider = await asyncio.gather(
        *(_offers(provider, settings, keys, home) for provider in PROVIDERS)
    )
    return [offer for offers in by_provider for offer in offers]


async def served_models(provider: Provider, settings: Settings, keys: Keys) -> list[str]:
    """The chat models that a provider's server lists; none if it does not answer."""
    if provider.chat and provider.chat.protocol == "ollama":
        path, list_field, name_field = "/api/tags", "models", "name"
    else:
        path, list_field, name_field = "/models", "data", "id"
    try:
        server = server_of(provider, settings, keys)
        async with aclosing(Endpoint(server, LISTING_TIMEOUT)) as endpoint:
            listing = parse(await endpoint.fetch(path))
    except GeodeError:
        return []
    names = (text_at(model, name_field).strip() for model in objects_at(listing, list_field))
    # Servers list their embedding models too, which cannot chat.
    return [name for name in names if name and "embed" not in name.lower()]


async def _offers(
    provider: Provider, settings: Settings, keys: Keys, home: Home
) -> list[ModelOffer]:
    api = provider.chat
    if api is None or _lacks_key(provider, keys):
        return []
    notes = {model_id: f"{provider.title}: {note}" for model_id, note in api.suggested}
    if api.protocol == "embedded":
        notes |= dict.fromkeys(_downloaded_chat_models(settings, home), "downloaded")
    if api.lists_models:
        place = f"served at {provider.url_setting}" if provider.url_setting else None
        for model_id in await served_models(provider, settings, keys):
            notes.setdefault(model_id, place or f"in {provider.title}")
    return [ModelOffer(provider.model_name(model_id), note) for model_id, note in notes.items()]


def _lacks_key(provider: Provider, keys: Keys) -> bool:
    try:
        return provider.key_variable is not None and keys.get(provider.name) is None
    except UsageError:
        return False  # choosing one of its models then says what is wrong with the key


def _downloaded_chat_models(settings: Settings, home: Home) -> list[str]:
    if not is_installed():
        return []
    decision_models = (DEFAULT_DECISION_MODEL, settings.jev_model)
    specs = [spec for spec in downloaded(home) if spec not in decision_models]
    return sorted(specs, key=lambda spec: spec != DEFAULT_CHAT_MODEL)  # the default comes first
