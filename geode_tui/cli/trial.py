"""`geode-tui lab trial`: graded tasks through the whole loop."""

import asyncio
from contextlib import aclosing
from pathlib import Path

import click

from engine.base.errors import UsageError
from engine.base.home import Home
from engine.base.text import count
from engine.config.settings import Settings
from engine.lab.trials.arms import ARMS
from engine.lab.trials.faults import FAULTS, NO_FAULT
from engine.lab.trials.records import TrialFile
from engine.lab.trials.report import trial_report
from engine.lab.trials.tasks import SHIPPED, load_tasks
from engine.lab.trials.trial import Trial, known
from engine.runtime.services import Services
from geode_tui.cli.console import remark, say_json, say_rows, width
from geode_tui.cli.options import PATH, NumberRange, given_settings, json_option, setting_options
from geode_tui.cli.parsing import command
from geode_tui.cli.progress import until_stopped
from geode_tui.views.trial import progress_line, trial_rows

_HOW_TO_RESUME = "The runs so far are kept, and the same command resumes."
_SET_BY_THE_TRIAL = {
    "judgment_engine": "Name the judges with --arm.",
    "review": "A trial delivers whatever passes.",
}


@command
@click.argument("file", required=False, type=PATH, metavar="[TASKS]")
@click.option(
    "--task", "task_ids", multiple=True, metavar="ID", help="A task; once for each. Default: all."
)
@click.option(
    "--arm",
    "arms",
    multiple=True,
    metavar="ARM",
    help=f"{', '.join(ARMS)}; once for each. Default: llm and jev.",
)
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="FAULT",
    help=f"{', '.join(FAULTS)}; once for each. Default: none.",
)
@click.option("--repeats", default=1, show_default=True, metavar="N")
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Default: in the lab's folder.")
@click.option("--estimate", is_flag=True, help="Stop after counting the runs.")
@click.option(
    "--budget",
    type=NumberRange(0.001, 10**6),
    metavar="DOLLARS",
    help="For all the runs together. Default: max_cost.",
)
@json_option
@setting_options()
def trial(
    file: Path | None,
    task_ids: tuple[str, ...],
    arms: tuple[str, ...],
    faults: tuple[str, ...],
    repeats: int,
    output: Path | None,
    estimate: bool,
    budget: float | None,
    as_json: bool,
) -> None:
    """With no TASKS, uses the 12 shipped tasks."""
    flags = given_settings()
    for name, reason in _SET_BY_THE_TRIAL.items():
        if name in flags:
            raise UsageError(f"A trial takes no --{name.replace('_', '-')}. {reason}")
    settings = Settings.load(Home.default(), **flags)
    tasks = {task.id: task for task in load_tasks(file or SHIPPED)}

    async def plan_and_run() -> None:
        async with aclosing(Services(Home.default())) as services:
            planned = Trial(
                services,
                settings,
                [tasks[name] for name in known(task_ids or tasks, tasks, "task")],
                arms or ["llm", "jev"],
                faults=faults or [NO_FAULT],
                repeats=repeats,
                path=output,
                budget=budget,
            )
            left = len(planned.remaining())
            _announce(planned, left)
            if not estimate:
                await until_stopped(_follow(planned, left), _HOW_TO_RESUME)
                _show(planned.path, as_json)
            elif as_json:
                total = len(planned.plan.cells)
                say_json({"planned": total, "remaining": left, "records": str(planned.path)})

    asyncio.run(plan_and_run())


@command
@click.argument("file", type=PATH)
@json_option
def report(file: Path, as_json: bool) -> None:
    _show(file, as_json)


def _announce(planned: Trial, left: int) -> None:
    plan = planned.plan
    done = f", and {len(plan.cells) - left:,} on record" if left < len(plan.cells) else ""
    remark(f"{count(left, 'run')} to make{done}: {count(len(plan.tasks), 'task')} by {plan.model}.")
    for arm, judges in plan.arms.items():
        remark(f"  {arm}: judged by {judges}")
    if left:
        remark(f"The trial stops once ${planned.budget.dollars:g} is spent (--budget).")
    remark(f"Records: {planned.path}")


async def _follow(planned: Trial, left: int) -> None:
    made = 0
    async with aclosing(planned.runs()) as runs:
        async for record in runs:
            made += 1
            remark(progress_line(record, made, left))


def _show(path: Path, as_json: bool) -> None:
    figures = trial_report(TrialFile.read(path))
    if as_json:
        say_json(figures | {"records": str(path)})
    else:
        say_rows(trial_rows(figures, width()))
