"""Which of a model's earlier reasoning may go back to it."""

import json
from dataclasses import replace
from hashlib import sha256
from typing import Any, Literal

from engine.adapters.wire import Json
from engine.records.model import AssistantMessage, Message, ModelRequest, ToolMessage

Binding = Literal["model", "message", "history"]
"""What must be as it was: the model; also the message itself; also all that came before it."""


class Reasoning:
    """`kept` has, for each message of a request, the data that is still valid, or None."""

    def __init__(self, origin: str, binding: Binding, request: ModelRequest) -> None:
        self._origin = origin
        self._binding = binding
        self._history = sha256()
        if binding == "history":
            self._history.update(_bytes(request.system, [vars(tool) for tool in request.tools]))
        self.kept = [self._pass(message) for message in request.messages]

    def wrap(self, reply: AssistantMessage, data: Any) -> Json:
        """What to store with the reply to this request."""
        return {"origin": self._origin, "seal": self._seal(reply, data), "data": data}

    def _pass(self, message: Message) -> Any:
        data = None
        if isinstance(message, AssistantMessage) and (stored := message.reasoning):
            valid = stored == self.wrap(message, stored.get("data"))
            data = stored["data"] if valid else None
        if self._binding == "history":
            self._history.update(_bytes(message.text, data, _details(message)))
        return data

    def _seal(self, message: AssistantMessage, data: Any) -> str:
        if self._binding == "model":
            return ""
        seal = self._history.copy()
        seal.update(_bytes(message.text, len(message.calls), data))
        return seal.hexdigest()[:16]


def without_reasoning(request: ModelRequest) -> ModelRequest:
    messages = [
        replace(message, reasoning=None) if isinstance(message, AssistantMessage) else message
        for message in request.messages
    ]
    return replace(request, messages=messages)


def _details(message: Message) -> list[Any]:
    if isinstance(message, AssistantMessage):
        return [vars(call) for call in message.calls]
    images = [sha256(image.data).hexdigest() for image in message.images]
    return [message.call_id, message.failed, images] if isinstance(message, ToolMessage) else images


def _bytes(*values: Any) -> bytes:
    return json.dumps(values, sort_keys=True).encode()
