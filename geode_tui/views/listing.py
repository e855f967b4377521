"""A run as one line of a list."""

from pathlib import Path

from engine.base.text import shorten
from engine.records.runs import RunSummary
from geode_tui.views import labels
from geode_tui.views.rows import Row, row


def summary_row(run: RunSummary, here: Path, *, with_id: bool = True, alert: str = "") -> Row:
    elsewhere = "" if run.workspace == str(here) else f"{shorten(Path(run.workspace).name, 24)}/ "
    return row(
        (f"{run.id}  " if with_id else "", "dim"),
        (labels.moment(run.created_at), "dim"),
        (" ●" if run.unread else "  ", "accent"),
        " ",
        labels.run_status(run, 14),
        labels.listed_outcome(run, 15),
        (alert and f"{alert}  ", "strong bad"),
        labels.agent(run),
        (elsewhere, "warn"),
        shorten(run.request, 200),
        clip=True,
    )
