"""A model and a decision server that follow a script: for the demo, for tests and for replays."""

import asyncio
import json
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from engine.base.errors import ModelError
from engine.judging.decision_judge import DecisionJudge
from engine.records.model import Model, ModelRequest, OnText, Reply, ToolCall
from engine.records.usage import Usage
from engine.records.verdicts import LABELS

Step = str | ToolCall | list[ToolCall] | Reply | Exception
Table = str | Mapping[str, float]

_call_numbers = count(1)


def call(tool: str, /, **arguments: Any) -> ToolCall:
    return ToolCall(f"call_{next(_call_numbers)}", tool, json.dumps(arguments, ensure_ascii=False))


def as_reply(step: Step) -> Reply:
    free = Usage.of_call(cost=0.0)
    match step:
        case Exception():
            raise step
        case str():
            return Reply(step, usage=free)
        case ToolCall():
            return Reply(calls=(step,), usage=free)
        case list():
            return Reply(calls=tuple(step), usage=free)
    return step


def as_table(table: Table) -> dict[str, float]:
    """A label alone stands for a table that gives it 0.9."""
    if isinstance(table, str):
        return {label: 0.9 if label == table else 0.05 for label in LABELS}
    return dict(table)


class ScriptedModel(Model):
    """Gives its steps in order: an answer, a call, several calls, a reply or an error."""

    name = "scripted"

    def __init__(self, steps: Iterable[Step] = (), *, seconds: float = 0.0) -> None:
        self.steps = list(steps)
        self.seconds = seconds
        self.requests: list[ModelRequest] = []

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        self.requests.append(request)
        if not self.steps:
            raise ModelError("The script has no more replies.")
        reply = as_reply(self.steps.pop(0))
        await asyncio.sleep(self.seconds)
        on_text(reply.text)
        return reply


class ScriptedDecisions:
    """Answers in SystemOne's format, so that its replies go through real admission.

    `tables` answer the verdicts and reflections, and the last is repeated. `details` answer the
    second call, by its questions' names: `{"completion": "blocked", "mark_1": "shown"}`.
    """

    def __init__(
        self,
        tables: Iterable[Table | Exception],
        *,
        details: Mapping[str, str] | None = None,
        seconds: float = 0.0,
    ) -> None:
        self.tables = list(tables)
        self.details = dict(details or {})
        self.seconds = seconds
        self.requests: list[dict[str, Any]] = []

    def judge(self) -> DecisionJudge:
        return DecisionJudge(self, "scripted", "local", "scripted")

    def choose(self, state: dict[str, Any]) -> Table | Exception:
        return self.tables.pop(0) if len(self.tables) > 1 else self.tables[0]

    def choose_details(self, state: dict[str, Any]) -> Mapping[str, str]:
        return self.details

    async def post(self, body: str) -> str:
        request = json.loads(body)
        if "completion" in request["questions"]:
            await asyncio.sleep(self.seconds)
            return self._details_reply(request)
        self.requests.append(request)
        chosen = self.choose(request["state"])
        await asyncio.sleep(self.seconds)
        if isinstance(chosen, Exception):
            raise chosen
        table = as_table(chosen)
        answer = {"type": "choice", "choice": max(table, key=table.__getitem__)}
        return json.dumps({"answers": {"verdict": answer | {"probabilities": table}}})

    def _details_reply(self, request: dict[str, Any]) -> str:
        chosen, answers = self.choose_details(request["state"]), {}
        for name in chosen.keys() & request["questions"].keys():
            options = request["questions"][name]["criteria"]
            table = {option: float(option == chosen[name]) for option in options}
            answers[name] = {"type": "choice", "choice": chosen[name], "probabilities": table}
        return json.dumps({"answers": answers})

    async def aclose(self) -> None:
        pass
