"""The commands of `geode-tui lab` that call judges."""

import signal
import sys
from argparse import Namespace
from pathlib import Path

from engine.base.errors import Refused
from engine.core import Engine
from engine.lab.answers import LAB_TOLERANCE
from engine.lab.comparison import Comparison
from engine.lab.judges import THIS_MACHINE, open_lab_judges
from engine.lab.panel_run import HOW_TO_RESUME, PanelRun
from engine.lab.panels import cautions, read_panel, usual_output
from engine.lab.report import report_file
from engine.lab.report_options import ReportOptions
from engine.lab.starter import save_starter
from geode_tui.cli.console import command, remark, say_json, say_rows, width
from geode_tui.cli.lab_progress import progress_bar, until_stopped
from geode_tui.views.lab import block_rows, comparison_blocks, estimate_lines, report_rows

_HOW_TO_LABEL = "Label them in the workbench's lab, or with `geode-tui review mark ID right|wrong`."


@command
async def panel(engine: Engine, arguments: Namespace) -> None:
    margin = ReportOptions(margin=arguments.margin).margin
    path = Path(arguments.file) if arguments.file else save_starter(engine.home)
    probes = read_panel(path, engine.redact, as_flags=arguments.flags)
    tolerance = LAB_TOLERANCE if arguments.tolerance is None else arguments.tolerance
    entrants = open_lab_judges(
        engine, engine.settings, arguments.judge or ["llm", "jev"], tolerance
    )
    output = Path(arguments.output or usual_output(engine.home, path, probes))
    sitting = PanelRun(probes, entrants, output, engine.home, engine.redact, margin)
    for caution in cautions(probes):
        remark(caution)
    if not await _sit(sitting, "the panel's states", arguments):
        return
    figures = report_file(output)
    if arguments.json:
        say_json(figures | {"answers": str(output)})
    else:
        say_rows(report_rows(figures, width()))
    remark(f"\nRecorded answers: {output}")


@command
async def compare(engine: Engine, arguments: Namespace) -> None:
    [entrant] = open_lab_judges(engine, engine.settings, [arguments.judge])
    comparison = Comparison(engine, entrant, arguments.limit)
    if not await _sit(comparison.replay(), Comparison.SENDS, arguments):
        return
    figures = comparison.figures()
    if arguments.json:
        say_json(figures)
    else:
        say_rows(block_rows(comparison_blocks(figures, _HOW_TO_LABEL), width()))


async def _sit(sitting: PanelRun, what: str, arguments: Namespace) -> bool:
    """Estimate, confirm and run. False if only the estimate was wanted."""
    estimates = sitting.estimates()
    if lines := estimate_lines(estimates):
        remark("\n  ".join([f"This sends {what}, redacted:", *lines]))
        remark(f"It stops at ${sitting.budget.dollars:g} (max_cost), where prices are known.")
    if arguments.estimate:
        if arguments.json:
            say_json([vars(estimate) for estimate in estimates])
        return False
    if not lines:
        return True
    leaves = any(estimate.calls and estimate.place != THIS_MACHINE for estimate in estimates)
    if leaves and not (arguments.yes or _agrees()):
        raise Refused("Nothing was sent. Pass --yes to go ahead.")
    with progress_bar(total=len(sitting.pending)) as advance:
        work = sitting.run(advance, arguments.concurrency, arguments.rate)
        await until_stopped(work, HOW_TO_RESUME)
    return True


def _agrees() -> bool:
    if not sys.stdin.isatty():
        return False
    sys.stderr.write("Go ahead? [y/N] ")
    sys.stderr.flush()
    # asyncio's own handler would leave Ctrl+C waiting for the end of the line.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
