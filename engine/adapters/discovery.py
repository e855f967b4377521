"""The models that could be used right now, for the first run and the model picker."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

from engine.adapters.child import is_installed
from engine.adapters.downloads import downloaded
from engine.adapters.endpoint import Endpoint
from engine.adapters.model_lists import ListedModel, read_model_list
from engine.adapters.servers import server_of, url_of
from engine.adapters.streaming import LISTING_SECONDS
from engine.base.errors import GeodeError, UsageError
from engine.base.home import Home
from engine.config.keys import Keys
from engine.config.providers import (
    DEFAULT_CHAT_MODEL,
    DEFAULT_DECISION_MODEL,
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
        *(_offers(provider, settings, keys, home) for provider in usable_providers(settings, keys))
    )
    return [offer for offers in by_provider for offer in offers]


def usable_providers(settings: Settings, keys: Keys) -> list[Provider]:
    """The providers of chat models that have the address and the key that they need."""
    return [
        provider
        for provider in settings.providers
        if provider.chat
        and not _lacks_key(provider, keys)
        and not (provider.url_setting and url_of(provider, settings) is None)
    ]


async def list_models(
    provider: Provider, settings: Settings, keys: Keys, home: Home, timeout: float = LISTING_SECONDS
) -> list[ListedModel]:
    """The chat models that a provider has, in its own order.

    Raises:
        UsageError: The address or the key is missing.
        ModelError: The server gave no list.
    """
    assert provider.chat
    if provider.chat.protocol == "embedded":
        return [ListedModel(spec) for spec in _downloaded_chat_models(settings, home)]
    async with aclosing(Endpoint(server_of(provider, settings, keys), timeout)) as endpoint:
        return await read_model_list(endpoint, provider.chat.protocol)


async def served_models(
    provider: Provider, settings: Settings, keys: Keys, home: Home
) -> list[str]:
    """The names that a server lists at once; none if it is slow or fails."""
    try:
        models = await list_models(provider, settings, keys, home, LISTING_TIMEOUT)
    except GeodeError:
        return []
    return [model.model_id for model in models]


async def _offers(
    provider: Provider, settings: Settings, keys: Keys, home: Home
) -> list[ModelOffer]:
    api = provider.chat
    assert api
    notes = {model_id: f"{provider.title}: {note}" for model_id, note in api.suggested}
    if api.protocol == "embedded":
        notes |= dict.fromkeys(_downloaded_chat_models(settings, home), "downloaded")
    if api.lists_models:
        place = f"served at {provider.url_setting}" if provider.url_setting else None
        for model_id in await served_models(provider, settings, keys, home):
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
