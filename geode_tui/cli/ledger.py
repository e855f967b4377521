"""`geode-tui ledger`: listing and searching past runs, which open the ledger and not the engine."""

import sys
from pathlib import Path

import click

from engine.ledger.filters import make_filter
from engine.ledger.reader import Filter, LedgerReader
from engine.records.runs import RunSummary
from geode_tui.cli.console import remark, say_json, say_rows, with_ledger
from geode_tui.cli.options import combined, json_option
from geode_tui.cli.parsing import Group, SearchCommand
from geode_tui.views.listing import summary_row
from geode_tui.views.rows import Row, row
from geode_tui.views.search import excerpt_row, excerpt_spans

ledger = Group()
ledger.add_lazy("show", "ledger_runs.show", "Show a run and its timeline.")
ledger.add_lazy("export", "ledger_runs.export", "Write runs to standard output.")
ledger.add_lazy("rerun", "ledger_runs.rerun", "Do a run's task again.")
ledger.add_lazy("delete", "ledger_runs.delete", "Remove runs, with their drafts and undo.")
ledger.add_lazy(
    "prune", "ledger_runs.prune", "Remove old runs that are delivered, rejected or undone."
)

# These stay text: `make_filter` reads them, as it does the same terms in the workbench's search.
filter_options = combined(
    click.option("--status", metavar="STATUS", help="Such as held, or held,failed."),
    click.option("--verdict", metavar="VERDICT", help="Such as contradicted."),
    click.option("--judge", metavar="JUDGE", help="Part of the judge's name."),
    click.option("--workspace", metavar="DIR|here", help="Only runs in this folder."),
    click.option("--since", metavar="WHEN", help="A date (YYYY-MM-DD) or an age (7d)."),
    click.option("--until", metavar="WHEN", help="A date or an age."),
)
_limit_option = click.option("--limit", default=50, help="Default: 50; -1 for all.")


def list_runs(reader: LedgerReader, which: Filter, limit: int, as_json: bool, empty: str) -> None:
    """A negative `limit` means all."""
    limit = min(limit, 10**9)  # SQLite refuses a huge number
    found = reader.best_matches(which, limit + 1 if limit >= 0 else -1)
    shown = found[:limit] if limit >= 0 else found
    if as_json:
        say_json([reader.run(summary.id).as_json() for summary in shown])
    elif found:
        here = Path.cwd()
        say_rows(line for run in shown for line in _found_rows(reader, run, which.text, here))
    else:
        remark(empty)
    if len(found) > len(shown):
        first = "best" if which.text.strip() else "latest"
        remark(f"These are the {first} {limit}; --limit shows more, and --limit -1 all.")


def _found_rows(reader: LedgerReader, run: RunSummary, query: str, here: Path) -> list[Row]:
    """With the words that matched. A pipe gets one line for each run."""
    line = summary_row(run, here)
    excerpt = reader.excerpt(run, query, run.request[:40]) if query.strip() else None
    if excerpt is None:
        return [line]
    if sys.stdout.isatty():
        return [line, excerpt_row(excerpt, query)]
    return [row(*line.spans, "  | ", *excerpt_spans(excerpt, query))]


@ledger.command("list")
@filter_options
@_limit_option
@json_option
@with_ledger
def listing(reader: LedgerReader, /, limit: int, as_json: bool, **filters: str | None) -> None:
    """Show the latest runs."""
    list_runs(reader, make_filter("", filters, Path.cwd()), limit, as_json, "No run matches.")


@ledger.command(cls=SearchCommand)
@click.argument("query", nargs=-1)
@filter_options
@_limit_option
@json_option
@with_ledger
def search(
    reader: LedgerReader,
    /,
    query: tuple[str, ...],
    limit: int,
    as_json: bool,
    **filters: str | None,
) -> None:
    """Find words in requests, answers and observations."""
    which = make_filter(" ".join(query), filters, Path.cwd())
    list_runs(reader, which, limit, as_json, "No run matches.")
