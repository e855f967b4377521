"""A run as a trajectory in ATIF, Harbor's format. Verdicts and repairs are system steps."""

import json
from collections.abc import Sequence
from typing import Any

from engine.loop.policy import finding
from engine.records import events
from engine.records.model import ToolCall, ToolSpec
from engine.records.runs import iso_time
from engine.records.usage import Usage
from engine.records.verdicts import Verdict
from engine.runtime.run_detail import RunDetail

SCHEMA = "ATIF-v1.8"

Json = dict[str, Any]


def trajectory(
    run_detail: RunDetail, agent: Json, instructions: str, tools: Sequence[ToolSpec]
) -> Json:
    run = run_detail.run
    steps: list[Json] = [{"source": "system", "message": instructions}]
    for item in run_detail.timeline:
        if isinstance(item.event, events.Observed):
            _attach(steps, item.event)
        elif step := _step(item.event):
            steps.append({"timestamp": iso_time(item.at), **step})
    total = _metrics(run.agent_usage + run.judge_usage)
    definitions = [{"type": "function", "function": vars(spec)} for spec in tools]
    return {
        "schema_version": SCHEMA,
        "session_id": run.id,
        "agent": agent | {"model_name": run.model, "tool_definitions": definitions},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "notes": "The totals include the judge's calls, whose usage is in their steps' extra.",
        "final_metrics": {f"total_{name}": value for name, value in total.items()}
        | {"total_steps": len(steps)},
        "extra": outcome(run_detail),
    }


def outcome(run_detail: RunDetail) -> Json:
    """What the engine made of the run. Whether it was right is for Harbor's verifier to say."""
    run = run_detail.run
    return {
        "status": run.status.value,
        "cause": run.cause,
        "passed": bool(run.verdict and run.verdict.passed),
        "verdict": run.verdict and run.verdict.outcome,
        "judge": run.verdict and run.verdict.judge,
        "text": run.text,
        "pending_text": run.pending_text,
        "agent_usage": run.agent_usage.as_json(),
        "judge_usage": run.judge_usage.as_json(),
    }


def _step(event: events.Event) -> Json | None:
    match event:
        case events.MessageReceived(text):
            return {"source": "user", "message": text}
        case events.ModelReplied(text, calls, usage):
            step = {"source": "agent", "message": text, "metrics": _metrics(usage)}
            return step | ({"tool_calls": [_call(call) for call in calls]} if calls else {})
        case events.ReplyDiscarded(cause, usage):
            extra = {"discarded": cause}
            return {"source": "agent", "message": "", "metrics": _metrics(usage), "extra": extra}
        case events.Judged(verdict):
            judged = {"verdict": verdict.as_json()}
            return {"source": "system", "message": _said(verdict), "extra": judged}
        case events.FeedbackGiven(text, purpose):
            return {"source": "system", "message": text, "extra": {"feedback": purpose}}
    return None


def _said(verdict: Verdict) -> str:
    return finding(verdict) if verdict.is_final else f"{verdict.purpose}: {verdict.outcome}"


def _call(call: ToolCall) -> Json:
    """ATIF takes only an object as arguments, so anything else is kept beside them as text."""
    described = {"tool_call_id": call.id, "function_name": call.name}
    try:
        arguments = json.loads(call.arguments, parse_constant=str)
    except (ValueError, RecursionError):
        arguments = None
    if isinstance(arguments, dict):
        return described | {"arguments": arguments}
    return described | {"arguments": {}, "extra": {"raw_arguments": call.arguments}}


def _attach(steps: list[Json], event: events.Observed) -> None:
    caller = next(step for step in reversed(steps) if "tool_calls" in step)
    caller.setdefault("observation", {"results": []})["results"].append(
        {
            "source_call_id": event.call_id,
            "content": event.observation.output,
            "extra": {"result": event.observation.result},
        }
    )


def _metrics(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "cached_tokens": usage.cached_tokens,
        "cost_usd": usage.cost,
    }
