"""The commands of `geode-tui lab` that call no model."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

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
from geode_tui.cli.console import command, remark, say, say_json, say_rows, width
from geode_tui.views.lab import block_rows, cascade_lines, fit_blocks, report_rows
from geode_tui.views.lab_html import is_report_page, save_html
from geode_tui.views.rows import row


def report(arguments: Namespace) -> int:
    path = Path(arguments.file)
    _show(reporting.report_file(path, chosen_method(arguments)), path.name, arguments)
    return 0


@command
async def reviews(engine: Engine, arguments: Namespace) -> None:
    past = history.reviewed_answers(engine.ledger, engine.home)
    figures = reporting.report(history.labelled_answers(past), chosen_method(arguments))
    if not figures["judges"]:
        remark("Too little data: no judged answer is reviewed yet. `lab spot-check` draws some.")
        if arguments.json:
            say_json(figures)
        return
    _show(figures, "Your reviews", arguments)
    remark(f"\nAs recorded answers: {history.save_reviews(past, engine.home)}")


@command
async def spot_check(engine: Engine, arguments: Namespace) -> None:
    known = history.next_in_the_draw(engine.ledger, engine.home, arguments.limit)
    if drawn := history.to_spot_check(known)[: arguments.limit]:
        history.note_spot_checks(engine.home, known, drawn)
    runs = [engine.ledger.run(past.run_id) for past in drawn]
    if arguments.json:
        say_json([run.as_json() for run in runs])
    elif runs:
        say_rows(
            row((run.id, "accent"), "  ", shorten(run.request, 200), clip=True) for run in runs
        )
        remark("\nNext: geode-tui review show ID, then geode-tui review mark ID right|wrong")
    else:
        remark("No delivered answer is left to check.")


def fit(arguments: Namespace) -> int:
    home, method = Home.default(), ReportOptions(reference=arguments.reference)
    fitted = fitting.fit(read_answers(Path(arguments.file)), arguments.judge, method)
    obstacle, new = fitted.obstacle, fitted.threshold
    if new and (old := frozen_thresholds(home).get(new.judge)) != new:
        if old and old.question_hash == new.question_hash and not arguments.replace:
            obstacle = f"{old.judge} has one, {old.threshold:g}. Pass --replace to give it up."
        else:
            freeze(home, new)
    if arguments.json:
        say_json(fitted.figures | {"frozen": not obstacle})
    else:
        say_rows(block_rows(fit_blocks(fitted.figures), width()))
    if obstacle:
        raise Refused(f"No threshold was frozen. {obstacle}")
    remark('\nThe threshold is frozen. Set judgment_engine = "cascade" to use it.')
    return 0


@command
async def cascade(engine: Engine, arguments: Namespace) -> None:
    thresholds = escalations(engine.ledger, engine.home)
    if arguments.json:
        say_json(thresholds)
        return
    for text, _ in cascade_lines(thresholds):
        say(text)
    if not thresholds:
        remark("No threshold is frozen. `geode-tui lab fit` fits one.")


def chosen_method(arguments: Namespace) -> ReportOptions:
    names = {field.name for field in fields(ReportOptions)}
    return ReportOptions(
        **{name: value for name, value in vars(arguments).items() if name in names}
    )


def _show(figures: Figures, title: str, arguments: Namespace) -> None:
    if arguments.html:
        if (page := Path(arguments.html)).exists() and not is_report_page(page):
            raise UsageError(f"{page} exists, and is not a page that the lab wrote. Name another.")
        save_html(figures, title, page)
    if arguments.json:
        say_json(figures)
    else:
        say_rows(report_rows(figures, width()))
