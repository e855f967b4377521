"""From a name such as `anthropic:claude-sonnet-5-6` to a model that is ready to be called."""

from collections.abc import Callable
from dataclasses import replace

from engine.adapters.chat import ChatModel
from engine.adapters.decisions import DecisionEndpoint, OpenAiDecisions, SystemOne
from engine.adapters.embedded import EmbeddedModel, EmbeddedSystemOne, LlamaServer, window_of
from engine.adapters.messages import MessagesModel
from engine.adapters.ollama import USUAL_PORT, OllamaModel
from engine.adapters.pricing import pricing_of
from engine.adapters.resources import SharedResources
from engine.adapters.responses import ResponsesModel
from engine.adapters.servers import ModelServer, server_of, url_of
from engine.adapters.streaming import ModelProfile, StreamingModel
from engine.base.errors import UsageError
from engine.base.home import Home
from engine.config.keys import Keys
from engine.config.providers import (
    DEFAULT_DECISION_MODEL,
    EMBEDDED,
    LOCAL,
    ChatModelName,
    ChatProtocol,
    DecisionProtocol,
    Provider,
    chat_provider_names,
    parse_model_name,
)
from engine.config.settings import Settings

_CHAT_ADAPTERS: dict[ChatProtocol, type[StreamingModel]] = {
    "chat_completions": ChatModel,
    "messages": MessagesModel,
    "responses": ResponsesModel,
    "ollama": OllamaModel,
}
_DECISION_ADAPTERS: dict[DecisionProtocol, Callable[[ModelServer], DecisionEndpoint]] = {
    "systemone": SystemOne,
    "openai_decisions": OpenAiDecisions,
}


def open_model(
    name: str, settings: Settings, keys: Keys, home: Home, resources: SharedResources
) -> StreamingModel:
    """The chat model of that name. Nothing is started or connected until it is used.

    Raises:
        UsageError: A key, `base_url`, the extra `local` or a model's file is missing.
    """
    parsed = parse_model_name(name, settings.providers)
    if parsed is None:
        providers = ", ".join(chat_provider_names(settings.providers))
        raise UsageError(f"Write the model as PROVIDER:NAME, with one of {providers}.")
    profile = _profile(name, parsed, settings)
    if parsed.api.protocol == "embedded":
        # Runs that differ only in price or time-out share the weights, which take gigabytes.
        llama = resources.open(LlamaServer, parsed.model_id, home, n_ctx=window_of(profile))
        return resources.open(EmbeddedModel, profile, llama, settings.model_timeout)
    server = server_of(parsed.provider, settings, keys, parsed.model_id)
    adapter = _CHAT_ADAPTERS[parsed.api.protocol]
    if adapter is ChatModel and server.address.endswith(f":{USUAL_PORT}"):
        adapter = OllamaModel  # Ollama's Chat Completions route would cut long requests unseen
    return resources.open(adapter, profile, server, settings.model_timeout)


def open_decision_transport(
    provider: Provider, settings: Settings, keys: Keys, home: Home, resources: SharedResources
) -> DecisionEndpoint | EmbeddedSystemOne:
    """The way to a provider's decision model. `local` with no address is served by llama.cpp."""
    assert provider.decisions
    if provider is LOCAL and not url_of(provider, settings):
        spec = (settings.jev_model or DEFAULT_DECISION_MODEL).removeprefix(f"{EMBEDDED.name}:")
        return resources.open(EmbeddedSystemOne, spec, home, settings.jev_context_window)
    remedy = "Check that your account may use it."
    if provider.serves_jev:
        remedy = "Check jev_version."
    elif provider.decisions.is_users_choice:
        remedy = "Check jev_model."
    server = replace(server_of(provider, settings, keys), if_unknown_model=remedy)
    return resources.open(_DECISION_ADAPTERS[provider.decisions.protocol], server)


def _profile(name: str, parsed: ChatModelName, settings: Settings) -> ModelProfile:
    vision, window = settings.vision, settings.context_window
    if own := settings.servers.get(parsed.provider.name):
        vision = vision if own.vision is None else own.vision
        window = own.context_window or window
    return ModelProfile(
        name=name,
        model_id=parsed.model_id,
        api=parsed.api,
        pricing=pricing_of(name, settings),
        vision=vision,
        context_window=window,
        reasoning_effort=settings.reasoning_effort,
        asks_for_summary=settings.reasoning_summaries,
    )
