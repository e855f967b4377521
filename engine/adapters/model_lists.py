"""Reading the list of models that a server has."""

import re
from dataclasses import dataclass
from typing import Any

from engine.adapters.endpoint import Endpoint
from engine.adapters.wire import at, count_at, objects_at, parse, text_at
from engine.config.providers import ChatProtocol

_PATHS: dict[ChatProtocol, str] = {"ollama": "/api/tags", "messages": "/v1/models?limit=1000"}
_WINDOW_FIELDS = (
    "context_length",  # OpenRouter
    "context_window",  # Groq
    "max_context_length",  # Mistral
    "max_input_tokens",  # Anthropic
    "max_model_len",  # vLLM
)
_CANNOT_CHAT = re.compile(
    r"embed|rerank|moderation|whisper|transcribe|realtime|dall-e|gpt-image|imagen|\btts\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ListedModel:
    """A chat model as its server describes it. What the server does not say is None."""

    model_id: str
    context_window: int | None = None
    vision: bool | None = None


async def read_model_list(endpoint: Endpoint, protocol: ChatProtocol) -> list[ListedModel]:
    listing = parse(await endpoint.fetch(_PATHS.get(protocol, "/models")))
    entries = objects_at(listing, "data") or objects_at(listing, "models") or objects_at(listing)
    models = map(_as_model, entries)
    return [model for model in models if model.model_id and not _CANNOT_CHAT.search(model.model_id)]


def _as_model(entry: Any) -> ListedModel:
    name = text_at(entry, "id") or text_at(entry, "name")
    if name.startswith("models/gem"):  # Google lists a prefix that its price list lacks
        name = name.removeprefix("models/")
    window = max(count_at(entry, field) for field in _WINDOW_FIELDS)
    inputs = at(entry, "architecture", "input_modalities")
    vision = "image" in inputs if isinstance(inputs, list) else None
    return ListedModel(name.strip(), window or None, vision)
