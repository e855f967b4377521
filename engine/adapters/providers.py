"""From a name such as `anthropic:claude-sonnet-5-6` to a model that is ready to be called."""

import os
import re

from engine.adapters.chat import ChatModel
from engine.adapters.destination import check_destination
from engine.adapters.endpoint import Endpoint
from engine.adapters.faults import Service
from engine.adapters.messages import API_VERSION, MessagesModel
from engine.adapters.ollama import OllamaModel, ollama_service
from engine.adapters.pricing import FREE, Tariff
from engine.adapters.responses import ResponsesModel
from engine.adapters.streaming import LONGEST_REPLY, Profile
from engine.base.errors import UsageError
from engine.base.home import Home
from engine.config.keys import KEY_VARIABLES, Keys
from engine.config.settings import PROVIDERS, Settings
from engine.records.model import Model

HOSTED = {
    "anthropic": ("Anthropic", "https://api.anthropic.com"),
    "openai": ("OpenAI", "https://api.openai.com/v1"),
    "openrouter": ("OpenRouter", "https://openrouter.ai/api/v1"),
}
_WITH_VISION = re.compile(
    r"anthropic:|openai:|openrouter:~?(anthropic/|google/gemini|openai/gpt-(?![34]|oss))"
)
_WRITES_AT_LENGTH = re.compile(
    r"(openai:|openrouter:~?openai/)(gpt-(?![34]|oss)|o\d)(?!.*-chat)"
    r"|openrouter:~?(anthropic/claude-(?!3)|google/gemini-3)"
)


def open_model(name: str, settings: Settings, keys: Keys, home: Home) -> Model:
    """Nothing is started or connected until the model is used.

    Raises:
        UsageError: A key, `base_url`, the extra `local` or a model's file is missing.
    """
    provider, _, model_id = name.partition(":")
    if provider not in PROVIDERS or not model_id:
        raise UsageError(f"Write the model as PROVIDER:NAME, with one of {', '.join(PROVIDERS)}.")
    profile = _profile(name, settings)
    timeout = settings.model_timeout
    if provider == "embedded":
        from engine.adapters.embedded import EmbeddedModel

        return EmbeddedModel(profile, home, timeout)
    if provider == "ollama":
        return OllamaModel(profile, Endpoint(ollama_service(model_id), timeout))
    if provider == "compatible":
        return ChatModel(profile, Endpoint(compatible_service(settings), timeout))
    service = _hosted_service(provider, keys)
    if provider == "anthropic":
        headers = {"x-api-key": service.key or "", "anthropic-version": API_VERSION}
        return MessagesModel(profile, Endpoint(service, timeout, headers))
    protocol = ResponsesModel if provider == "openai" else ChatModel
    return protocol(profile, Endpoint(service, timeout))


def compatible_service(settings: Settings) -> Service:
    if not settings.base_url:
        raise UsageError(
            "A compatible model needs its server. Set base_url, such as http://127.0.0.1:8080/v1."
        )
    return Service(
        "the model server",
        settings.base_url,
        settings.api_key,
        key_source="api_key",
        if_unreachable="Start it, or check base_url.",
    )


def _hosted_service(provider: str, keys: Keys) -> Service:
    title, usual_url = HOSTED[provider]
    variable = KEY_VARIABLES[provider]
    if not (key := keys.get(provider)):
        raise UsageError(f"{title} needs a key. Set {variable}, or enter one in the workbench.")
    url = os.environ.get(f"{provider.upper()}_BASE_URL", "").strip() or usual_url
    service = Service(title, url, key, key_source=variable)
    check_destination(provider, service)
    return service


def tariff_of(name: str, settings: Settings) -> Tariff:
    provider = name.partition(":")[0]
    price = settings.prices.get(name, FREE if provider in ("ollama", "embedded") else None)
    return Tariff(price, listed_under=provider if provider in HOSTED else None)


def _profile(name: str, settings: Settings) -> Profile:
    usual_vision = bool(_WITH_VISION.match(name))
    return Profile(
        name,
        tariff_of(name, settings),
        vision=usual_vision if settings.vision is None else settings.vision,
        context_window=settings.context_window,
        longest_reply=LONGEST_REPLY if _WRITES_AT_LENGTH.match(name) else None,
    )
