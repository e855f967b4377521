"""The commands of `geode-tui lab` that call no model."""

from pathlib import Path
from typing import Any

import click

from engine.base.errors import Refused, UsageError
from engine.base.home import Home
from engine.base.text import shorten
from engine.core import Engine
from engine.judging.thresholds import freeze, frozen_thresholds
from engine.lab import fitting, history
from engine.lab import report as reporting
from engine.lab.answers import read_answers
from engine.lab.escalations import escalations
from engine.lab.metrics import Figures
from engine.lab.report_options import ReportOptions
from geode_tui.cli.console import remark, say, say_json, say_rows, width, with_engine
from geode_tui.cli.options import PATH, combined, json_option
from geode_tui.cli.parsing import command
from geode_tui.views.lab import block_rows, cascade_lines, fit_blocks, report_rows
from geode_tui.views.lab_html import is_report_page, save_html
from geode_tui.views.rows import row

# Their names are the fields of `ReportOptions`.
report_options = combined(
    click.option("--reference", metavar="JUDGE", help="Default: the LLM judge."),
    click.option("--margin", type=float, help="Default: as recorded, or 0.05."),
    click.option("--bins", default=ReportOptions.bins, show_default=True, help="For ECE."),
    click.option(
        "--closed",
        type=click.Choice(["left", "right"]),
        default=ReportOptions.closed,
        show_default=True,
        help="The side on which a bin includes its edge.",
    ),
    click.option("--draws", default=ReportOptions.draws, show_default=True, help="For intervals."),
    click.option("--seed", type=int, help="Default: derived from the clusters."),
)
_html_option = click.option(
    "--html", type=PATH, metavar="FILE", help="Also write a page with the plots."
)


@command
@click.argument("file", type=PATH)
@report_options
@_html_option
@json_option
def report(file: Path, html: Path | None, as_json: bool, **options: Any) -> None:
    _show(reporting.report_file(file, ReportOptions(**options)), file.name, html, as_json)


@command
@report_options
@_html_option
@json_option
@with_engine
async def reviews(engine: Engine, /, html: Path | None, as_json: bool, **options: Any) -> None:
    past = history.reviewed_answers(engine.ledger, engine.home)
    figures = reporting.report(history.labelled_answers(past), ReportOptions(**options))
    if not figures["judges"]:
        remark("Too little data: no judged answer is reviewed yet. `lab spot-check` draws some.")
        if as_json:
            say_json(figures)
        return
    _show(figures, "Your reviews", html, as_json)
    remark(f"\nAs recorded answers: {history.save_reviews(past, engine.home)}")


@command
@click.option("--limit", type=click.IntRange(1, 1000), default=5, show_default=True, metavar="N")
@json_option
@with_engine
async def spot_check(engine: Engine, limit: int, as_json: bool) -> None:
    known = history.next_in_the_draw(engine.ledger, engine.home, limit)
    if drawn := history.to_spot_check(known)[:limit]:
        history.note_spot_checks(engine.home, known, drawn)
    runs = [engine.ledger.run(past.run_id) for past in drawn]
    if as_json:
        say_json([run.as_json() for run in runs])
    elif runs:
        say_rows(
            row((run.id, "accent"), "  ", shorten(run.request, 200), clip=True) for run in runs
        )
        remark("\nNext: geode-tui review show ID, then geode-tui review mark ID right|wrong")
    else:
        remark("No delivered answer is left to check.")


@command
@click.argument("file", type=PATH)
@click.option(
    "--judge", metavar="JUDGE", help="The decision model, if the file has over two judges."
)
@click.option("--reference", metavar="JUDGE", help="The LLM judge behind it.")
@click.option("--replace", is_flag=True, help="Give up the threshold that is frozen.")
@json_option
def fit(file: Path, judge: str | None, reference: str | None, replace: bool, as_json: bool) -> None:
    home, options = Home.default(), ReportOptions(reference=reference)
    fitted = fitting.fit(read_answers(file), judge, options)
    obstacle, new = fitted.obstacle, fitted.threshold
    old = frozen_thresholds(home).get(new.judge) if new else None
    if new and new != old:
        if old and old.question_hash == new.question_hash and not replace:
            obstacle = f"{old.judge} has one, {old.threshold:g}. Pass --replace to give it up."
        else:
            freeze(home, new)
    if as_json:
        say_json(fitted.figures | {"frozen": not obstacle})
    else:
        say_rows(block_rows(fit_blocks(fitted.figures), width()))
    if obstacle:
        raise Refused(f"No threshold was frozen. {obstacle}")
    remark('\nThe threshold is frozen. Set judgment_engine = "cascade" to use it.')


@command
@json_option
@with_engine
async def cascade(engine: Engine, as_json: bool) -> None:
    thresholds = escalations(engine.ledger, engine.home)
    if as_json:
        say_json(thresholds)
        return
    for text, _ in cascade_lines(thresholds):
        say(text)
    if not thresholds:
        remark("No threshold is frozen. `geode-tui lab fit` fits one.")


def _show(figures: Figures, title: str, html: Path | None, as_json: bool) -> None:
    if html:
        if html.exists() and not is_report_page(html):
            raise UsageError(f"{html} exists, and is not a page that the lab wrote. Name another.")
        save_html(figures, title, html)
    if as_json:
        say_json(figures)
    else:
        say_rows(report_rows(figures, width()))
