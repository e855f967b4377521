"""Opens the models, judges and tool servers that settings name, once each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.adapters.pricing import decision_pricing
from engine.adapters.resources import SharedResources
from engine.base.errors import NoModel, UsageError
from engine.base.home import Home
from engine.base.redaction import Redactor
from engine.config.keys import Keys
from engine.config.providers import parse_model_name
from engine.config.settings import McpServer, ReviewPolicy, Settings
from engine.judging.admission import TOLERANCE
from engine.judging.decision_judge import DecisionJudge
from engine.judging.judge import Cascade, Judge
from engine.judging.llm_judge import LlmJudge
from engine.judging.route import Route, choose_route
from engine.records.model import Model
from engine.tools.tool import Tool

if TYPE_CHECKING:
    from engine.tools.mcp import McpServers


class Services:
    """Gives a run the model, judge and tools that its settings name.

    Runs share a connection when every setting that it depends on is the same. A `model`, `judges`
    or `tools` passed in here is used in place of what the settings name.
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
        self._redact = Redactor()
        self._own_model = model
        self._own_judges = {Route(judge.route, judge.name).engine: judge for judge in judges}
        self._own_tools = tools
        self._more_tools = more_tools
        self._resources = SharedResources()

    @property
    def has_own_model(self) -> bool:
        return self._own_model is not None

    def model_name(self, settings: Settings) -> str | None:
        return self._own_model.name if self._own_model else settings.model

    def model(self, settings: Settings) -> Model:
        return self._own_model or self._chat_model(settings.model, settings)

    def route(self, settings: Settings) -> Route:
        route = self._wanted_route(settings)
        if settings.judgment_engine == "cascade" and route.kind != "llm":
            from engine.judging.thresholds import frozen_thresholds

            frozen = frozen_thresholds(self.home).get(route.name)
            if frozen and frozen.is_outdated:
                llm = self._wanted_route(settings.model_copy(update={"judgment_engine": "llm"}))
                return replace(llm, needs_refit=True) if llm.kind == "llm" else route
        return route

    def _wanted_route(self, settings: Settings) -> Route:
        if judge := self._own_judge(settings):
            return Route(judge.route, judge.name)
        llm = settings.judge_model or self.model_name(settings) or "no model yet"
        return choose_route(settings, self.keys.has, llm)

    def review_policy(self, settings: Settings) -> ReviewPolicy:
        """The setting `review`, or its default, which is stricter when a small model judges."""
        if settings.review:
            return settings.review
        if settings.judgment_engine == "cascade":  # there the LLM judge has the last word
            settings = settings.model_copy(update={"judgment_engine": "llm"})
        route = self.route(settings)
        chat_model = parse_model_name(route.name) if route.kind == "llm" else None
        return "always" if chat_model and chat_model.api.is_weak_judge else "changes"

    def judge(self, settings: Settings) -> Judge:
        route = self.route(settings)
        if route.needs_refit:
            settings = settings.model_copy(update={"judgment_engine": "llm"})
        if judge := self._own_judge(settings):
            return judge
        if route.kind != "llm":
            return self._decision_judge(route, settings)
        if settings.judge_model or settings.judge_reasoning_effort:
            settings = settings.model_copy(
                update={"reasoning_effort": settings.judge_reasoning_effort}
            )
        if settings.judge_model:
            model = self._chat_model(settings.judge_model, settings)
        else:
            model = self.model(settings)
        return LlmJudge(model, settings.judge_timeout)

    def exact_judge(self, settings: Settings) -> Judge:
        """Like `judge`, but an error if the kind that was asked for is not available."""
        route = self.route(settings)
        if route.engine != settings.judgment_engine:
            obstacle = route.obstacle or f"There is no {settings.judgment_engine} judge"
            raise UsageError(f"{obstacle}, and no other judge is put in its place.")
        return self.judge(settings)

    def cascade(self, settings: Settings) -> Cascade | None:
        if settings.judgment_engine != "cascade":
            return None
        route = self.route(settings)
        if route.kind == "llm":
            return None
        from engine.judging.thresholds import frozen_threshold

        stands = frozen_threshold(self.home, route.name).stands
        return Cascade(stands, self.judge(settings.changed(judgment_engine="llm")))

    async def tools(
        self, settings: Settings, workspace: Path | None = None
    ) -> tuple[dict[str, Tool], list[str]]:
        """The tools by name, and a sentence for each MCP server that cannot be used."""
        from engine.tools.recall import read_observation

        tools = self._own_tools
        if tools is None:
            from engine.tools.builtin import BUILTIN_TOOLS
            from engine.tools.decide.tool import decide_tool

            tools = [*BUILTIN_TOOLS, decide_tool(self.judge, self.home), *self._more_tools()]
        problems = []
        if settings.mcp:
            servers = self.mcp(settings)
            tools, problems = [*tools, *await servers.tools(workspace)], servers.problems
        return {tool.spec.name: tool for tool in [*tools, read_observation]}, problems

    def mcp(self, settings: Settings) -> "McpServers":
        return self._resources.open(
            _open_mcp_servers, tuple(settings.mcp.items()), self._redact, self.home
        )

    def redactor(self, settings: Settings) -> Redactor:
        """The one redactor, which from now on also knows the keys that these settings use."""
        self._redact.learn(self.secrets(settings))
        return self._redact

    def secrets(self, settings: Settings) -> list[str | None]:
        """Secret values that are not in the environment, where the redactor finds the rest."""
        return [*settings.secrets, *self.keys.entered().values()]

    async def aclose(self) -> None:
        await self._resources.aclose()

    def _own_judge(self, settings: Settings) -> Judge | None:
        chosen = self._own_judges.get("llm" if settings.judgment_engine == "llm" else "jev")
        return chosen or next(iter(self._own_judges.values()), None)

    def _chat_model(self, name: str | None, settings: Settings) -> Model:
        from engine.adapters.connections import open_model

        if name is None:
            raise NoModel
        return open_model(name, settings, self.keys, self.home, self._resources)

    def _decision_judge(self, route: Route, settings: Settings) -> DecisionJudge:
        from engine.adapters.connections import open_decision_transport

        provider = route.provider
        assert provider and provider.decisions
        api = provider.decisions
        model = api.pinned_name(settings.jev_version) or route.name
        return DecisionJudge(
            open_decision_transport(provider, settings, self.keys, self.home, self._resources),
            route.name,
            route.kind,
            model,
            jev_version=settings.jev_version if provider.serves_jev else None,
            context_window=api.context_window or settings.jev_context_window,
            tolerance=settings.jev_tolerance if api.is_users_choice else TOLERANCE,
            timeout=settings.judge_timeout,
            protocol=api.protocol,
            pricing=decision_pricing(provider, model, settings),
        )


def _open_mcp_servers(
    servers: tuple[tuple[str, McpServer], ...], redact: Redactor, home: Home
) -> "McpServers":
    from engine.tools.mcp import McpServers

    return McpServers(dict(servers), redact, home)
