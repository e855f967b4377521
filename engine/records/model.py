"""What the engine needs from a chat model, whatever serves it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from engine.records.usage import Usage


@dataclass(frozen=True)
class Image:
    """A picture for a model with vision."""

    media_type: str
    data: bytes


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool."""

    id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, which may be broken."""

    @property
    def signature(self) -> tuple[str, str]:
        """Equal for calls that differ only in their id, spacing or order of arguments."""
        try:
            return self.name, json.dumps(json.loads(self.arguments), sort_keys=True)
        except (ValueError, RecursionError):
            return self.name, self.arguments


@dataclass(frozen=True)
class ToolSpec:
    """What a model is told of a tool. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: dict[str, Any] = field(hash=False)


@dataclass(frozen=True)
class UserMessage:
    """A message to the model, from the person or from the engine."""

    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class AssistantMessage:
    """An earlier reply of the model."""

    text: str
    calls: tuple[ToolCall, ...] = ()
    reasoning: dict[str, Any] | None = None
    """JSON that the provider wants back. Only the adapter that made it looks inside."""


@dataclass(frozen=True)
class ToolMessage:
    """A tool's result, as the model sees it."""

    call_id: str
    text: str
    failed: bool = False
    images: tuple[Image, ...] = ()


Message = UserMessage | AssistantMessage | ToolMessage
Ending = Literal["complete", "length", "refusal", "leaked_call"]


@dataclass(frozen=True)
class ModelRequest:
    """Everything that is sent to a chat model in one call."""

    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: dict[str, Any] | None = None
    """The JSON that the reply should be. A hint: the caller still validates the reply."""


@dataclass(frozen=True)
class Reply:
    """A whole reply. Only one whose `ending` is `complete` is acted on."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    ending: Ending = "complete"
    usage: Usage = field(default_factory=Usage.of_call)
    reasoning: dict[str, Any] | None = None
    served_model: str = ""
    reasoning_summary: str = ""
    """The model's reasoning or its summary, for a person to read. It is no evidence."""


OnText = Callable[[str], None]


class Model(ABC):
    """A chat model. Subclass it to bring your own."""

    name: str = "custom"
    context_window: int = 128_000
    vision: bool = False
    takes_tools: bool = True

    async def prepare(self) -> None:  # noqa: B027
        """Start what must be started and settle `context_window`. Called before each use."""

    @abstractmethod
    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        """Make one attempt at a reply, passing its text to `on_text` as it arrives.

        Raises:
            ModelError: No whole reply arrived. The engine retries a `TransientError`, and
                shortens the request after a `ContextOverflow`.
        """

    async def aclose(self) -> None:  # noqa: B027
        """Release connections and stop what `prepare` started."""
