"""`geode-tui learn run`, `score` and `generate`. None of them opens the user's ledger."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from engine.base.errors import UsageError
from engine.base.home import Home
from engine.base.text import count
from engine.config.settings import Settings
from engine.lab.serve_learn import dataset, drift
from engine.lab.serve_learn.budget import BudgetedModel
from engine.lab.serve_learn.installed import is_installed
from engine.lab.serve_learn.launch import open_scenario
from engine.lab.serve_learn.model_config import BENCHMARKS_SERVER, ModelConfig
from engine.lab.serve_learn.protocol import BenchmarkRun
from engine.lab.serve_learn.scenario import Scenario
from engine.learning.loading import load_method
from engine.learning.scores import summarize
from engine.records.model import Model
from engine.runtime.services import Services
from geode_tui.cli.console import remark, say_json, say_rows, width
from geode_tui.cli.options import PATH, given_settings, json_option, setting_options
from geode_tui.cli.parsing import command
from geode_tui.cli.progress import progress_bar, until_stopped
from geode_tui.views.learn_scores import score_rows

_HOW_TO_RESUME = "The results so far are kept, and --resume goes on from them."


@dataclass(frozen=True)
class _RunFlags:
    """The flags of `learn run` that say what to run, and where its results go."""

    folder: Path | None
    scenario: str | None
    method: str
    windows: str | None
    workers: int
    out: Path | None
    out_dir: Path | None
    resume: bool
    judge_model: str | None
    judge_base_url: str

    @property
    def judge(self) -> ModelConfig | None:
        return ModelConfig(self.judge_model, self.judge_base_url) if self.judge_model else None


@command
@click.option(
    "--dataset",
    "folder",
    type=PATH,
    metavar="DIR",
    help="Yours, or a generated one. Default: the installed servelearnbench.",
)
@click.option("--scenario", metavar="NAMES", help="Default: all in the dataset that can run.")
@click.option(
    "--method",
    default="lessons",
    metavar="NAMES",
    help="blind, oracle, rag, lessons (the default), FILE.py:CLASS or an entry point.",
)
@click.option("--windows", metavar="NUMBERS", help="Such as 0,1. Default: all.")
@click.option("--workers", default=8, show_default=True, metavar="N")
@click.option("--out", type=PATH, metavar="FILE", help="For one scenario and method.")
@click.option("--out-dir", type=PATH, metavar="DIR", help="Default: results.")
@click.option("--resume", is_flag=True, help="Go on from the results so far.")
@click.option("--judge-model", metavar="NAME", help="Scores Pitch, with the key in SLB_API_KEY.")
@click.option(
    "--judge-base-url", default=BENCHMARKS_SERVER, metavar="URL", help="Default: Fireworks."
)
@json_option
@setting_options("model", "base_url", "max_cost")
def run(as_json: bool, **flags: Any) -> None:
    _show_scores(asyncio.run(_run_all(_RunFlags(**flags))), as_json)


@command
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE...")
@json_option
def score(files: tuple[Path, ...], as_json: bool) -> None:
    _show_scores(files, as_json)


@command
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--seed", default=0, show_default=True)
@click.option(
    "--serving", type=click.IntRange(1, 5000), metavar="N", help="Tasks a window. Default: 72."
)
@click.option(
    "--tests", type=click.IntRange(1, 5000), metavar="N", help="Tests a window. Default: 30."
)
@click.option("--brief", is_flag=True, help="Leave nothing to look up, for cheaper episodes.")
@json_option
def generate(folder: Path, seed: int, brief: bool, as_json: bool, **sizes: int | None) -> None:
    given = {name: size for name, size in sizes.items() if size}
    scenario = drift.generate(seed, brief=brief, **given)
    drift.write_scenario(scenario, folder)
    if as_json:
        say_json({"dataset": str(folder), "scenario": scenario.name})
    else:
        remark(f"Wrote {scenario.name}. `geode-tui learn run --dataset {folder}` runs it.")


async def _run_all(flags: _RunFlags) -> list[Path]:
    home = Home.default()
    names = _names(flags.scenario) if flags.scenario else _runnable(flags)
    scenarios = [open_scenario(name, flags.folder, flags.judge) for name in names]
    settings = Settings.load(home, **given_settings())
    async with aclosing(Services(home)) as services:
        model = BudgetedModel(services.model(settings), settings)
        runners = _plan(scenarios, model, flags)
        episodes = count(sum(len(runner.planned) for runner in runners), "episode")
        remark(f"{episodes} in all, with a cap of ${settings.max_cost:g} (max_cost).")
        try:
            await until_stopped(_run_each(runners), _HOW_TO_RESUME)
        finally:
            if spent := model.budget.used.known_cost:
                remark(f"Spent ${spent:.4g}.")
    return [runner.out for runner in runners]


def _runnable(flags: _RunFlags) -> list[str]:
    if flags.folder is None:
        raise UsageError(
            "Name a folder with --dataset, or one of servelearnbench's with --scenario."
        )
    names = dataset.scenario_names(flags.folder)
    refusals = {name: refusal for name in names if (refusal := dataset.why_unsupported(name))}
    if len(refusals) == len(names):
        raise UsageError(refusals[names[0]])
    if refusals:
        remedy = " Name them with --scenario." if is_installed() else ""
        remark(f"Left out, as they need the benchmark's own code: {', '.join(refusals)}.{remedy}")
    return [name for name in names if name not in refusals]


def _plan(scenarios: Sequence[Scenario[Any]], model: Model, flags: _RunFlags) -> list[BenchmarkRun]:
    try:
        windows = [int(number) for number in _names(flags.windows)] if flags.windows else None
    except ValueError:
        raise UsageError("Write --windows as numbers with commas, such as 0,1.") from None
    short_model_name = model.name.partition(":")[2].rpartition("/")[2]
    folder = Path(flags.out_dir or "results", _file_name(short_model_name))
    runners = []
    for scenario in scenarios:
        for name in _names(flags.method):
            method = load_method(name, Path.cwd())
            usual = folder / _file_name(f"{scenario.name}_{method.name}.jsonl")
            out = (flags.out or usual).resolve()
            options = (flags.workers, flags.resume, windows)
            runners.append(BenchmarkRun(scenario, method, model, out, *options))
            runners[-1].check()
    if len({runner.out for runner in runners}) < len(runners):
        raise UsageError(
            "Two runs would share a file. Drop --out, and give the methods different names."
        )
    return runners


async def _run_each(runners: Sequence[BenchmarkRun]) -> None:
    for runner in runners:
        with progress_bar(f"{runner.scenario.name} {runner.method.name}") as advance:
            runner.on_progress = advance
            runner.on_retry = lambda cause, pause: remark(f"{cause} Trying again in {pause:g} s.")
            await runner.run()
        remark(f"Wrote {runner.out}")


def _show_scores(paths: Sequence[Path], as_json: bool) -> None:
    summary = summarize(paths)
    if as_json:
        say_json(summary)
    else:
        say_rows(score_rows(summary, width()))


def _names(listed: str) -> list[str]:
    names = [name.strip() for name in listed.split(",") if name.strip()]
    if not names:
        raise UsageError(f"The list '{listed}' is empty. Write names with commas between them.")
    return list(dict.fromkeys(names))


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name).lstrip(".") or "model"
