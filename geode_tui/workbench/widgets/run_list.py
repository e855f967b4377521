"""A list of runs, read from the ledger a page at a time."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from textual.message import Message

from engine.ledger.reader import Filter, LedgerReader
from engine.records.runs import RunSummary
from geode_tui.views.listing import summary_row
from geode_tui.views.rows import row
from geode_tui.workbench.widgets.document import Document

PAGE = 60


class RunList(Document, can_focus=True, inherit_bindings=False):
    """The cursor belongs to a run, not to a row: only the person moves it."""

    @dataclass
    class Moved(Message):
        pass

    def __init__(self, ledger: LedgerReader, here: Path, which: Filter, empty: str) -> None:
        super().__init__()
        self.which = which
        self.runs: list[RunSummary] = []
        self.current: str | None = None
        self.has_more = False
        self._ledger = ledger
        self._empty = empty
        self._row = partial(summary_row, here=here, with_id=False)
        self._loading = asyncio.Lock()

    async def reload(self, *, afresh: bool = False, prefer: str | None = None) -> None:
        """Read the list again. Unless `afresh`, the current run stays even if it no longer fits."""
        async with self._loading:
            limit = PAGE if afresh else max(len(self.runs), PAGE)
            runs = await asyncio.to_thread(self._ledger.summaries, self.which, limit=limit)
            self.has_more = len(runs) == limit
            ids = [run.id for run in runs]
            if afresh:
                self.current = prefer if prefer in ids else next(iter(ids), None)
            elif self.current and self.current not in ids:
                runs += self._ledger.summaries(Filter(run_id=self.current))
                runs.sort(key=lambda run: -run.position)
            self._draw(runs)

    @property
    def current_is_unread(self) -> bool:
        return any(run.unread for run in self.runs if run.id == self.current)

    def step(self, rows: int) -> None:
        place = 0 if self.cursor is None else self.cursor + rows
        self.row_clicked(min(max(place, 0), len(self.runs) - 1))

    def row_clicked(self, index: int) -> None:
        if self.runs and self.runs[index].id != self.current:
            self.current = self.runs[index].id
            self.point_at(index)
            self.post_message(self.Moved())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if (
            self.has_more
            and self.max_scroll_y - new_value < PAGE / 2
            and not self._loading.locked()
        ):
            self.run_worker(self._extend(), exit_on_error=False)

    async def _extend(self) -> None:
        async with self._loading:
            last = self.runs[-1].position
            page = await asyncio.to_thread(
                self._ledger.summaries, self.which, before=last, limit=PAGE
            )
            self.has_more = len(page) == PAGE
            self.show([self._row(run) for run in page], start=len(self.runs))
            self.runs += page

    def _draw(self, runs: list[RunSummary]) -> None:
        self.runs, ids = runs, [run.id for run in runs]
        if self.current not in ids:
            self.current = None  # it was deleted, and no other run takes its place unasked
        self.show([self._row(run) for run in runs] or [row((self._empty, "dim"))])
        index = ids.index(self.current) if self.current else None
        self.point_at(index, scroll=index != self.cursor)
        self.post_message(self.Moved())
