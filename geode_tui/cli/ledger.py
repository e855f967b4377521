"""`geode-tui ledger`: past runs."""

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
from engine.ledger.reader import Filter
from engine.records.runs import RunSummary
from engine.runtime.run_detail import RunDetail
from geode_tui.cli.console import remark, say_json, say_rows, width, with_engine
from geode_tui.cli.options import PATH, combined, json_option, run_id_argument
from geode_tui.cli.parsing import Group, SearchCommand
from geode_tui.cli.tasks import finish_with_exit_code
from geode_tui.views.overview import overview_rows, summary_row
from geode_tui.views.rows import BLANK, Row, heading, row
from geode_tui.views.search import excerpt_row, excerpt_spans
from geode_tui.views.timeline import timeline_rows

ledger = Group()

_STANDARD_OUTPUT = (Path("-"), Path("/dev/stdout"))

# These stay text: `make_filter` reads them, as it does the same terms in the workbench's search.
_filter_options = combined(
    click.option("--status", metavar="STATUS", help="Such as held, or held,failed."),
    click.option("--verdict", metavar="VERDICT", help="Such as contradicted."),
    click.option("--judge", metavar="JUDGE", help="Part of the judge's name."),
    click.option("--workspace", metavar="DIR|here", help="Only runs in this folder."),
    click.option("--since", metavar="WHEN", help="A date (YYYY-MM-DD) or an age (7d)."),
    click.option("--until", metavar="WHEN", help="A date or an age."),
)
_limit_option = click.option("--limit", default=50, help="Default: 50; -1 for all.")


def list_runs(engine: Engine, which: Filter, limit: int, as_json: bool, empty: str) -> None:
    """A negative `limit` means all."""
    limit = min(limit, 10**9)  # SQLite refuses a huge number
    found = engine.ledger.best_matches(which, limit + 1 if limit >= 0 else -1)
    shown = found[:limit] if limit >= 0 else found
    if as_json:
        say_json([engine.ledger.run(summary.id).as_json() for summary in shown])
    elif found:
        here = Path.cwd()
        say_rows(line for run in shown for line in _found_rows(engine, run, which.text, here))
    else:
        remark(empty)
    if len(found) > len(shown):
        first = "best" if which.text.strip() else "latest"
        remark(f"These are the {first} {limit}; --limit shows more, and --limit -1 all.")


def _found_rows(engine: Engine, run: RunSummary, query: str, here: Path) -> list[Row]:
    """With the words that matched. A pipe gets one line for each run."""
    line = summary_row(run, here)
    excerpt = engine.ledger.excerpt(run, query, run.request[:40]) if query.strip() else None
    if excerpt is None:
        return [line]
    if sys.stdout.isatty():
        return [line, excerpt_row(excerpt, query)]
    return [row(*line.spans, "  | ", *excerpt_spans(excerpt, query))]


@ledger.command("list")
@_filter_options
@_limit_option
@json_option
@with_engine
async def listing(engine: Engine, /, limit: int, as_json: bool, **filters: str | None) -> None:
    """Show the latest runs."""
    list_runs(engine, make_filter("", filters, Path.cwd()), limit, as_json, "No run matches.")


@ledger.command(cls=SearchCommand)
@click.argument("query", nargs=-1)
@_filter_options
@_limit_option
@json_option
@with_engine
async def search(
    engine: Engine, /, query: tuple[str, ...], limit: int, as_json: bool, **filters: str | None
) -> None:
    """Find words in requests, answers and observations."""
    which = make_filter(" ".join(query), filters, Path.cwd())
    list_runs(engine, which, limit, as_json, "No run matches.")


@ledger.command()
@run_id_argument
@click.option("--full", is_flag=True, help="With each event whole.")
@json_option
@with_engine
async def show(engine: Engine, run_id: str, full: bool, as_json: bool) -> None:
    """Show a run and its timeline."""
    run_detail = RunDetail.load(engine.ledger, run_id)
    if as_json:
        say_json(
            run_detail.run.as_json() | {"timeline": exporting.timeline_as_json(run_detail.timeline)}
        )
        return
    say_rows([*overview_rows(run_detail, Path.cwd(), width(), abridge=False), *heading("Timeline")])
    for line in timeline_rows(run_detail.timeline):
        say_rows([line, *line.opens.rows(), BLANK] if full and line.opens else [line])


@ledger.command()
@_filter_options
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
    """Write runs to standard output."""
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


@ledger.command()
@run_id_argument
@json_option
@with_engine
async def rerun(engine: Engine, run_id: str, as_json: bool) -> int:
    """Do a run's task again."""
    return await finish_with_exit_code(engine, engine.rerun(run_id), as_json)


@ledger.command()
@click.argument("run_ids", nargs=-1, required=True, metavar="ID...")
@json_option
@with_engine
async def delete(engine: Engine, run_ids: tuple[str, ...], as_json: bool) -> None:
    """Remove runs, with their drafts and undo."""
    _report_deleted(engine.delete(list(run_ids)), as_json)


@ledger.command()
@click.option("--older-than", required=True, metavar="AGE", help="Such as 90d.")
@json_option
@with_engine
async def prune(engine: Engine, older_than: str, as_json: bool) -> None:
    """Remove old runs that are delivered, rejected or undone."""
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
