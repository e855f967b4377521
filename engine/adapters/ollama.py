"""Ollama: Chat Completions, from a server that silently cuts an overlong request."""

import json
from typing import Any

from engine.adapters.chat import ChatModel
from engine.adapters.endpoint import Endpoint
from engine.adapters.faults import Unreachable
from engine.adapters.streaming import LONGEST_REPLY
from engine.adapters.wire import Json, count_at, objects_at, parse, text_at
from engine.base.errors import ModelError, PassingFault
from engine.records.model import ModelRequest

SMALLEST_WINDOW = 4096


class OllamaModel(ChatModel):
    """A model in Ollama, whose context window is asked of the server."""

    path = "/v1/chat/completions"
    context_window = SMALLEST_WINDOW

    async def find_window(self) -> int | None:
        """Only a loaded model has a window, which depends on the server's memory.

        The setting cannot raise it, since a judge would then rule on a part of the evidence.
        """
        windows = await _loaded(self.endpoint)
        if windows is not None and _full_name(self.model_id) not in windows:
            await self.endpoint.fetch(
                "/api/generate", json.dumps({"model": self.model_id, "stream": False})
            )
            windows = await _loaded(self.endpoint)
        served = (windows or {}).get(_full_name(self.model_id))
        known = [window for window in (served, self._profile.context_window) if window]
        return min(known, default=None)

    def body(self, request: ModelRequest, reasoning: list[Any]) -> Json:
        # With no limit, Ollama keeps writing after the request has left its window.
        limit = min(LONGEST_REPLY, self.context_window)
        return super().body(request, reasoning) | {"max_tokens": limit}


async def _loaded(endpoint: Endpoint) -> dict[str, int] | None:
    """Each loaded model's window, or None from a server that does not tell."""
    try:
        listing = parse(await endpoint.fetch("/api/ps"))
    except ModelError as error:
        if isinstance(error, Unreachable | PassingFault):
            raise
        return None
    models = objects_at(listing, "models")
    return {_full_name(text_at(m, "name")): count_at(m, "context_length") for m in models}


def _full_name(name: str) -> str:
    return name.lower() if ":" in name.rpartition("/")[2] else f"{name.lower()}:latest"
