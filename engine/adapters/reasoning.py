"""Which of a model's earlier reasoning may go back to it."""

import json
from dataclasses import replace
from hashlib import sha256
from typing import Any, Literal

from engine.adapters.wire import Json
from engine.records.model import AssistantMessage, Message, ModelRequest, ToolMessage

ReasoningScope = Literal["model", "message", "history"]
"""What must be unchanged for a server to accept earlier reasoning.

`model`: the model. `message`: also the reply that it came with. `history`: also all before that.
"""


class EarlierReasoning:
    """The reasoning in a request's history that the server will still accept.

    `kept` has an entry for each message: its reasoning data, or None. Data is stored with a seal,
    a hash of what its scope covers, and is valid for as long as that hash stays the same.
    """

    def __init__(self, origin: str, scope: ReasoningScope, request: ModelRequest) -> None:
        self._origin = origin
        self._scope = scope
        self._history = sha256()
        if scope == "history":
            self._history.update(_as_bytes(request.system, [vars(tool) for tool in request.tools]))
        self.kept = [self._read_next(message) for message in request.messages]

    def wrap(self, reply: AssistantMessage, data: Any) -> Json:
        """What to store with the reply to this request."""
        return {"origin": self._origin, "seal": self._seal(reply, data), "data": data}

    def _read_next(self, message: Message) -> Any:
        data = None
        if isinstance(message, AssistantMessage) and (stored := message.reasoning):
            valid = stored == self.wrap(message, stored.get("data"))
            data = stored["data"] if valid else None
        if self._scope == "history":
            self._history.update(_as_bytes(message.text, data, _details(message)))
        return data

    def _seal(self, message: AssistantMessage, data: Any) -> str:
        if self._scope == "model":
            return ""
        seal = self._history.copy()
        seal.update(_as_bytes(message.text, len(message.calls), data))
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
    if isinstance(message, ToolMessage):
        return [message.call_id, message.failed, images]
    return images


def _as_bytes(*values: Any) -> bytes:
    return json.dumps(values, sort_keys=True).encode()
