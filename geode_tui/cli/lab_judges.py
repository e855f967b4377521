"""The commands of `geode-tui lab` that call judges."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from engine.core import Engine
from engine.judging.pacing import HOW_TO_RESUME
from engine.lab.answers import LAB_TOLERANCE
from engine.lab.comparison import Comparison
from engine.lab.judges import open_lab_judges
from engine.lab.panel_run import PanelRun
from engine.lab.panels import panel_warnings, read_panel, usual_output
from engine.lab.report import report_file
from engine.lab.report_options import ReportOptions
from geode_tui.cli.console import remark, say_json, say_rows, width, with_engine
from geode_tui.cli.options import PATH, NumberRange, combined, json_option, setting_options
from geode_tui.cli.parsing import command
from geode_tui.cli.progress import confirm_sending, progress_bar, until_stopped
from geode_tui.views.estimates import estimate_lines
from geode_tui.views.lab import block_rows, comparison_blocks, report_rows

_HOW_TO_LABEL = "Label them in the workbench's lab, or with `geode-tui review mark ID right|wrong`."
_JUDGES = "llm, jev, openai, typesafe, openrouter, local or PROVIDER:NAME"


@dataclass(frozen=True)
class _CallFlags:
    """The flags that say whether judges are called, and how fast."""

    yes: bool
    estimate: bool
    concurrency: int | None
    rate: float


_call_options = combined(
    click.option("--yes", is_flag=True, help="Do not ask after the estimate."),
    click.option("--estimate", is_flag=True, help="Stop after the estimate."),
    click.option(
        "--concurrency",
        type=click.IntRange(1, 64),
        metavar="N",
        help="Items at once. Default: 4, or 1 if embedded.",
    ),
    click.option(
        "--rate", type=NumberRange(0.001, 10**6), default=5.0, help="Calls a second. Default: 5."
    ),
    setting_options("model", "judge_model", "base_url", "jev_provider", "max_cost"),
)


@command
@click.argument("file", required=False, type=PATH)
@click.option(
    "--judge",
    "judge_names",
    multiple=True,
    metavar="JUDGE",
    help=f"{_JUDGES}; once for each. Default: llm and jev.",
)
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Default: in the lab's folder.")
@click.option("--flags", "as_flags", is_flag=True, help="Ask verdict items as two conditions.")
@click.option("--margin", type=float, help="Accuracy that may be lost; usually 0.05.")
@click.option(
    "--tolerance",
    type=NumberRange(0, 0.05),
    default=LAB_TOLERANCE,
    show_default=True,
    help="For a table's sum.",
)
@json_option
@_call_options
@with_engine
async def panel(
    engine: Engine,
    /,
    file: Path | None,
    judge_names: tuple[str, ...],
    output: Path | None,
    as_flags: bool,
    margin: float | None,
    tolerance: float,
    as_json: bool,
    **call_flags: Any,
) -> None:
    """With no FILE, uses the starter panel."""
    margin = ReportOptions(margin=margin).margin
    probes = read_panel(file, engine.redact, as_flags=as_flags)
    judges = open_lab_judges(engine, engine.settings, judge_names or ["llm", "jev"], tolerance)
    output = output or usual_output(engine.home, file, probes)
    panel_run = PanelRun(probes, judges, output, engine.redact, margin)
    for warning in panel_warnings(probes):
        remark(warning)
    if not await _confirm_and_run(
        panel_run, "the panel's states", _CallFlags(**call_flags), as_json
    ):
        return
    figures = report_file(output)
    if as_json:
        say_json(figures | {"answers": str(output)})
    else:
        say_rows(report_rows(figures, width()))
    remark(f"\nRecorded answers: {output}")


@command
@click.argument("judge")
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    default=200,
    show_default=True,
    metavar="N",
    help="The latest runs.",
)
@json_option
@_call_options
@with_engine
async def compare(
    engine: Engine, /, judge: str, limit: int, as_json: bool, **call_flags: Any
) -> None:
    [lab_judge] = open_lab_judges(engine, engine.settings, [judge])
    comparison = Comparison(engine, lab_judge, limit)
    if not await _confirm_and_run(
        comparison.replay(), Comparison.SENDS, _CallFlags(**call_flags), as_json
    ):
        return
    figures = comparison.figures()
    if as_json:
        say_json(figures)
    else:
        say_rows(block_rows(comparison_blocks(figures, _HOW_TO_LABEL), width()))


async def _confirm_and_run(
    panel_run: PanelRun, what: str, flags: _CallFlags, as_json: bool
) -> bool:
    """Estimate, confirm and run. False if only the estimate was wanted."""
    estimates = panel_run.estimates()
    if lines := estimate_lines(estimates):
        remark("\n  ".join([f"This sends {what}, redacted:", *lines]))
        remark(f"It stops at ${panel_run.budget.dollars:g} (max_cost).")
    if flags.estimate:
        if as_json:
            say_json([vars(estimate) for estimate in estimates])
        return False
    if not lines:
        return True
    confirm_sending(estimates, yes=flags.yes)
    with progress_bar(total=len(panel_run.pending)) as advance:
        work = panel_run.run(advance, flags.concurrency, flags.rate)
        await until_stopped(work, HOW_TO_RESUME)
    return True
