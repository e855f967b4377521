"""OpenAI's Responses API, the only route on which its newest models take tools."""

import re
from typing import Any

from engine.adapters.portable import arguments_text, plain_id
from engine.adapters.pricing import TokenCounts
from engine.adapters.streaming import (
    ReplyReader,
    StreamingModel,
    as_arguments,
    data_url,
    with_calls,
)
from engine.adapters.wire import Json, at, count_at, object_at, objects_at, text_at
from engine.records.model import (
    AssistantMessage,
    Message,
    ModelRequest,
    OnText,
    ToolCall,
    ToolMessage,
)

_NEVER_REASONS = re.compile(r"gpt-[34]|-chat")


class ResponsesReader(ReplyReader):
    """Gathers one reply from the events of a Responses stream."""

    def __init__(self, on_text: OnText) -> None:
        super().__init__(on_text)
        self._items: list[Json] = []
        self._usage: Json = {}
        self._item_was_streamed = False
        self._wrote = False

    def take(self, event: Json | None) -> bool:
        match text_at(event, "type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self._write(text_at(event, "delta"))
            case "response.output_item.done":
                self._take_item(object_at(event, "item"))
            case "response.completed" | "response.incomplete" as kind:
                self._end(object_at(event, "response"), kind == "response.completed")
                return True
        return event is None

    def calls(self) -> list[ToolCall]:
        return [
            ToolCall(text_at(i, "call_id"), text_at(i, "name"), as_arguments(i.get("arguments")))
            for i in self._items
            if i.get("type") == "function_call"
        ]

    def tokens(self) -> TokenCounts:
        return TokenCounts(
            input=count_at(self._usage, "input_tokens"),
            output=count_at(self._usage, "output_tokens"),
            cache_reads=count_at(self._usage, "input_tokens_details", "cached_tokens"),
            cache_writes=count_at(self._usage, "input_tokens_details", "cache_write_tokens"),
        )

    def reasoning(self) -> Any:
        """The items in their order, without their ids: with `store` off, OpenAI knows none."""
        if not any(item.get("encrypted_content") or item.get("phase") for item in self._items):
            return None
        parts: list[Json | None] = []
        for item in self._items:
            if item.get("type") == "function_call":
                parts.append(None)
            elif item.get("type") == "message":
                phase = {"phase": item["phase"]} if item.get("phase") else {}
                parts.append({"role": "assistant", "content": _words(item), **phase})
            elif item.get("encrypted_content"):
                parts.append({k: v for k, v in item.items() if k not in ("id", "status")})
        return parts

    def reasoning_summary(self) -> str:
        paragraphs = []
        for item in self._items:
            if item.get("type") == "reasoning":
                parts = objects_at(item, "summary") or objects_at(item, "content")
                paragraphs += [text_at(part, "text") for part in parts]
        return "\n\n".join(paragraphs)

    def _write(self, text: str) -> None:
        if text:
            starts_another_message = self._wrote and not self._item_was_streamed
            self.text.add("\n\n" + text if starts_another_message else text)
            self._wrote = self._item_was_streamed = True

    def _take_item(self, item: Json) -> None:
        self._items.append(item)
        if item.get("type") == "message":
            if not self._item_was_streamed:
                self._write(_words(item))
            self._item_was_streamed = False

    def _end(self, response: Json, completed: bool) -> None:
        if not self._items:
            for item in objects_at(response, "output"):
                self._take_item(item)
        self.served_model = text_at(response, "model")
        self._usage = object_at(response, "usage")
        parts = [part for item in self._items for part in objects_at(item, "content")]
        filtered = at(response, "incomplete_details", "reason") == "content_filter"
        if filtered or any(part.get("type") == "refusal" for part in parts):
            self.ending = "refusal"
        else:
            whole = completed and response.get("status") != "incomplete"
            self.ending = "complete" if whole else "length"


class ResponsesModel(StreamingModel):
    """A model that speaks OpenAI's Responses API."""

    path = "/responses"
    reader = ResponsesReader
    reasoning_scope = "message"

    def body(self, request: ModelRequest, reasoning: list[Any]) -> Json:
        turns = zip(request.messages, reasoning, strict=True)
        body: Json = {
            "model": self.model_id,
            "input": [item for message, parts in turns for item in _items(message, parts)],
            "stream": True,
            "store": False,
        }
        if not _NEVER_REASONS.search(self.model_id):  # other models refuse these fields
            body["include"] = ["reasoning.encrypted_content"]
            if self._profile.reasoning_effort:
                body["reasoning"] = {"effort": self._profile.reasoning_effort}
            if self._profile.asks_for_summary:
                body.setdefault("reasoning", {})["summary"] = "auto"
        if limit := self._profile.longest_reply:
            body["max_output_tokens"] = limit
        if request.system:
            body["instructions"] = request.system
        if request.tools:
            # Strict, the default here, would make every optional argument a required one.
            body["tools"] = [
                {"type": "function", **vars(tool), "strict": False} for tool in request.tools
            ]
        if request.schema:
            schema = {"name": "reply", "schema": request.schema, "strict": False}
            body["text"] = {"format": {"type": "json_schema", **schema}}
        return body


def _words(item: Json) -> str:
    parts = objects_at(item, "content")
    return "".join(text_at(part, "text") or text_at(part, "refusal") for part in parts)


def _items(message: Message, parts: Any) -> list[Json]:
    if isinstance(message, AssistantMessage):
        calls = [
            {
                "type": "function_call",
                "call_id": plain_id(call.id),
                "name": call.name,
                "arguments": arguments_text(call),
            }
            for call in message.calls
        ]
        text = [{"role": "assistant", "content": message.text}] if message.text else []
        return with_calls(parts, calls) if parts else text + calls
    images = [
        {"type": "input_image", "image_url": data_url(image), "detail": "auto"}
        for image in message.images
    ]
    content = [{"type": "input_text", "text": message.text}, *images] if images else message.text
    if isinstance(message, ToolMessage):
        call_id = plain_id(message.call_id)
        return [{"type": "function_call_output", "call_id": call_id, "output": content}]
    return [{"role": "user", "content": content}]
