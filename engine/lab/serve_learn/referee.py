"""The protocol's rules for a turn, enforced between the agent loop and its model."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from engine.base.errors import ContextOverflow
from engine.lab.serve_learn.banking import error_result
from engine.lab.serve_learn.scenario import Environment, Json
from engine.learning.record import EpisodeStep
from engine.records.model import (
    AssistantMessage,
    Message,
    Model,
    ModelRequest,
    OnText,
    Reply,
    ToolCall,
    ToolMessage,
    ToolSpec,
    UserMessage,
)
from engine.records.usage import Usage
from engine.tools.tool import Tool, ToolContext, ToolResult

MAX_STEPS = 100
TOOL_BUDGET = 50
MAX_OUTPUT_TOKENS = 256_000

_ADVICE = {
    "length": "your reply was cut off. Make one tool call, with less before it.",
    "no_action": "your reply had no tool call. Make exactly one, or call finish.",
    "multi_action": "make one tool call at a time.",
    "finish_with_tool": "call finish by itself, once your other calls are done.",
    "schema_invalid": "the arguments must be a JSON object.",
    "unknown_tool": "there is no such tool.",
}
_OVER = Reply("The episode is over.")


class Referee(Model):
    """Passes the loop one well-formed call at a time, and answers a faulty turn itself."""

    context_window = 10**9
    """The protocol never compacts: an episode that outgrows the real window ends."""

    def __init__(self, model: Model, specs: Sequence[ToolSpec], environment: Environment) -> None:
        self.steps: list[EpisodeStep] = []
        self.usage = Usage()
        self.finished = False
        self.tools = [Tool(spec, partial(self._execute, spec.name)) for spec in specs]
        self._model, self._specs, self._environment = model, specs, environment
        self._history: list[Message] = []
        self._messages_seen = self._calls_made = 0
        self._input = ""

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        for message in request.messages[self._messages_seen :]:
            if not isinstance(message, AssistantMessage):
                self._tell(message)
        self._messages_seen = len(request.messages)
        while not self.finished:
            if len(self.steps) >= MAX_STEPS:
                return self._end(EpisodeStep("capped", "(step_cap)"))
            if self.usage.output_tokens >= MAX_OUTPUT_TOKENS:
                return self._end(EpisodeStep("capped", "(token_cap)"))
            asked = ModelRequest(request.system, tuple(self._history), self._specs)
            try:
                reply = await self._model.complete(asked, on_text)
            except ContextOverflow:
                return self._end(EpisodeStep("error", "(context_overflow)"))
            if self._admit(reply):
                return replace(reply, ending="complete")
        return _OVER

    def _tell(self, message: Message) -> None:
        self._history.append(message)
        prefix = "Observation: " if isinstance(message, ToolMessage) else ""
        self._input = prefix + message.text

    def _end(self, step: EpisodeStep) -> Reply:
        self.steps.append(replace(step, input=self._input))
        return _OVER

    def _admit(self, reply: Reply) -> bool:
        """Put a turn on the trace. If it is faulty, tell the model why."""
        self.usage += reply.usage
        calls = tuple(map(_parsable, reply.calls))
        self._history.append(AssistantMessage(reply.text, calls, reply.reasoning))
        usual_ending = "tool_calls" if calls else "stop"
        details = {
            "tool_calls": [vars(call) for call in reply.calls],
            "finish_reason": "length" if reply.ending == "length" else usual_ending,
            "usage": token_counts(reply.usage),
        }
        thought = "\n".join(_thoughts(reply.reasoning))
        step = EpisodeStep("tool", "", {}, "", self._input, reply.text, thought, details)
        self.steps.append(step)
        if (fault := self._fault(reply)) is None:
            step.name, step.args = calls[0].name, _arguments(calls[0]) or {}
            details["call_id"] = calls[0].id
            return True
        step.kind, step.name = "invalid", f"({'no_action' if fault == 'length' else fault})"
        details["invalid_reason"], refusal = fault, f"not executed: {_ADVICE[fault]}"
        for call in calls:
            step.obs = refusal
            self._tell(ToolMessage(call.id, refusal, failed=True))
        if not calls:
            self._tell(UserMessage(refusal))
        return False

    def _fault(self, reply: Reply) -> str | None:
        names = [call.name for call in reply.calls]
        if reply.ending == "length":
            return "length"
        if not names:
            return "no_action"
        if len(names) > 1:
            return "finish_with_tool" if "finish" in names else "multi_action"
        if _arguments(reply.calls[0]) is None:
            return "schema_invalid"
        return None if names[0] in (spec.name for spec in self._specs) else "unknown_tool"

    async def _execute(self, name: str, context: ToolContext, arguments: Json) -> ToolResult:
        step = self.steps[-1]
        if name == "finish":
            refusal = self._environment.finish(arguments)
            if refusal is None:
                step.kind, self.finished = "finish", True
                return ToolResult('{"accepted": true}')
            step.details["rejected"] = True
            result = ToolResult(refusal, failed=True)
        elif self._calls_made >= TOOL_BUDGET:
            result = error_result(f"all {TOOL_BUDGET} tool calls are used. Call finish.")
        else:
            self._calls_made += 1
            result = self._environment.call(name, arguments)
        step.obs = result.text
        return result


def token_counts(usage: Usage) -> dict[str, int]:
    """`reasoning` is always 0, because the adapters count it as part of the output."""
    return {
        "input": usage.input_tokens,
        "cache_input": usage.cached_tokens,
        "output": usage.output_tokens,
        "reasoning": 0,
        "calls": usage.calls,
    }


def _arguments(call: ToolCall) -> Json | None:
    try:
        parsed = json.loads(call.arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _parsable(call: ToolCall) -> ToolCall:
    if _arguments(call) is not None:
        return call
    return replace(call, arguments=json.dumps({"_invalid_arguments": call.arguments}))


def _thoughts(data: Any, key: str = "") -> Iterator[str]:
    """The readable parts of a reply's reasoning, wherever its provider puts them."""
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _thoughts(value, name)
    elif isinstance(data, list):
        for value in data:
            yield from _thoughts(value, key)
    elif isinstance(data, str) and key in ("reasoning_content", "reasoning", "thinking", "text"):
        yield data
