"""Ollama, through its own API.

Its Chat Completions route takes no context window, and silently cuts a request that does not fit.
A judge would then rule on a part of the evidence.
"""

import json
import re
from dataclasses import replace
from itertools import count
from typing import Any

from engine.adapters.chat import ChatModel
from engine.adapters.chat_stream import ChatReader
from engine.adapters.servers import ModelServer
from engine.adapters.sse import LineSplitter
from engine.adapters.streaming import LONGEST_REPLY, ModelProfile
from engine.adapters.wire import Json, at, count_at, object_at, objects_at, parse, text_at
from engine.base.errors import ContextOverflow
from engine.records.model import ModelRequest, OnText, Reply

USUAL_PORT = 11434
USUAL_WINDOW = 32_768
"""Enough for most tasks. A model's full window can take more memory than its weights."""

_THINK: dict[str, bool | str] = {"none": False, "minimal": "low", "xhigh": "high"}
"""Ollama's nearest value for each reasoning effort that it does not know."""


class OllamaReader(ChatReader):
    """Gathers one reply from Ollama's lines, by reading each as a Chat Completions chunk."""

    def __init__(self, on_text: OnText) -> None:
        super().__init__(on_text)
        self._call_numbers = count()

    def take(self, event: Json | None) -> bool:
        message = object_at(event, "message")
        # A call comes whole, so each gets an index of its own.
        calls = [c | {"index": next(self._call_numbers)} for c in objects_at(message, "tool_calls")]
        delta = {
            "content": message.get("content"),
            "reasoning": message.get("thinking"),
            "tool_calls": calls,
        }
        choice: Json = {"delta": delta}
        chunk = {"model": at(event, "model"), "choices": [choice]}
        is_last = at(event, "done") is True
        if is_last:
            choice["finish_reason"] = text_at(event, "done_reason") or "stop"
            chunk["usage"] = {
                "prompt_tokens": at(event, "prompt_eval_count"),
                "completion_tokens": at(event, "eval_count"),
            }
        super().take(chunk)
        return is_last


class OllamaModel(ChatModel):
    """A model in Ollama. Each request states its window, and fails if it does not fit."""

    path = "/api/chat"
    reader = OllamaReader
    splitter = LineSplitter
    context_window = USUAL_WINDOW

    def __init__(self, profile: ModelProfile, server: ModelServer, timeout: float) -> None:
        root = server.url.rstrip("/").removesuffix("/v1")
        super().__init__(profile, replace(server, url=root), timeout)
        self._can_think = False

    async def learn_limits(self) -> None:
        shown = parse(await self.endpoint.fetch("/api/show", json.dumps({"model": self.model_id})))
        self.context_window = _window(shown, self._profile.context_window)
        abilities = at(shown, "capabilities")
        if isinstance(abilities, list):
            self.takes_tools = "tools" in abilities
            self._can_think = "thinking" in abilities
            if self._profile.vision is None:
                self.vision = "vision" in abilities

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        reply = await super().complete(request, on_text)
        # An old Ollama ignores `truncate`, and cuts the request to the size of the window.
        if reply.usage.input_tokens >= self.context_window:
            raise ContextOverflow("The request is too long for the model in Ollama, which cut it.")
        return reply

    def body(self, request: ModelRequest, reasoning: list[Any]) -> Json:
        as_chat = super().body(request, reasoning)
        window = self.context_window
        body: Json = {
            "model": self.model_id,
            "messages": _messages(as_chat["messages"]),
            "stream": True,
            "truncate": False,
            "shift": False,  # or a long reply would push the request out of the window
            "options": {"num_ctx": window, "num_predict": min(LONGEST_REPLY, window)},
        }
        if request.tools:
            body["tools"] = as_chat["tools"]
        if request.schema:
            body["format"] = request.schema
        effort = self._profile.reasoning_effort
        if effort and self._can_think:
            body["think"] = _THINK.get(effort, effort)
        return body


def _window(shown: Any, setting: int | None) -> int:
    """The window to ask for. Ollama gives no more than the model was trained for."""
    family = text_at(shown, "model_info", "general.architecture")
    trained = count_at(shown, "model_info", f"{family}.context_length")
    in_modelfile = re.search(r"^num_ctx\s+([1-9]\d{0,8})\b", text_at(shown, "parameters"), re.M)
    if setting:
        wanted = setting
    elif in_modelfile:
        wanted = int(in_modelfile[1])
    elif trained and text_at(shown, "remote_host"):  # a cloud model takes none of our memory
        wanted = trained
    else:
        wanted = USUAL_WINDOW
    return min(wanted, trained or wanted)


def _messages(chat_messages: list[Json]) -> list[Json]:
    """Chat Completions messages, in Ollama's form."""
    messages = []
    tool_names: dict[str, str] = {}
    for chat in chat_messages:
        message = {"role": chat["role"], "content": chat["content"] or ""}
        if isinstance(chat["content"], list):
            text, *images = chat["content"]
            message["content"] = text["text"]
            message["images"] = [image["image_url"]["url"].partition(",")[2] for image in images]
        if chat.get("reasoning"):
            message["thinking"] = chat["reasoning"]
        for call in chat.get("tool_calls", []):
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            tool_names[call["id"]] = name
            entry = {"id": call["id"], "function": {"name": name, "arguments": arguments}}
            message.setdefault("tool_calls", []).append(entry)
        if chat["role"] == "tool":
            message["tool_call_id"] = chat["tool_call_id"]
            message["tool_name"] = tool_names.get(chat["tool_call_id"], "")
        messages.append(message)
    return messages
