"""`geode-tui learn run`, `score` and `generate`. None of them opens the user's ledger."""

import asyncio
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from engine.errors import GeodeError, UsageError
from engine.home import Home
from engine.learning.bench import dataset, drift
from engine.learning.bench.protocol import Runner
from engine.learning.bench.scores import summarize
from engine.learning.loading import load_method
from engine.model import Model
from engine.services import Services
from engine.settings import Settings
from geode_tui.cli.console import remark, say_json, say_rows, width
from geode_tui.cli.grammar import setting_flags
from geode_tui.views.learn_scores import score_rows
from geode_tui.views.rows import literal

MOST_TASKS_IN_A_WINDOW = 5000

_GO_ON = "The results so far are kept, and --resume goes on from them."


def run(arguments: Namespace) -> int:
    _show_scores(asyncio.run(_run_all(arguments)), arguments)
    return 0


def score(arguments: Namespace) -> int:
    _show_scores([Path(name) for name in arguments.file], arguments)
    return 0


def generate(arguments: Namespace) -> int:
    sizes = {
        name: n for name in ("serving", "tests") if (n := getattr(arguments, name)) is not None
    }
    if not all(1 <= size <= MOST_TASKS_IN_A_WINDOW for size in sizes.values()):
        raise UsageError(f"--serving and --tests take 1 to {MOST_TASKS_IN_A_WINDOW:,}.")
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
        runners = _plan(scenarios, services.model(settings), arguments)
        for runner in runners:
            await _run_one(runner)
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
) -> list[Runner]:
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
            runners.append(Runner(scenario, method, model, out, *options))
            runners[-1].check()
    if len({runner.out for runner in runners}) < len(runners):
        raise UsageError("Two runs would share a file. Drop --out, and name each method apart.")
    return runners


async def _run_one(runner: Runner) -> None:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeRemainingColumn,
    )

    title = literal(f"{runner.scenario.name} {runner.method.name}")
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    remaining = TimeRemainingColumn(elapsed_when_finished=True)
    hidden = not sys.stderr.isatty()
    with Progress(*columns, remaining, console=Console(stderr=True), disable=hidden) as progress:
        bar = progress.add_task(title, total=None)
        runner.on_progress = lambda done, total: progress.update(bar, completed=done, total=total)
        runner.on_retry = lambda cause, pause: remark(f"{cause} Trying again in {pause:g} s.")
        try:
            await runner.run()
        except (GeodeError, asyncio.CancelledError):
            if progress.tasks[0].completed:
                remark(_GO_ON)
            raise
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
