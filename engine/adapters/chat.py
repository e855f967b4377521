"""Chat Completions, which most servers speak."""

from itertools import groupby, zip_longest
from typing import Any

from engine.adapters.chat_stream import ChatReader
from engine.adapters.portable import arguments_text
from engine.adapters.servers import ModelServer
from engine.adapters.streaming import ModelProfile, StreamingModel, data_url
from engine.adapters.wire import Json, object_at, objects_at
from engine.records.model import (
    AssistantMessage,
    Image,
    Message,
    ModelRequest,
    ToolMessage,
    UserMessage,
)

_UNSIGNED_CALL = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini takes in place of a signature, on a call that another model made."""


class ChatModel(StreamingModel):
    """A model that speaks Chat Completions."""

    path = "/chat/completions"
    reader = ChatReader

    def __init__(self, profile: ModelProfile, server: ModelServer, timeout: float) -> None:
        super().__init__(profile, server, timeout)
        # Claude's reasoning is valid only with an unchanged history, through any provider.
        self.reasoning_scope = "history" if "claude" in self.model_id.lower() else "model"

    def body(self, request: ModelRequest, reasoning: list[Any]) -> Json:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        pairs = zip(request.messages, reasoning, strict=True)
        turns = [(message, kept) for message, kept in pairs if _has_content(message)]
        for _, run in groupby(turns, lambda pair: isinstance(pair[0], AssistantMessage)):
            messages += _turn(list(run))
        body: Json = {
            "model": self.model_id,
            "messages": _with_model_quirks(self._profile, messages),
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if limit := self._profile.longest_reply:
            body["max_tokens"] = limit
        if effort := self._profile.reasoning_effort:
            body["reasoning_effort"] = effort
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
            if self._profile.api.needs_cache_mark.matches(self.model_id):
                body["cache_control"] = {"type": "ephemeral"}
        if request.schema:
            schema = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body


def _with_model_quirks(profile: ModelProfile, messages: list[Json]) -> list[Json]:
    """Add what one family of models demands, and others would refuse or be misled by."""
    needs_reasoning_field = profile.api.needs_reasoning_field.matches(profile.model_id)
    needs_signature = profile.api.needs_thought_signature.matches(profile.model_id)
    # Mistral, Devstral and their kin refuse a user's message straight after a tool's result.
    is_mistral = "stral" in profile.model_id.lower()
    fitted: list[Json] = []
    for message in messages:
        if needs_reasoning_field and message["role"] == "assistant":
            message.setdefault("reasoning_content", "")
        if needs_signature and "tool_calls" in message:  # only a reply's first call is signed
            message["tool_calls"][0].setdefault("extra_content", _UNSIGNED_CALL)
        follows_result = bool(fitted) and fitted[-1]["role"] == "tool"
        if is_mistral and follows_result and message["role"] == "user":
            fitted.append({"role": "assistant", "content": "Noted."})
        fitted.append(message)
    return fitted


def _has_content(message: Message) -> bool:
    """Servers refuse an assistant's message with neither text nor calls."""
    return not isinstance(message, AssistantMessage) or bool(message.text or message.calls)


def _turn(run: list[tuple[Message, Any]]) -> list[Json]:
    """One side's consecutive messages. The user's become one, as many templates demand."""
    messages: list[Json] = []
    texts: list[str] = []
    images: list[Image] = []
    for message, reasoning in run:
        if isinstance(message, AssistantMessage):
            messages.append(_assistant(message, reasoning))
            continue
        if isinstance(message, ToolMessage):
            messages.append(
                {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
            )
            if message.images:  # a tool's message cannot hold them
                texts.append(f"The result of call {message.call_id} includes an image, below.")
        else:
            texts.append(message.text)
        images += message.images
    if texts:
        messages.append(_user(UserMessage("\n\n".join(texts), tuple(images))))
    return messages


def _user(message: UserMessage) -> Json:
    images = [{"type": "image_url", "image_url": {"url": data_url(i)}} for i in message.images]
    content = [{"type": "text", "text": message.text}, *images] if images else message.text
    return {"role": "user", "content": content}


def _assistant(message: AssistantMessage, reasoning: Any) -> Json:
    wire = {"role": "assistant", "content": message.text or None, **object_at(reasoning, "fields")}
    extras = objects_at(reasoning, "calls")[: len(message.calls)]
    for call, extra in zip_longest(message.calls, extras):
        function = {"name": call.name, "arguments": arguments_text(call)}
        entry = {"id": call.id, "type": "function", "function": function}
        if extra:
            entry["extra_content"] = extra
        wire.setdefault("tool_calls", []).append(entry)
    return wire
