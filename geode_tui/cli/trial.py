"""`geode-tui lab trial`: graded tasks through the whole loop."""

import asyncio
from argparse import Namespace
from contextlib import aclosing
from pathlib import Path

from engine.base.errors import UsageError
from engine.base.home import Home
from engine.base.text import count
from engine.config.settings import Settings
from engine.lab.trials.faults import NO_FAULT
from engine.lab.trials.records import Records
from engine.lab.trials.report import trial_report
from engine.lab.trials.tasks import SHIPPED, load_tasks
from engine.lab.trials.trial import Trial, known
from engine.runtime.services import Services
from geode_tui.cli.console import remark, say_json, say_rows, width
from geode_tui.cli.grammar import setting_flags
from geode_tui.cli.lab_progress import until_stopped
from geode_tui.cli.trial_view import progress_line, trial_rows

_HOW_TO_RESUME = "The runs so far are kept, and the same command resumes."
_SET_BY_THE_TRIAL = {
    "judgment_engine": "Name the judges with --arm.",
    "review": "A trial delivers whatever passes.",
}


def trial(arguments: Namespace) -> int:
    flags = setting_flags(arguments)
    for name in flags.keys() & _SET_BY_THE_TRIAL.keys():
        raise UsageError(f"A trial takes no --{name.replace('_', '-')}. {_SET_BY_THE_TRIAL[name]}")
    asyncio.run(_conduct(Settings.load(Home.default(), **flags), arguments))
    return 0


def report(arguments: Namespace) -> int:
    _show(Path(arguments.file), arguments)
    return 0


async def _conduct(settings: Settings, arguments: Namespace) -> None:
    tasks = {task.id: task for task in load_tasks(Path(arguments.file or SHIPPED))}
    async with aclosing(Services(Home.default())) as services:
        planned = Trial(
            services,
            settings,
            [tasks[name] for name in known(arguments.task or tasks, tasks, "task")],
            arguments.arm or ["llm", "jev"],
            faults=arguments.fault or [NO_FAULT],
            repeats=arguments.repeats,
            path=arguments.output and Path(arguments.output),
            budget=arguments.budget,
        )
        _announce(planned, left := len(planned.remaining()), arguments)
        if not arguments.estimate:
            await until_stopped(_follow(planned, left), _HOW_TO_RESUME)
            _show(planned.path, arguments)


def _announce(planned: Trial, left: int, arguments: Namespace) -> None:
    plan = planned.plan
    done = f", and {len(plan.cells) - left:,} on record" if left < len(plan.cells) else ""
    remark(f"{count(left, 'run')} to make{done}: {count(len(plan.tasks), 'task')} by {plan.model}.")
    for arm, judges in plan.arms.items():
        remark(f"  {arm}: judged by {judges}")
    if left:
        remark(f"The trial stops once ${planned.budget.dollars:g} is spent (--budget).")
    remark(f"Records: {planned.path}")
    if arguments.estimate and arguments.json:
        say_json({"planned": len(plan.cells), "remaining": left, "records": str(planned.path)})


async def _follow(planned: Trial, left: int) -> None:
    made = 0
    async with aclosing(planned.runs()) as runs:
        async for record in runs:
            made += 1
            remark(progress_line(record, made, left))


def _show(path: Path, arguments: Namespace) -> None:
    figures = trial_report(Records.read(path))
    if arguments.json:
        say_json(figures | {"records": str(path)})
    else:
        say_rows(trial_rows(figures, width()))
