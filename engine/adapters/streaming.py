"""What the chat protocols share: one streamed exchange that ends in a `Reply`."""

import asyncio
import json
import re
from abc import ABC, abstractmethod
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from engine.adapters.endpoint import Endpoint
from engine.adapters.faults import RequestRejected, server_words
from engine.adapters.markup import VisibleText, is_leaked_call
from engine.adapters.model_lists import ListedModel, read_model_list
from engine.adapters.portable import portable_calls, portable_request
from engine.adapters.pricing import Pricing, TokenCounts, with_estimate
from engine.adapters.reasoning import EarlierReasoning, ReasoningScope, without_reasoning
from engine.adapters.servers import ModelServer
from engine.adapters.sse import EventSplitter, Splitter
from engine.adapters.wire import Json
from engine.base.errors import ModelError, TransientError
from engine.config.providers import ChatApi
from engine.records.model import (
    AssistantMessage,
    Ending,
    Image,
    Message,
    Model,
    ModelRequest,
    OnText,
    Reply,
    ToolCall,
)

LONGEST_REPLY = 32_000
"""In tokens, thinking included. With no limit, one reply could cost more than a run's cap."""
LISTING_SECONDS = 10.0

_ABOUT_SCHEMA = re.compile(r"response_format|json.schema|structured.output|grammar", re.IGNORECASE)
_ABOUT_REASONING = re.compile(r"signature|encrypted.content|thinking|reasoning", re.IGNORECASE)


class ReplyReader(ABC):
    """Gathers one reply from its events. `ending` stays None until the server has ended it."""

    def __init__(self, on_text: OnText) -> None:
        self.text = VisibleText(on_text)
        self.ending: Ending | None = None
        self.served_model = ""
        self.refusal_cause = ""
        """Why the server stopped the reply, if it says. It stands in for the text so far."""

    @abstractmethod
    def take(self, event: Json | None) -> bool:
        """Take an event, or None for `[DONE]`, and say whether it was the last."""

    @abstractmethod
    def calls(self) -> list[ToolCall]: ...

    @abstractmethod
    def tokens(self) -> TokenCounts: ...

    @abstractmethod
    def reasoning(self) -> Any:
        """JSON to send back with this reply, if there is any."""

    @abstractmethod
    def reasoning_summary(self) -> str:
        """As much of the model's reasoning as the server sent in a form that a person can read."""


@dataclass(frozen=True)
class ModelProfile:
    """What the table of providers and the settings say about a model, before its first call."""

    name: str
    """PROVIDER:NAME."""
    model_id: str
    """The NAME alone, as the server knows it."""
    api: ChatApi
    pricing: Pricing
    vision: bool | None
    """The setting, if there is one. So are the fields below."""
    context_window: int | None
    reasoning_effort: str | None = None
    asks_for_summary: bool = False

    @property
    def longest_reply(self) -> int | None:
        """None for a model that might refuse `LONGEST_REPLY` as more than it can write."""
        return LONGEST_REPLY if self.api.takes_reply_limit.matches(self.model_id) else None


class StreamingModel(Model):
    """A chat model behind HTTP. A subclass for each protocol writes the body and reads replies."""

    path: ClassVar[str]
    reader: ClassVar[type[ReplyReader]]
    splitter: ClassVar[type[Splitter]] = EventSplitter
    reasoning_scope: ReasoningScope

    def __init__(self, profile: ModelProfile, server: ModelServer, timeout: float) -> None:
        self.name = profile.name
        usually_sees = profile.api.takes_images.matches(profile.model_id)
        self.vision = usually_sees if profile.vision is None else profile.vision
        self.context_window = profile.context_window or self.context_window
        self.model_id = profile.model_id
        self.endpoint = Endpoint(server, timeout)
        self._profile = profile
        self._prepared = False
        self._preparing = asyncio.Lock()
        self._takes_schema = True

    @abstractmethod
    def body(self, request: ModelRequest, reasoning: list[Any]) -> Json:
        """The request on the wire. `reasoning` has an entry for each message."""

    async def learn_limits(self) -> None:
        """Settle the window and vision: from the settings, the price list or the server."""
        profile = self._profile
        window = profile.context_window
        if window is None and profile.pricing.is_listed:
            window = await asyncio.to_thread(profile.pricing.context_window, self.model_id)
        # A server on this machine says so if a request is too long, at no cost.
        if window is None and not self.endpoint.server.is_on_this_machine:
            listed = await self._as_listed()
            window = listed.context_window
            if profile.vision is None and listed.vision is not None:
                self.vision = listed.vision
        self.context_window = window or self.context_window

    async def _as_listed(self) -> ListedModel:
        """What the server's list says of this model. Not every server has a list."""
        models = []
        with suppress(ModelError, TimeoutError):
            async with asyncio.timeout(LISTING_SECONDS):
                models = await read_model_list(self.endpoint, self._profile.api.protocol)
        return next((m for m in models if m.model_id == self.model_id), ListedModel(self.model_id))

    async def prepare(self) -> None:
        async with self._preparing:
            if not self._prepared:
                await self.learn_limits()
            self._prepared = True

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        request = portable_request(request, self.vision)
        if request.schema and self._takes_schema:
            try:
                return await self._attempt(request, on_text)
            except ModelError as error:
                blames_schema = _ABOUT_SCHEMA.search(server_words(error))
                if not (blames_schema or isinstance(error, RequestRejected)):
                    raise
        reply = await self._attempt(replace(request, schema=None), on_text)
        if request.schema:
            self._takes_schema = False  # it worked without the schema, so the schema was the cause
        return reply

    async def aclose(self) -> None:
        await self.endpoint.aclose()

    async def _attempt(self, request: ModelRequest, on_text: OnText) -> Reply:
        try:
            return await self._exchange(request, on_text)
        except RequestRejected as error:
            # Earlier reasoning can be invalid for a cause that we cannot see, such as a new key.
            bare = without_reasoning(request)
            if list(request.messages) == bare.messages or not _ABOUT_REASONING.search(error.body):
                raise
        return await self._exchange(bare, on_text)

    async def _exchange(self, request: ModelRequest, on_text: OnText) -> Reply:
        reasoning = EarlierReasoning(self.name, self.reasoning_scope, request)
        reader = self.reader(on_text)
        body = self.body(request, reasoning.kept)
        await self.endpoint.stream(self.path, body, self.splitter(), reader.take)
        ending = reader.ending
        if ending is None:
            raise TransientError(f"The reply from {self.endpoint.server.name} was cut off.")
        message = AssistantMessage(reader.text.finish(), portable_calls(reader.calls(), request))
        if ending == "complete" and not message.calls:
            if reader.text.thinking:
                ending = "length"
            elif is_leaked_call(message.text, [tool.name for tool in request.tools]):
                ending = "leaked_call"
        whole = ending == "complete"
        data = reader.reasoning() if whole else None
        usage = self._profile.pricing.usage(self.model_id, reader.tokens())
        return Reply(
            text=reader.refusal_cause or message.text,
            calls=message.calls if whole else (),
            ending=ending,
            usage=with_estimate(usage, lambda: _text_of([*request.messages, message])),
            reasoning=reasoning.wrap(message, data) if data else None,
            served_model=reader.served_model,
            reasoning_summary=reader.reasoning_summary().strip(),
        )


def _text_of(messages: list[Message]) -> str:
    calls = [c.arguments for m in messages if isinstance(m, AssistantMessage) for c in m.calls]
    return "".join([*(message.text for message in messages), *calls])


def as_arguments(value: Any) -> str:
    """Some servers send the arguments as an object, and not as its text."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def with_calls(parts: list[Json | None], calls: list[Json]) -> list[Json]:
    """A reply's stored parts, with each None replaced by the reply's next tool call."""
    remaining = iter(calls)
    return [part or next(remaining) for part in parts]


def base64_of(image: Image) -> str:
    return b64encode(image.data).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64_of(image)}"
