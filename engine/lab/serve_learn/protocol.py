"""Serving and testing, window by window."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from engine.base.errors import ModelError, TransientError, UsageError
from engine.base.text import well_formed
from engine.lab.serve_learn.bundle import MeteredModel, bundle_for
from engine.lab.serve_learn.episode import Episode, play
from engine.lab.serve_learn.referee import MAX_STEPS, TOOL_BUDGET, token_counts
from engine.lab.serve_learn.result_file import ResultFile
from engine.lab.serve_learn.scenario import Problem, Scenario
from engine.learning.loading import blamed_on
from engine.learning.method import EpisodeResult, Method
from engine.learning.record import write_record
from engine.learning.results import ResultRow
from engine.records.model import Model
from engine.records.usage import Usage

RETRY_PAUSES = (30.0, 60.0, 90.0)

T = TypeVar("T")


@dataclass
class BenchmarkRun:
    """Runs one method on one scenario. Each run needs a new instance of its method."""

    scenario: Scenario[Any]
    method: Method
    model: Model
    out: Path
    workers: int = 8
    resume: bool = False
    windows: Collection[int] | None = None
    on_progress: Callable[[int, int], object] = lambda done, total: None
    on_retry: Callable[[str, float], object] = lambda cause, pause: None
    reasoning_effort: str | None = None
    """With `max_tokens`, what the header says of the model."""
    max_tokens: int | None = None
    _rows: dict[tuple[str, str], ResultRow] = field(default_factory=dict, init=False)

    @cached_property
    def _file(self) -> ResultFile:
        return ResultFile(self.out)

    @cached_property
    def planned(self) -> set[tuple[str, str]]:
        """The phase and task of each episode, those already on file included."""
        return {_key(problem) for batch in self._batches() for problem in batch}

    def check(self) -> None:
        """Check the options, so that a mistake shows before hours are spent on other runs."""
        last = len(self.scenario.windows) - 1
        if unknown := [n for n in self.windows or () if not 0 <= n <= last]:
            raise UsageError(f"{self.scenario.name} has no window {unknown[0]}. Use 0 to {last}.")
        if self.workers < 1:
            raise UsageError("There must be at least one worker.")
        if not self.resume:
            self._file.check_unused()

    async def run(self) -> Path:
        with self._file.locked():
            self.check()
            await self._open()
            await self.model.prepare()
            with TemporaryDirectory(prefix="geode-tui-learn-") as scratch:
                self._scratch = Path(scratch)
                for batch in self._batches():
                    await self._play_all([p for p in batch if _key(p) not in self._rows])
                    if batch[0].split == "serving":
                        await self._call_method(
                            self.method.update, [self._result(p) for p in batch]
                        )
        return self.out

    async def _open(self) -> None:
        self._meter = MeteredModel(self.model)
        await self._call_method(
            self.method.setup, bundle_for(self.method, self.scenario, self._meter)
        )
        self._names = {
            "scenario": self.scenario.name,
            "method": self.method.name,
            "model": self.model.name,
        }
        ours = {
            "reasoning_effort": self.reasoning_effort,
            "max_tokens": self.max_tokens,
            "max_steps": MAX_STEPS,
            "tool_budget": TOOL_BUDGET,
            "dataset": self.scenario.fingerprint(),
        }
        config = await self._call_method(lambda: dict(self.method.config()))
        config = self._names | config | self._names | ours  # a method cannot replace our fields
        rows = self._file.earlier_rows(config)
        self._rows = {(row["phase"], row["task_id"]): row for row in rows}
        for batch in self._batches():
            # A method learns from whole blocks, so a block that was left unfinished is replayed.
            if batch[0].split == "serving" and any(_key(p) not in self._rows for p in batch):
                for problem in batch:
                    self._rows.pop(_key(problem), None)
        for row in self._rows.values():
            self._meter.remember(row.get("method_replies", ()))
        self._file.start(config, self._rows.values())
        self._report()

    def _batches(self) -> Iterator[list[Problem]]:
        """Each window's serving blocks, then its tests."""
        size = self.method.block_size
        for window in (w.window for w in self.scenario.windows):
            if self.windows is None or window in self.windows:
                serving = self.scenario.select("serving", window) if self.method.learns else []
                yield from (serving[n : n + size] for n in range(0, len(serving), size))
                if tests := self.scenario.select("test", window):
                    yield tests

    async def _play_all(self, problems: Sequence[Problem]) -> None:
        waiting = iter(problems)

        async def work() -> None:
            for problem in waiting:
                row = await self._play(problem)
                self._file.append(row)
                self._rows[_key(problem)] = row
                self._report()

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(self.workers, len(problems))):
                    group.create_task(work())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _play(self, problem: Problem) -> ResultRow:
        asked = (problem.public(), problem.split, problem.window)
        context = await self._call_method(lambda: well_formed(self.method.context(*asked) or ""))
        episode = await self._with_retries(problem, context)
        extra = await self._call_method(lambda: dict(self.method.row_extra(*asked)))
        row = self._names | _row(problem, episode, self._meter.take_usage())
        if replies := self._meter.take_replies():
            row["method_replies"] = replies
        return row | extra | row  # a method may add fields, and never change its score

    async def _with_retries(self, problem: Problem, context: str) -> Episode:
        """Retry after a model's fault, which is never scored.

        A lasting fault before any episode has ended suggests a wrong key or model, and is raised.
        """
        attempt = partial(play, self.scenario, problem, self.model, context, self._scratch)
        for pause in RETRY_PAUSES:
            try:
                return await attempt()
            except ModelError as error:
                if not self._rows and not isinstance(error.__cause__, TransientError):
                    raise
                self.on_retry(str(error), pause)
                await asyncio.sleep(pause)
        return await attempt()

    async def _call_method(self, function: Callable[..., T], *arguments: Any) -> T:
        with blamed_on(self.method.name):
            return await asyncio.to_thread(function, *arguments)

    def _result(self, problem: Problem) -> EpisodeResult:
        row = self._rows[_key(problem)]
        return EpisodeResult(
            problem.task_id, problem.instruction, problem.timestamp, row["reward"], row["record"]
        )

    def _report(self) -> None:
        self.on_progress(len(self.planned & self._rows.keys()), len(self.planned))


def _key(problem: Problem) -> tuple[str, str]:
    return problem.split, problem.task_id


def _row(problem: Problem, episode: Episode, by_method: Usage) -> ResultRow:
    row = {
        "phase": problem.split,
        "window": problem.window,
        "timestamp": problem.timestamp,
        "task_id": problem.task_id,
        "tier": problem.tier,
        "family": problem.evaluator.family,
        "slice": problem.evaluator.slice,
        "category": problem.category,
        "reward": episode.reward,
        "answer_detail": episode.grade.detail,
        "instruction": problem.instruction,
        "tokens": token_counts(episode.usage),
        "judge_tokens": token_counts(Usage()) | episode.grade.judge_tokens,
        "method_tokens": token_counts(by_method),
        "trace": [step.as_json() for step in episode.steps],
    }
    if problem.split == "serving":
        row["record"] = write_record(problem.instruction, episode.steps, episode.reward)
    return row
