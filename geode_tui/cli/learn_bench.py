"""`geode-tui learn run`, `score` and `generate`. None of them opens the user's ledger."""

import asyncio
import re
from argparse import Namespace
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from engine.base.errors import UsageError
from engine.base.home import Home
from engine.base.text import count
from engine.config.settings import Settings
from engine.lab.serve_learn import dataset, drift
from engine.lab.serve_learn.budget import Budgeted
from engine.lab.serve_learn.protocol import BenchmarkRun
from engine.learning.loading import load_method
from engine.learning.scores import summarize
from engine.records.model import Model
from engine.runtime.services import Services
from geode_tui.cli.console import remark, say_json, say_rows, width
from geode_tui.cli.grammar import setting_flags
from geode_tui.cli.lab_progress import progress_bar, until_stopped
from geode_tui.views.learn_scores import score_rows

_GO_ON = "The results so far are kept, and --resume goes on from them."


def run(arguments: Namespace) -> int:
    _show_scores(asyncio.run(_run_all(arguments)), arguments)
    return 0


def score(arguments: Namespace) -> int:
    _show_scores([Path(name) for name in arguments.file], arguments)
    return 0


def generate(arguments: Namespace) -> int:
    sizes = {name: n for name in ("serving", "tests") if (n := getattr(arguments, name))}
    scenario, folder = drift.generate(arguments.seed, **sizes), Path(arguments.dir).expanduser()
    drift.write_scenario(scenario, folder)
    if arguments.json:
        say_json({"dataset": str(folder), "scenario": scenario.name})
    else:
        remark(f"Wrote {scenario.name}. `geode-tui learn run --dataset {folder}` runs it.")
    return 0


async def _run_all(arguments: Namespace) -> list[Path]:
    folder, home = Path(arguments.dataset).expanduser(), Home.default()
    names = _names(arguments.scenario) if arguments.scenario else _runnable(folder)
    scenarios = [dataset.read_scenario(folder, name) for name in names]
    settings = Settings.load(home, **setting_flags(arguments))
    async with aclosing(Services(home)) as services:
        model = Budgeted(services.model(settings), settings)
        runners = _plan(scenarios, model, arguments)
        episodes = count(sum(len(runner.planned) for runner in runners), "episode")
        remark(f"{episodes} in all, with a cap of ${settings.max_cost:g} (max_cost).")
        try:
            await until_stopped(_run_each(runners), _GO_ON)
        finally:
            if spent := model.budget.spent:
                remark(f"Spent ${spent:.4g}.")
    return [runner.out for runner in runners]


def _runnable(folder: Path) -> list[str]:
    names = dataset.scenario_names(folder)
    refusals = {name: refusal for name in names if (refusal := dataset.why_unsupported(name))}
    if len(refusals) == len(names):
        raise UsageError(refusals[names[0]])
    if refusals:
        remark(f"Left out, as they need the benchmark's own code: {', '.join(refusals)}.")
    return [name for name in names if name not in refusals]


def _plan(
    scenarios: Sequence[dataset.Scenario], model: Model, arguments: Namespace
) -> list[BenchmarkRun]:
    try:
        windows = arguments.windows and [int(n) for n in _names(arguments.windows)]
    except ValueError:
        raise UsageError("Write --windows as numbers with commas, such as 0,1.") from None
    folder = Path(arguments.out_dir, _file_name(model.name.partition(":")[2].rpartition("/")[2]))
    runners = []
    for scenario in scenarios:
        for name in _names(arguments.method):
            method = load_method(name, Path.cwd())
            usual = folder / _file_name(f"{scenario.name}_{method.name}.jsonl")
            out = Path(arguments.out or usual).expanduser().resolve()
            options = (arguments.workers, arguments.resume, windows or None)
            runners.append(BenchmarkRun(scenario, method, model, out, *options))
            runners[-1].check()
    if len({runner.out for runner in runners}) < len(runners):
        raise UsageError("Two runs would share a file. Drop --out, and name each method apart.")
    return runners


async def _run_each(runners: Sequence[BenchmarkRun]) -> None:
    for runner in runners:
        with progress_bar(f"{runner.scenario.name} {runner.method.name}") as advance:
            runner.on_progress = advance
            runner.on_retry = lambda cause, pause: remark(f"{cause} Trying again in {pause:g} s.")
            await runner.run()
        remark(f"Wrote {runner.out}")


def _show_scores(paths: Sequence[Path], arguments: Namespace) -> None:
    summary = summarize(paths)
    if arguments.json:
        say_json(summary)
    else:
        say_rows(score_rows(summary, width()))


def _names(listed: str) -> list[str]:
    if not (names := list(dict.fromkeys(filter(None, map(str.strip, listed.split(",")))))):
        raise UsageError(f"The list '{listed}' is empty. Write names with commas between them.")
    return names


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name).lstrip(".") or "model"
