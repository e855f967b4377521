"""`geode-tui models`."""

import asyncio

import click

from engine.adapters.discovery import list_models, usable_providers
from engine.adapters.faults import Unreachable
from engine.base.errors import GeodeError, UsageError
from engine.config.providers import Provider, chat_provider_names
from engine.core import Engine
from geode_tui.cli.console import remark, say_json, say_rows, with_engine
from geode_tui.cli.options import json_option, setting_options
from geode_tui.cli.parsing import command
from geode_tui.views.rows import row


@command
@click.argument("provider", required=False)
@json_option
@setting_options("base_url")
@with_engine
async def models(engine: Engine, provider: str | None, as_json: bool) -> int:
    settings, keys = engine.settings, engine.services.keys
    providers = [_named(engine, provider)] if provider else usable_providers(settings, keys)

    async def listed_by(each: Provider) -> list[dict[str, object]]:
        try:
            listed = await list_models(each, settings, keys, engine.home)
        except GeodeError as error:
            if provider:
                raise
            is_idle_ollama = isinstance(error, Unreachable) and each.name == "ollama"
            if not is_idle_ollama:  # most people have none, and need not hear of it
                remark(engine.redact(str(error)))
            return []
        return [
            {"model": each.model_name(m.model_id), "context_window": m.context_window}
            for m in listed
        ]

    found = [
        model for listed in await asyncio.gather(*map(listed_by, providers)) for model in listed
    ]
    if as_json:
        say_json(found)
    elif found:
        say_rows(row(str(model["model"])) for model in found)
    else:
        remark("No models were found. Set a provider's key, or start Ollama.")
    return 0 if found else 1


def _named(engine: Engine, name: str) -> Provider:
    providers = engine.settings.providers
    for provider in providers:
        if provider.chat and provider.name == name.lower():
            return provider
    raise UsageError(f"Name one of these providers: {', '.join(chat_provider_names(providers))}.")
