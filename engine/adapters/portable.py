"""Rewrites tools, calls and images into forms that every server accepts.

Each request repeats the tools and the history, so one part that is refused would end a thread.
"""

import json
import os
import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import Any

from pydantic_core import from_json

from engine.adapters.wire import Json, object_at, objects_at
from engine.base.text import well_formed
from engine.records.model import AssistantMessage, Message, ModelRequest, ToolCall, ToolSpec

LONGEST_NAME = 64

_NOT_IN_A_NAME = re.compile(r"[^\w-]", re.ASCII)
_NOT_AT_THE_TOP = ("oneOf", "anyOf", "allOf", "enum", "const", "not")


def portable_request(request: ModelRequest, vision: bool) -> ModelRequest:
    messages = request.messages if vision else [_without_images(m) for m in request.messages]
    return replace(request, messages=messages, tools=[_portable_tool(t) for t in request.tools])


def portable_calls(calls: list[ToolCall], request: ModelRequest) -> tuple[ToolCall, ...]:
    """A reply's calls, each with a name that can be sent back and an id that is new."""
    offered, taken = {tool.name for tool in request.tools}, {""}
    for message in request.messages:
        if isinstance(message, AssistantMessage):
            taken.update(call.id for call in message.calls)
    portable = []
    for call in calls:
        # Nine letters and digits is the one form that every server accepts.
        call_id = os.urandom(5).hex()[:9] if call.id in taken else call.id
        taken.add(call_id)
        name = call.name if call.name in offered else (_plain(call.name) or "unnamed")
        arguments = well_formed(call.arguments) if call.arguments.strip() else "{}"
        portable.append(ToolCall(call_id, name, arguments))
    return tuple(portable)


def plain_id(call_id: str) -> str:
    """For OpenAI and Anthropic. Other models need their own ids back, such as `functions.f:0`."""
    return call_id if _plain(call_id) == call_id else sha256(call_id.encode()).hexdigest()[:24]


def arguments_object(call: ToolCall) -> Json:
    """Servers parse the history's arguments too, and refuse a request if they are broken."""
    try:
        return object_at(from_json(call.arguments.encode(), allow_inf_nan=False))
    except ValueError:
        return {}


@lru_cache(maxsize=512)  # every request repeats the calls before it
def arguments_text(call: ToolCall) -> str:
    return call.arguments if arguments_object(call) else "{}"


def _plain(name: str) -> str:
    return _NOT_IN_A_NAME.sub("-", name[:LONGEST_NAME])


def _without_images(message: Message) -> Message:
    if isinstance(message, AssistantMessage) or not message.images:
        return message
    note = "[An image is left out here, since this model takes none.]"
    return replace(message, text=f"{message.text}\n{note}", images=())


@lru_cache(maxsize=512)  # every request repeats the tools
def _portable_tool(tool: ToolSpec) -> ToolSpec:
    """Rules about the arguments as a whole, which MCP servers give, move to the description."""
    schema = _with_items(tool.parameters)
    rules = {name: schema.pop(name) for name in _NOT_AT_THE_TOP if name in schema}
    if not rules:
        return ToolSpec(tool.name, tool.description, schema)
    forms = defaultdict(list)
    for branch in (branch for name in rules for branch in objects_at(rules, name)):
        for argument, form in object_at(branch, "properties").items():
            forms[argument].append(form)
    arguments = {name: _any_of(schemas) for name, schemas in forms.items()}
    schema |= {"type": "object", "properties": arguments | object_at(schema, "properties")}
    description = f"{tool.description}\nThe arguments must also fit: {json.dumps(rules)}"
    return ToolSpec(tool.name, description, schema)


def _any_of(schemas: list[Any]) -> Any:
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _with_items(schema: Any) -> Any:
    """A copy in which every array has `items`, as OpenAI and Gemini demand."""
    if isinstance(schema, list):
        return [_with_items(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {name: _with_items(part) for name, part in schema.items()}
    if copy.get("type") == "array":
        copy.setdefault("items", {})
    return copy
