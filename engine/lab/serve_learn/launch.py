"""Starts the benchmark from Python."""

import asyncio
import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from pathlib import Path
from typing import Any

from engine.base.files import typed_path
from engine.config.settings import Settings
from engine.lab.serve_learn.budget import BudgetedModel
from engine.lab.serve_learn.dataset import read_scenario, why_unsupported
from engine.lab.serve_learn.installed import installed_scenario, is_installed
from engine.lab.serve_learn.model_config import ConfiguredModel, ModelConfig
from engine.lab.serve_learn.protocol import BenchmarkRun
from engine.lab.serve_learn.scenario import Scenario
from engine.learning.method import Method


def open_scenario(name: str, folder: Path | None, judge: ModelConfig | None) -> Scenario[Any]:
    """From the dataset folder if its files are enough, and otherwise from the installed package."""
    if folder is None or (why_unsupported(name) and is_installed()):
        return installed_scenario(name, judge)
    return read_scenario(folder, name)


def run(
    scenario: str,
    method: Method,
    model_cfg: ModelConfig,
    out: str | os.PathLike[str],
    *,
    workers: int = 8,
    resume: bool = False,
    windows: Collection[int] | None = None,
    log: Callable[[str], object] = lambda line: None,
    dataset: str | os.PathLike[str] | None = None,
    judge: ModelConfig | None = None,
    max_cost: float | None = None,
) -> str:
    """Serve and test a method on a scenario, write the results to `out`, and return that path.

    Args:
        scenario: Its name, in the installed `servelearnbench` or in `dataset`.
        method: A new instance.
        log: Is given a line for each episode and each retry.
        dataset: A folder in the benchmark's format, such as one from `learn generate`.
        judge: The model that scores Pitch.
        max_cost: Dollars. The default is the setting of that name.
    """
    settings = Settings.load() if max_cost is None else Settings.load(max_cost=max_cost)
    opened = open_scenario(scenario, typed_path(os.fspath(dataset)) if dataset else None, judge)

    async def play() -> None:
        async with aclosing(ConfiguredModel(model_cfg, settings)) as model:
            await BenchmarkRun(
                opened,
                method,
                BudgetedModel(model, settings),
                typed_path(os.fspath(out)),
                workers,
                resume,
                windows,
                on_progress=lambda done, total: log(f"{done} of {total} episodes"),
                on_retry=lambda cause, pause: log(f"{cause} Trying again in {pause:g} s."),
                reasoning_effort=model_cfg.reasoning_effort,
                max_tokens=model_cfg.max_tokens,
            ).run()

    if _has_running_loop():  # as in a notebook
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, play()).result()
    else:
        asyncio.run(play())
    return os.fspath(out)


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
