"""What a method is given of a scenario. Fair play is kept by leaving the secrets out."""

import asyncio
import json
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from engine.adapters.retrying import complete_with_retries
from engine.base.errors import UsageError
from engine.lab.serve_learn.banking import without_secrets
from engine.lab.serve_learn.scenario import Json, Scenario, Window, hash_of
from engine.learning.baselines import Oracle
from engine.learning.method import Method, SetupBundle
from engine.records.model import AssistantMessage, Model, ModelRequest, UserMessage
from engine.records.usage import Usage


@dataclass(frozen=True)
class MethodReply:
    """The model's reply to a method's own call."""

    content: str
    is_whole: bool = True
    """False for a reply that was cut off or refused."""


class MeteredModel:
    """The run's model as a method calls it, with usage counted. It blocks the method's thread.

    Replies are kept with the results. A resumed run gets them again without a call, so the
    method returns to the state that it had.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._loop = asyncio.get_running_loop()
        self._usage = Usage()
        self._new_replies: list[Json] = []
        self._earlier: dict[str, deque[MethodReply]] = defaultdict(deque)

    def complete(self, messages: Sequence[Mapping[str, str]]) -> MethodReply:
        """`messages` have a `role` (system, user or assistant) and a `content`."""
        turns = [
            (AssistantMessage if m["role"] == "assistant" else UserMessage)(m["content"])
            for m in messages
            if m["role"] != "system"
        ]
        if not turns:
            raise UsageError("A method's model call needs a user message. Add one.")
        system = "\n\n".join(m["content"] for m in messages if m["role"] == "system")
        digest = hash_of([[m["role"], m["content"]] for m in messages])[:16]
        asked = self._ask(ModelRequest(system, turns), digest)
        return asyncio.run_coroutine_threadsafe(asked, self._loop).result()

    def take_usage(self) -> Usage:
        """What has been used since it was last taken."""
        used, self._usage = self._usage, Usage()
        return used

    def take_replies(self) -> list[Json]:
        """The replies since they were last taken, in the form that `remember` reads."""
        replies, self._new_replies = self._new_replies, []
        return replies

    def remember(self, replies: Iterable[Json]) -> None:
        for reply in replies:
            self._earlier[reply["request"]].append(MethodReply(reply["content"], reply["is_whole"]))

    async def _ask(self, request: ModelRequest, digest: str) -> MethodReply:
        if self._earlier.get(digest):
            return self._earlier[digest].popleft()
        reply = await complete_with_retries(self._model, request)
        self._usage += reply.usage
        given = MethodReply(reply.text, reply.ending == "complete")
        self._new_replies.append({"request": digest, **vars(given)})
        return given


class _Rules:
    def __init__(self, windows: Sequence[Window]) -> None:
        self._windows = windows
        self.WINDOW_STARTS = [window.first_position for window in windows]

    def oracle_note(self, timestamp: int) -> str:
        return [w.oracle_bulletin for w in self._windows if w.first_position <= timestamp][-1]


def bundle_for(method: Method, scenario: Scenario[Any], model: MeteredModel) -> SetupBundle:
    """Only `Oracle` itself gets the secret `rules`. A subclass could use them to cheat."""
    world = json.dumps(json.loads(json.dumps(scenario.world), object_hook=without_secrets))
    tests = [[p.public() for p in scenario.select("test", w.window)] for w in scenario.windows]
    meta: Json = {
        "scenario": scenario.name,
        "domain": scenario.domain,
        "tier": scenario.problems[0].tier,
    }
    bundle: dict[str, Any] = {
        "meta": meta | {"system_prompt": scenario.system_prompt},
        "load_data": lambda: json.loads(world),
        "tools": deepcopy(scenario.tools),
        "policy_md": scenario.manuals["policy"],
        "workflow_md": scenario.manuals["workflow"],
        "docs_toc": deepcopy(scenario.docs_toc),
        "serving": [problem.public() for problem in scenario.select("serving")],
        "test_set": lambda window: list(tests[window]),
        "model": model,
    }
    return bundle | ({"rules": _Rules(scenario.windows)} if type(method) is Oracle else {})
