"""`geode-tui ledger`: past runs."""

import sys
import time
from argparse import Namespace
from pathlib import Path

from engine.base.durations import parse_duration
from engine.base.errors import UsageError
from engine.base.files import rewriting, typed_path
from engine.base.text import count
from engine.core import Engine
from engine.ledger import export as exporting
from engine.ledger.filters import FIELDS, make_filter
from engine.ledger.reader import Filter
from engine.runtime.run_detail import RunDetail
from geode_tui.cli.console import command, remark, say_json, say_rows, width
from geode_tui.views.overview import overview_rows, summary_row
from geode_tui.views.rows import BLANK, heading
from geode_tui.views.timeline import timeline_rows


def list_runs(engine: Engine, which: Filter, limit: int, arguments: Namespace, empty: str) -> None:
    """A negative `limit` means all."""
    found = engine.ledger.summaries(which, limit=limit + 1 if limit >= 0 else -1)
    shown = found[:limit] if limit >= 0 else found
    if arguments.json:
        say_json([engine.ledger.run(summary.id).as_json() for summary in shown])
    elif found:
        here = Path.cwd()
        say_rows(summary_row(run, here) for run in shown)
    else:
        remark(empty)
    if len(found) > len(shown):
        remark(f"These are the latest {limit}; --limit shows more, and --limit -1 all.")


@command
async def search(engine: Engine, arguments: Namespace) -> None:
    list_runs(engine, _filter(arguments), min(arguments.limit, 10**9), arguments, "No run matches.")


@command
async def show(engine: Engine, arguments: Namespace) -> None:
    run_detail = RunDetail.load(engine.ledger, arguments.id)
    if arguments.json:
        say_json(
            run_detail.run.as_json() | {"timeline": exporting.timeline_as_json(run_detail.timeline)}
        )
        return
    say_rows([*overview_rows(run_detail, Path.cwd(), width(), abridge=False), *heading("Timeline")])
    for row in timeline_rows(run_detail.timeline):
        say_rows([row, *row.opens.rows(), BLANK] if arguments.full and row.opens else [row])


@command
async def export(engine: Engine, arguments: Namespace) -> None:
    named = arguments.output not in (None, "", "-", "/dev/stdout")
    which, target = _filter(arguments), typed_path(arguments.output) if named else None
    by_suffix = target.suffix[1:].lower() if target else ""
    file_format = arguments.format or (by_suffix if by_suffix in exporting.FORMATS else "jsonl")
    if not target:
        exporting.export(engine.ledger, which, file_format, sys.stdout)
        return
    engine.ownership.check_target(target)
    with rewriting(target) as file:
        exporting.export(engine.ledger, which, file_format, file)


@command
async def delete(engine: Engine, arguments: Namespace) -> None:
    _report_deleted(engine.delete(arguments.id), arguments)


@command
async def prune(engine: Engine, arguments: Namespace) -> None:
    before = time.time() - parse_duration(age := arguments.older_than.strip())
    if age.endswith("m"):
        raise UsageError(f"'{age}' could mean minutes or months. Write hours, days or weeks: 180d.")
    _report_deleted(engine.delete(engine.ledger.prunable(before)), arguments)


def _report_deleted(run_ids: list[str], arguments: Namespace) -> None:
    if arguments.json:
        say_json({"deleted": run_ids})
    else:
        remark(f"Deleted {count(len(run_ids), 'run')}.")


def _filter(arguments: Namespace) -> Filter:
    values = {name: getattr(arguments, f"only_{name}") for name in FIELDS}
    return make_filter(" ".join(arguments.query), values, Path.cwd())
