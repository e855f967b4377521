"""What the three chat protocols share: one streamed exchange that ends in a `Reply`."""

import asyncio
import json
import re
from abc import ABC, abstractmethod
from base64 import b64encode
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from engine.adapters.endpoint import Endpoint
from engine.adapters.faults import Rejected
from engine.adapters.markup import VisibleText, is_leaked_call
from engine.adapters.portable import portable_calls, portable_request
from engine.adapters.pricing import Tariff, Tokens
from engine.adapters.reasoning import Binding, Reasoning, without_reasoning
from engine.adapters.wire import Json
from engine.base.errors import ModelError, PassingFault
from engine.records.model import (
    AssistantMessage,
    Ending,
    Image,
    Model,
    ModelRequest,
    OnText,
    Reply,
    ToolCall,
)

LONGEST_REPLY = 32_000
"""Tokens, thinking included. Left open, one reply could cost more than a whole run may."""

_ABOUT_SCHEMA = re.compile(r"response_format|json.schema|structured.output|grammar", re.IGNORECASE)
_ABOUT_REASONING = re.compile(r"signature|encrypted.content|thinking|reasoning", re.IGNORECASE)


class Reader(ABC):
    """Gathers one reply from its events. `ending` stays None until the server has ended it."""

    def __init__(self, on_text: OnText) -> None:
        self.text = VisibleText(on_text)
        self.ending: Ending | None = None
        self.served_model = ""

    @abstractmethod
    def take(self, event: Json | None) -> bool:
        """Take an event, or None for `[DONE]`, and say whether it was the last."""

    @abstractmethod
    def calls(self) -> list[ToolCall]: ...

    @abstractmethod
    def tokens(self) -> Tokens: ...

    @abstractmethod
    def reasoning(self) -> Any:
        """JSON to send back with this reply, if there is any."""


@dataclass(frozen=True)
class Profile:
    """What is known of a model before the first call. `name` is PROVIDER:NAME."""

    name: str
    tariff: Tariff
    vision: bool
    context_window: int | None
    """The setting, if there is one."""
    longest_reply: int | None
    """None for a model that might refuse `LONGEST_REPLY` as more than it can write."""


class StreamingModel(Model):
    path: ClassVar[str]
    reader: ClassVar[type[Reader]]
    binding: Binding

    def __init__(self, profile: Profile, endpoint: Endpoint) -> None:
        self.name = profile.name
        self.vision = profile.vision
        self.context_window = profile.context_window or self.context_window
        self.model_id = profile.name.partition(":")[2]
        self.endpoint = endpoint
        self._profile = profile
        self._prepared = False
        self._preparing = asyncio.Lock()
        self._takes_schema = True

    @abstractmethod
    def body(self, request: ModelRequest, reasoning: list[Any]) -> Json:
        """The request on the wire. `reasoning` has an entry for each message."""

    async def find_window(self) -> int | None:
        tariff = self._profile.tariff
        if self._profile.context_window or not tariff.listed_under:
            return self._profile.context_window
        return await asyncio.to_thread(tariff.context_window, self.model_id)

    async def prepare(self) -> None:
        async with self._preparing:
            if not self._prepared:
                self.context_window = await self.find_window() or self.context_window
            self._prepared = True

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        request = portable_request(request, self.vision)
        if request.schema and self._takes_schema:
            try:
                return await self._attempt(request, on_text)
            except ModelError as error:
                if not isinstance(error, Rejected) and not _ABOUT_SCHEMA.search(str(error)):
                    raise
        reply = await self._attempt(replace(request, schema=None), on_text)
        if request.schema:
            self._takes_schema = False  # only now is it plain that the schema was the trouble
        return reply

    async def aclose(self) -> None:
        await self.endpoint.aclose()

    async def _attempt(self, request: ModelRequest, on_text: OnText) -> Reply:
        try:
            return await self._exchange(request, on_text)
        except Rejected as error:
            # Reasoning can lapse for causes that only the server sees, such as another account.
            bare = without_reasoning(request)
            if list(request.messages) == bare.messages or not _ABOUT_REASONING.search(error.body):
                raise
        return await self._exchange(bare, on_text)

    async def _exchange(self, request: ModelRequest, on_text: OnText) -> Reply:
        reasoning = Reasoning(self.name, self.binding, request)
        reader = self.reader(on_text)
        await self.endpoint.stream(self.path, self.body(request, reasoning.kept), reader.take)
        if (ending := reader.ending) is None:
            raise PassingFault(f"The reply from {self.endpoint.service.name} was cut off.")
        message = AssistantMessage(reader.text.finish(), portable_calls(reader.calls(), request))
        if ending == "complete" and not message.calls:
            if reader.text.thinking:
                ending = "length"
            elif is_leaked_call(message.text, [tool.name for tool in request.tools]):
                ending = "leaked_call"
        whole = ending == "complete"
        data = reader.reasoning() if whole else None
        return Reply(
            text=message.text,
            calls=message.calls if whole else (),
            ending=ending,
            usage=self._profile.tariff.usage(self.model_id, reader.tokens()),
            reasoning=reasoning.wrap(message, data) if data else None,
            served_model=reader.served_model,
        )


def as_arguments(value: Any) -> str:
    """Some servers send the arguments as an object, and not as its text."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def with_calls(parts: list[Json | None], calls: list[Json]) -> list[Json]:
    """A reply's parts as they were kept, with its calls in the places left for them."""
    remaining = iter(calls)
    return [part or next(remaining) for part in parts]


def base64_of(image: Image) -> str:
    return b64encode(image.data).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64_of(image)}"
