"""The `ledger` commands that read runs whole, or change them."""

import sys
import time
from pathlib import Path

import click

from engine.base.durations import parse_duration
from engine.base.errors import UsageError
from engine.base.files import rewriting
from engine.base.text import count
from engine.core import Engine
from engine.ledger import export as exporting
from engine.ledger.filters import make_filter
from engine.runtime.run_detail import RunDetail
from geode_tui.cli.console import remark, say_json, say_rows, width, with_engine
from geode_tui.cli.ledger import filter_options
from geode_tui.cli.options import PATH, json_option, run_id_argument
from geode_tui.cli.parsing import command
from geode_tui.cli.tasks import finish_with_exit_code
from geode_tui.views.overview import overview_rows
from geode_tui.views.rows import BLANK, heading
from geode_tui.views.timeline import timeline_rows

_STANDARD_OUTPUT = (Path("-"), Path("/dev/stdout"))


@command
@run_id_argument
@click.option("--full", is_flag=True, help="With each event whole.")
@json_option
@with_engine
async def show(engine: Engine, run_id: str, full: bool, as_json: bool) -> None:
    run_detail = RunDetail.load(engine.ledger, run_id)
    if as_json:
        say_json(
            run_detail.run.as_json() | {"timeline": exporting.timeline_as_json(run_detail.timeline)}
        )
        return
    say_rows([*overview_rows(run_detail, Path.cwd(), width(), abridge=False), *heading("Timeline")])
    for line in timeline_rows(run_detail.timeline):
        say_rows([line, *line.opens.rows(), BLANK] if full and line.opens else [line])


@command
@filter_options
@click.option(
    "--format", "file_format", type=click.Choice(exporting.FORMATS), help="Default: jsonl."
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--output", "-o", type=PATH, metavar="FILE", help="Write to a file.")
@with_engine
async def export(
    engine: Engine,
    /,
    file_format: str | None,
    as_json: bool,
    output: Path | None,
    **filters: str | None,
) -> None:
    which = make_filter("", filters, Path.cwd())
    target = output.resolve() if output and output not in _STANDARD_OUTPUT else None
    if not file_format:
        file_format = "json" if as_json else _format_by_suffix(target)
    if not target:
        exporting.export(engine.ledger, which, file_format, sys.stdout)
        return
    engine.ownership.check_target(target)
    with rewriting(target) as file:
        exporting.export(engine.ledger, which, file_format, file)


@command
@run_id_argument
@json_option
@with_engine
async def rerun(engine: Engine, run_id: str, as_json: bool) -> int:
    return await finish_with_exit_code(engine, engine.rerun(run_id), as_json)


@command
@click.argument("run_ids", nargs=-1, required=True, metavar="ID...")
@json_option
@with_engine
async def delete(engine: Engine, run_ids: tuple[str, ...], as_json: bool) -> None:
    _report_deleted(engine.delete(list(run_ids)), as_json)


@command
@click.option("--older-than", required=True, metavar="AGE", help="Such as 90d.")
@json_option
@with_engine
async def prune(engine: Engine, older_than: str, as_json: bool) -> None:
    age = older_than.strip()
    before = time.time() - parse_duration(age)
    if age.endswith("m"):
        raise UsageError(f"'{age}' could mean minutes or months. Write hours, days or weeks: 180d.")
    _report_deleted(engine.delete(engine.ledger.prunable(before)), as_json)


def _report_deleted(run_ids: list[str], as_json: bool) -> None:
    if as_json:
        say_json({"deleted": run_ids})
    else:
        remark(f"Deleted {count(len(run_ids), 'run')}.")


def _format_by_suffix(target: Path | None) -> str:
    suffix = target.suffix[1:].lower() if target else ""
    return suffix if suffix in exporting.FORMATS else "jsonl"
