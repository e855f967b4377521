"""Reading a Chat Completions stream, in all the ways that servers write one."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from engine.adapters.pricing import TokenCounts
from engine.adapters.streaming import ReplyReader, as_arguments
from engine.adapters.wire import (
    Json,
    amount_at,
    at,
    count_at,
    object_at,
    objects_at,
    parse,
    text_at,
)
from engine.base.errors import TransientError
from engine.records.model import Ending, OnText, ToolCall

_ENDINGS: dict[str, Ending] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "repetition": "length",
    "content_filter": "refusal",
    "sensitive": "refusal",
    "refusal": "refusal",
    "malformed_function_call": "leaked_call",
    "function_call_filter": "leaked_call",
}
_FAILURES = ("error", "abort", "network_error", "insufficient_system_resource")


@dataclass
class _PartialCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json = field(default_factory=dict)


class ChatReader(ReplyReader):
    """Gathers one reply from the chunks of a Chat Completions stream."""

    def __init__(self, on_text: OnText) -> None:
        super().__init__(on_text)
        self._began = False
        self._refused = False
        self._usage: Json = {}
        self._calls: list[_PartialCall] = []
        self._open_calls: dict[float | None, _PartialCall] = {}
        self._thoughts: dict[str, list[str]] = defaultdict(list)
        self._details: list[Json] = []

    def take(self, event: Json | None) -> bool:
        if event is None:
            if self._began:
                self._end("stop")
            return True
        self.served_model = text_at(event, "model") or self.served_model
        self._usage = object_at(event, "usage") or self._usage
        for choice in objects_at(event, "choices")[:1]:
            self._began = True
            whole = object_at(choice, "message")
            self._take_delta(object_at(choice, "delta") or whole)
            reason = text_at(choice, "finish_reason").lower().partition(":")[0]  # Gemini adds why
            if reason in _FAILURES or at(choice, "error"):
                raise TransientError("The model's server failed partway through the reply.")
            if reason or (whole and "delta" not in choice):
                self._end(reason)
        return False

    def calls(self) -> list[ToolCall]:
        return [ToolCall(call.id, call.name, "".join(call.arguments)) for call in self._calls]

    def tokens(self) -> TokenCounts:
        usage = self._usage
        prompt = count_at(usage, "prompt_tokens")
        cost = amount_at(usage, "cost")
        if cost is not None and at(usage, "is_byok"):  # then `cost` is only OpenRouter's fee
            cost += amount_at(usage, "cost_details", "upstream_inference_cost") or 0
        return TokenCounts(
            input=prompt,
            # Gemini counts its thinking in the total alone.
            output=max(
                count_at(usage, "completion_tokens"), count_at(usage, "total_tokens") - prompt
            ),
            cache_reads=count_at(usage, "prompt_tokens_details", "cached_tokens"),
            cache_writes=count_at(usage, "prompt_tokens_details", "cache_write_tokens"),
            cost=cost,
        )

    def reasoning(self) -> Any:
        fields: Json = {name: "".join(pieces) for name, pieces in self._thoughts.items()}
        if self._details:
            fields = {"reasoning_details": self._details}
        extras = [call.extra for call in self._calls]
        return {"fields": fields, "calls": extras} if fields or any(extras) else None

    def reasoning_summary(self) -> str:
        for pieces in self._thoughts.values():  # a server may send the same text in two fields
            if any(pieces):
                return "".join(pieces)
        return "\n\n".join(text_at(d, "summary") or text_at(d, "text") for d in self._details)

    def _end(self, reason: str) -> None:
        if self.ending in (None, "complete"):
            self.ending = "refusal" if self._refused else _ENDINGS.get(reason, "complete")

    def _take_delta(self, delta: Json) -> None:
        self.text.add(text_at(delta, "content"))
        for part in objects_at(delta, "content"):
            if at(part, "type") in ("text", "output_text", None):
                self.text.add(text_at(part, "text"))
            self._take_refusal(part)
        self._take_refusal(delta)
        for name in ("reasoning_content", "reasoning"):
            if isinstance(delta.get(name), str):
                self._thoughts[name].append(text_at(delta, name))
        for detail in objects_at(delta, "reasoning_details"):
            self._take_detail(detail)
        for piece in objects_at(delta, "tool_calls"):
            self._take_call(piece)

    def _take_refusal(self, holder: Json) -> None:
        if words := text_at(holder, "refusal"):
            self._refused = True
            self.text.add(words)

    def _take_detail(self, detail: Json) -> None:
        """OpenRouter streams an entry in pieces, with its signature last, and wants it whole."""
        last = self._details[-1] if self._details else {}
        name = text_at(detail, "type").removeprefix("reasoning.")
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if same and name in ("text", "summary") and not last.get("signature"):
            joined = text_at(last, name) + text_at(detail, name)
            last.update({key: value for key, value in detail.items() if value}, **{name: joined})
        else:
            self._details.append(detail)

    def _take_call(self, piece: Json) -> None:
        index, call_id = amount_at(piece, "index"), text_at(piece, "id")
        name = text_at(piece, "function", "name")
        arguments = as_arguments(at(piece, "function", "arguments"))
        call = self._open_calls.get(index)
        if call is None and not (call_id or name or arguments):
            call = self._open_calls.get(None)  # a signature, in a delta of its own
        elif call is None or _opens_another(call, call_id, name, arguments):
            call = _PartialCall()
            self._calls.append(call)
        if call:
            self._open_calls[index] = self._open_calls[None] = call
            call.id, call.name = call.id or call_id, call.name or name
            call.arguments += [arguments] if arguments else []
            call.extra |= object_at(piece, "extra_content")


def _opens_another(call: _PartialCall, call_id: str, name: str, arguments: str) -> bool:
    """Whether a piece starts a new tool call, and does not continue `call`.

    Servers omit or repeat indexes and ids, so a new name or a second JSON object counts too.
    """
    if not (name and call.name):
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    ended = bool(call.arguments) and call.arguments[-1].rstrip().endswith("}")
    restarts = arguments.lstrip().startswith("{")
    return ended and restarts and parse("".join(call.arguments)) is not None
