"""The runs in progress that the loop is not showing, whichever process started them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.message import Message

from engine.base.text import shorten
from engine.records.runs import ACTIVE, Run, RunSummary
from geode_tui.views import labels
from geode_tui.views.rows import row
from geode_tui.workbench.widgets.document import Document

if TYPE_CHECKING:
    from engine.ledger.reader import LedgerReader


class OtherRuns(Document):
    @dataclass
    class Chosen(Message):
        run_id: str

    def __init__(self) -> None:
        super().__init__()
        self.runs: list[RunSummary] = []

    def show_runs(self, ledger: "LedgerReader", in_view: Run | None, key: str) -> None:
        from engine.ledger.reader import Filter

        active = ledger.summaries(Filter(statuses=ACTIVE))[::-1]
        if (runs := [run for run in active if not in_view or run.id != in_view.id]) == self.runs:
            return
        self.runs = runs
        self.set_class(bool(runs), "-busy")
        hint = key.replace("ctrl+", "^")
        self.show(
            [
                row(
                    (f"{hint} ", "dim"),
                    labels.status(run.status, 11),
                    shorten(run.request, 200),
                    clip=True,
                )
                for run in runs
            ]
        )

    def after(self, in_view: Run | None) -> str | None:
        """The next run to watch, going round in the order in which they were started."""
        later = [run for run in self.runs if in_view and run.created_at > in_view.created_at]
        return next((run.id for run in later or self.runs), None)

    def row_clicked(self, index: int) -> None:
        self.post_message(self.Chosen(self.runs[index].id))
