"""Anthropic's Messages API."""

from dataclasses import dataclass, field
from typing import Any

from engine.adapters.portable import arguments_object, plain_id
from engine.adapters.pricing import TokenCounts
from engine.adapters.streaming import (
    LONGEST_REPLY,
    ReplyReader,
    StreamingModel,
    as_arguments,
    base64_of,
    with_calls,
)
from engine.adapters.wire import Json, count_at, object_at, text_at
from engine.base.errors import ContextOverflow, TransientError
from engine.records.model import (
    AssistantMessage,
    Ending,
    Message,
    ModelRequest,
    OnText,
    ToolCall,
    ToolMessage,
)

_CACHED = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")
_ENDINGS: dict[str, Ending] = {
    "end_turn": "complete",
    "tool_use": "complete",
    "stop_sequence": "complete",
    "max_tokens": "length",
    "pause_turn": "length",
    "refusal": "refusal",
}


@dataclass
class _Block:
    start: Json
    deltas: list[Json] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return text_at(self.start, "type")

    def joined(self, name: str) -> str:
        return "".join(text_at(part, name) for part in (self.start, *self.deltas))


class MessagesReader(ReplyReader):
    """Gathers one reply from the events of a Messages stream."""

    def __init__(self, on_text: OnText) -> None:
        super().__init__(on_text)
        self._blocks: dict[int, _Block] = {}
        self._usage: Json = {}
        self._stop_reason = ""
        self._stop_details: Json = {}

    def take(self, event: Json | None) -> bool:
        index, delta = count_at(event, "index"), object_at(event, "delta")
        match text_at(event, "type"):
            case "message_start":
                self.served_model = text_at(event, "message", "model")
                self._usage = object_at(event, "message", "usage")
            case "content_block_start":
                self._blocks[index] = _Block(object_at(event, "content_block"))
                self.text.add(text_at(event, "content_block", "text"))
            case "content_block_delta":
                self._blocks.setdefault(index, _Block({"type": "text"})).deltas.append(delta)
                self.text.add(text_at(delta, "text"))
            case "message_delta":
                self._stop_reason = text_at(delta, "stop_reason") or self._stop_reason
                self._stop_details = object_at(delta, "stop_details") or self._stop_details
                self._usage |= {k: v for k, v in object_at(event, "usage").items() if v}
            case "message_stop":
                self._end()
                return True
        return event is None

    def calls(self) -> list[ToolCall]:
        return [
            ToolCall(
                text_at(block.start, "id"),
                text_at(block.start, "name"),
                block.joined("partial_json") or as_arguments(block.start.get("input")),
            )
            for block in self._blocks.values()
            if block.kind == "tool_use"
        ]

    def tokens(self) -> TokenCounts:
        reads = count_at(self._usage, "cache_read_input_tokens")
        writes = count_at(self._usage, "cache_creation_input_tokens")
        total = count_at(self._usage, "input_tokens") + reads + writes
        return TokenCounts(total, count_at(self._usage, "output_tokens"), reads, writes)

    def reasoning(self) -> Any:
        """The blocks in their order, which must not change."""
        parts: list[Json | None] = []
        for block in self._blocks.values():
            if block.kind == "tool_use":
                parts.append(None)
            elif block.kind == "text":
                parts += _text(block.joined("text"))
            elif block.kind == "redacted_thinking":
                parts.append(block.start)
            elif block.kind == "thinking" and block.joined("signature"):
                fields = {name: block.joined(name) for name in ("thinking", "signature")}
                parts.append({"type": "thinking", **fields})
        return parts if any(text_at(part, "type") in _THINKING for part in parts) else None

    def reasoning_summary(self) -> str:
        return "\n\n".join(filter(None, (b.joined("thinking") for b in self._blocks.values())))

    def _end(self) -> None:
        if self._stop_reason == "model_context_window_exceeded":
            raise ContextOverflow("The model's context filled up before its reply was whole.")
        if self._stop_reason == "schema_enforcement_failed":
            raise TransientError("The model could not keep its reply to the JSON schema.")
        self.ending = _ENDINGS.get(self._stop_reason)
        if self.ending == "refusal":
            parts = (text_at(self._stop_details, name) for name in ("category", "explanation"))
            self.refusal_cause = ": ".join(filter(None, parts))


class MessagesModel(StreamingModel):
    """A model that speaks Anthropic's Messages API."""

    path = "/v1/messages"
    reader = MessagesReader
    reasoning_scope = "history"

    def body(self, request: ModelRequest, reasoning: list[Any]) -> Json:
        turns: list[Json] = []
        for message, parts in zip(request.messages, reasoning, strict=True):
            role = "assistant" if isinstance(message, AssistantMessage) else "user"
            blocks = _blocks(message, parts)
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            elif blocks:
                turns.append({"role": role, "content": blocks})
        user_turns = [turn["content"] for turn in turns if turn["role"] == "user"]
        for content in user_turns:
            content.sort(key=lambda block: block["type"] != "tool_result")  # results must lead
        body: Json = {
            "model": self.model_id,
            "max_tokens": LONGEST_REPLY,
            "messages": turns,
            "stream": True,
        }
        if system := _text(request.system):
            body["system"] = [system[0] | _CACHED]
        if request.tools:
            body["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in request.tools
            ]
            # One mark reads what the last round wrote, and one writes for the next. A request
            # without tools has no next round, and would pay for the write in vain.
            for content in user_turns[-2:]:
                content[-1] |= _CACHED
        output: Json = {}
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        effort = self._profile.reasoning_effort
        if effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif self._profile.asks_for_summary:
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
        if effort not in (None, "none"):
            output["effort"] = "low" if effort == "minimal" else effort
        if output:
            body["output_config"] = output
        return body


def _blocks(message: Message, parts: Any) -> list[Json]:
    if isinstance(message, AssistantMessage):
        calls = [
            {"type": "tool_use", "id": plain_id(c.id), "name": c.name, "input": arguments_object(c)}
            for c in message.calls
        ]
        return with_calls(parts, calls) if parts else _text(message.text) + calls
    content = _text(message.text)
    for image in message.images:
        source = {"type": "base64", "media_type": image.media_type, "data": base64_of(image)}
        content.append({"type": "image", "source": source})
    if isinstance(message, ToolMessage):
        is_error = message.failed and not message.images  # an error may hold only text
        result = {"tool_use_id": plain_id(message.call_id), "is_error": is_error}
        return [{"type": "tool_result", **result, "content": content or _text("(no output)")}]
    return content


def _text(text: str) -> list[Json]:
    """The text as a list of blocks, which is empty for blank text: the server refuses that."""
    return [{"type": "text", "text": text}] if text.strip() else []
