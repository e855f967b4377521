"""Opens the models, judges and tool servers that settings name, once each."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from engine.base.errors import NoModel, UsageError
from engine.base.home import Home
from engine.config.keys import KEY_VARIABLES, Keys
from engine.config.settings import ReviewPolicy, Settings
from engine.judging.decision_judge import DecisionJudge, Transport
from engine.judging.judge import Cascade, Judge
from engine.judging.llm_judge import LlmJudge
from engine.judging.route import JEV_PROVIDERS, Route, choose_route
from engine.records.model import Model
from engine.tools.tool import Tool

if TYPE_CHECKING:
    from engine.tools.mcp import McpServers

T = TypeVar("T")


class Services:
    """What the caller brings takes the place of what the settings name.

    `judges` may hold one judge of each kind, between which `judgment_engine` then chooses.
    `more_tools` gives tools to offer along with the built-in ones.
    """

    def __init__(
        self,
        home: Home,
        model: Model | None = None,
        judges: Sequence[Judge] = (),
        tools: Sequence[Tool] | None = None,
        more_tools: Callable[[], Sequence[Tool]] = tuple,
    ) -> None:
        self.home = home
        self.keys = Keys(home)
        self._own_model = model
        self._own_judges = {Route(judge.route, judge.name).engine: judge for judge in judges}
        self._own_tools = tools
        self._more_tools = more_tools
        self._open: dict[Hashable, Any] = {}

    def model_name(self, settings: Settings) -> str | None:
        return self._own_model.name if self._own_model else settings.model

    def model(self, settings: Settings) -> Model:
        return self._own_model or self._chat_model(settings.model, settings)

    def route(self, settings: Settings) -> Route:
        if judge := self._own_judge(settings):
            return Route(judge.route, judge.name)
        llm = settings.judge_model or self.model_name(settings) or "no model yet"
        return choose_route(settings, lambda provider: bool(self.keys.get(provider)), llm)

    def review_policy(self, settings: Settings) -> ReviewPolicy:
        """A small model judging itself is no check, so with one everything waits by default."""
        has_last_word = "llm" if settings.judgment_engine == "cascade" else settings.judgment_engine
        route = self.route(settings.model_copy(update={"judgment_engine": has_last_word}))
        is_small = route.kind == "llm" and route.name.startswith("embedded:")
        return settings.review or ("always" if is_small else "changes")

    def judge(self, settings: Settings) -> Judge:
        if judge := self._own_judge(settings):
            return judge
        route, timeout = self.route(settings), settings.judge_timeout
        if route.kind == "llm":
            named = settings.judge_model and self._chat_model(settings.judge_model, settings)
            return LlmJudge(named or self.model(settings), timeout)
        if route.kind == "local":
            return DecisionJudge(
                self._local_transport(settings),
                route.name,
                route.kind,
                route.name,
                context_window=settings.jev_context_window,
                tolerance=settings.jev_tolerance,
                timeout=timeout,
            )
        version = settings.jev_version
        sent = (
            route.name if route.kind == "typesafe" else f"typesafe/{route.name.rpartition('.')[0]}"
        )
        transport = self._systemone(
            _jev_base_url(route.kind), self.keys.get(route.kind), JEV_PROVIDERS[route.kind]
        )
        return DecisionJudge(transport, route.name, route.kind, sent, version, timeout=timeout)

    def exact_judge(self, settings: Settings) -> Judge:
        """The kind of judge that was asked for, and never a stand-in."""
        if (route := self.route(settings)).engine != (wanted := settings.judgment_engine):
            lack = route.note.partition(", so")[0] or f"There is no {wanted} judge"
            raise UsageError(f"{lack}, and no other judge is put in its place.")
        return self.judge(settings)

    def cascade(self, settings: Settings) -> Cascade | None:
        if settings.judgment_engine != "cascade" or (route := self.route(settings)).kind == "llm":
            return None
        from engine.judging.thresholds import frozen_threshold

        stands = frozen_threshold(self.home, route.name).stands
        return Cascade(stands, self.judge(settings.changed(judgment_engine="llm")))

    async def tools(self, settings: Settings) -> tuple[dict[str, Tool], list[str]]:
        """The tools by name, and a sentence for each MCP server that cannot be used."""
        from engine.tools.recall import read_observation

        if (tools := self._own_tools) is None:
            from engine.tools.builtin import BUILTIN_TOOLS

            tools = [*BUILTIN_TOOLS, *self._more_tools()]
        problems = []
        if settings.mcp:
            servers = self.mcp(settings)
            tools, problems = [*tools, *await servers.tools()], servers.problems
        return {tool.spec.name: tool for tool in [*tools, read_observation]}, problems

    def mcp(self, settings: Settings) -> "McpServers":
        from engine.tools.mcp import McpServers

        return self._once(("mcp", *settings.mcp), lambda: McpServers(settings.mcp))

    def secrets(self, settings: Settings) -> list[str | None]:
        """Secret values that are not in the environment, where the redactor finds the rest."""
        of_servers = (secret for server in settings.mcp.values() for secret in server.secrets)
        return [settings.api_key, settings.jev_api_key, *self.keys.entered().values(), *of_servers]

    async def aclose(self) -> None:
        while self._open:
            await self._open.popitem()[1].aclose()

    def _own_judge(self, settings: Settings) -> Judge | None:
        chosen = self._own_judges.get("llm" if settings.judgment_engine == "llm" else "jev")
        return chosen or next(iter(self._own_judges.values()), None)

    def _chat_model(self, name: str | None, settings: Settings) -> Model:
        from engine.adapters.providers import open_model

        if name is None:
            raise NoModel
        provider = name.partition(":")[0]
        key = self.keys.get(provider) if provider in KEY_VARIABLES else settings.api_key
        identity = (name, key, settings.base_url, settings.context_window, settings.vision)
        return self._once(identity, lambda: open_model(name, settings, self.keys, self.home))

    def _local_transport(self, settings: Settings) -> Transport:
        if settings.jev_base_url:
            base_url = settings.jev_base_url.removesuffix("/systemone").removesuffix("/v1")
            return self._systemone(base_url, settings.jev_api_key, "The decision model's server")
        from engine.adapters.embedded import DEFAULT_DECISION_MODEL, EmbeddedSystemOne

        spec = (settings.jev_model or DEFAULT_DECISION_MODEL).removeprefix("embedded:")
        window = settings.jev_context_window
        return self._once((spec, window), lambda: EmbeddedSystemOne(spec, self.home, window))

    def _systemone(self, base_url: str, key: str | None, service: str) -> Transport:
        from engine.adapters.systemone import SystemOne

        return self._once((base_url, key), lambda: SystemOne(base_url, key, service))

    def _once(self, identity: Hashable, make: Callable[[], T]) -> T:
        if identity not in self._open:
            self._open[identity] = make()
        opened: T = self._open[identity]
        return opened


def _jev_base_url(provider: str) -> str:
    if provider == "typesafe":
        return os.environ.get("TYPESAFE_BASE_URL") or "https://api.typesafe.ai"
    chat_url = os.environ.get("OPENROUTER_BASE_URL") or "https://openrouter.ai/api/v1"
    return chat_url.rstrip("/").removesuffix("/v1")
