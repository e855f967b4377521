"""Takes a scenario from the package `servelearnbench`, whose own tools and graders then run.

Written from the source of its version 0.1.0. It has met only a stand-in, not the real package.
"""

from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any

from engine.base.errors import ModelError, TransientError, UsageError
from engine.lab.serve_learn.model_config import ModelConfig
from engine.lab.serve_learn.scenario import (
    Environment,
    Evaluator,
    Grade,
    Json,
    Problem,
    Scenario,
    Window,
)
from engine.learning.method import Phase, stamp, strip_timestamp
from engine.tools.tool import ToolResult


def is_installed() -> bool:
    return find_spec("servelearnbench") is not None


class InstalledProblem(Problem):
    """One of the package's tasks, with the category that the package gives it."""

    given_category: str

    @property
    def category(self) -> str:
        return self.given_category


@dataclass(frozen=True)
class InstalledScenario(Scenario[InstalledProblem]):
    """One of the package's nine scenarios. `tasks` has its own task for each split and id."""

    bundle: Json
    tasks: dict[tuple[str, str], Any]

    @property
    def domain(self) -> str:
        return str(self.bundle["meta"]["domain"])

    @property
    def docs_toc(self) -> Any:
        return self.bundle["docs_toc"]

    def start(self, problem: InstalledProblem) -> Environment:
        return _InstalledEnvironment(self, self.tasks[problem.split, problem.task_id])


class _InstalledEnvironment(Environment):
    def __init__(self, scenario: InstalledScenario, task: Any) -> None:
        from servelearnbench.agent import new_env

        self._domain = scenario.domain
        self._env = new_env(scenario.bundle)
        self._env.reset(task)

    def call(self, name: str, arguments: Json) -> ToolResult:
        from servelearnbench.engine.types import Action

        observation = self._env.step(Action(name=name, kwargs=arguments)).observation
        return ToolResult(observation, failed=observation.startswith("Error"))

    def finish(self, arguments: Json) -> str | None:
        from servelearnbench.agent import finish_args_error, finish_tool_spec

        refusal: str | None = finish_args_error(arguments, finish_tool_spec(self._domain))
        if refusal is None:
            self.call("finish", arguments)
        return refusal

    def grade(self) -> Grade:
        from servelearnbench import llm

        llm.usage_reset()  # the package counts its judge's tokens for each thread
        try:
            result = self._env.compute_reward()
        except Exception as error:  # noqa: BLE001 - another package's code, and never scored
            cause = f"The benchmark's grader failed with {type(error).__name__}: {error}"
            is_garbled_reply = isinstance(error, ValueError)
            raise ModelError(cause) from (TransientError(cause) if is_garbled_reply else error)
        return Grade(float(result.reward), result.answer_detail, llm.judge_usage())


def installed_scenario(name: str, judge: ModelConfig | None = None) -> InstalledScenario:
    """`judge` is the model that scores Pitch."""
    if not is_installed():
        raise UsageError(f"To run {name}, install servelearnbench or name a dataset folder.")
    try:
        from servelearnbench import agent, scenarios
    except ImportError as error:
        raise UsageError(f"servelearnbench does not load ({error}). Install it again.") from None
    if name not in scenarios.SCENARIOS:
        known = ", ".join(scenarios.SCENARIOS)
        raise UsageError(f"servelearnbench has no scenario {name}. It has {known}.")
    bundle = scenarios.get_bundle(name, fresh=True)
    meta, rules = bundle["meta"], bundle["rules"]
    if meta["domain"] == "pitch":
        _set_judge(name, judge)
    windows = [
        Window(window=number, first_position=start, oracle_bulletin=rules.oracle_note(start))
        for number, start in enumerate(rules.WINDOW_STARTS)
    ]
    problems, tasks = [], {}
    for split, window, timestamp, task in _stream(bundle):
        problems.append(_problem(meta, split, window, timestamp, task))
        tasks[str(split), task.task_id] = task
    return InstalledScenario(
        name,
        meta["system_prompt"],
        bundle["load_data"](),
        agent.tool_specs([tool.get_info() for tool in bundle["tools"]], meta["domain"]),
        {doc: bundle[f"{doc}_md"] for doc in ("policy", "workflow")},
        windows,
        problems,
        bundle,
        tasks,
    )


def _stream(bundle: Json) -> list[tuple[Phase, int, int, Any]]:
    """Each task, after its split, window and timestamp."""
    serving = list(bundle["serving"])
    stream: list[tuple[Phase, int, int, Any]] = [
        ("serving", task.z["window"], position, task) for position, task in enumerate(serving, 1)
    ]
    for window in range(len(bundle["rules"].WINDOW_STARTS)):
        served = sum(task.z["window"] <= window for task in serving)
        stream += [("test", window, served, task) for task in bundle["test_set"](window)]
    return stream


def _problem(meta: Json, split: Phase, window: int, timestamp: int, task: Any) -> InstalledProblem:
    from servelearnbench.scoring import category

    secrets = task.z or {}
    return InstalledProblem(
        task_id=task.task_id,
        tier=meta["tier"],
        split=split,
        window=window,
        timestamp=timestamp,
        instruction=stamp(strip_timestamp(task.instruction), timestamp),
        evaluator=Evaluator(slice=secrets.get("slice"), family=secrets.get("family")),
        given_category=category(meta["domain"], secrets.get("slice")),
    )


def _set_judge(name: str, judge: ModelConfig | None) -> None:
    from servelearnbench import llm

    if judge:
        # With no key of its own, the package would send OPENAI_API_KEY to any server.
        llm.set_judge(llm.ModelConfig(**asdict(judge) | {"api_key": judge.key or "EMPTY"}))
    try:
        llm.judge()
    except RuntimeError:
        raise UsageError(
            f"{name} is scored by a model. Name it with --judge-model, or `judge=` in Python."
        ) from None
