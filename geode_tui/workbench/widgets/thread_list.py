"""The threads that a search of the ledger finds."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from textual.message import Message

from engine.ledger.reader import Filter, LedgerReader
from engine.ledger.search import Excerpt, FoundThread
from engine.records.runs import RunSummary
from geode_tui.views.rows import Row, row
from geode_tui.views.search import excerpt_row, thread_row, turn_row
from geode_tui.workbench.widgets.document import Document

PAGE = 60


class ThreadList(Document, can_focus=True, inherit_bindings=False):
    """One entry for each thread, which unfolds into its runs. Only the person moves the cursor."""

    @dataclass
    class Moved(Message):
        pass

    def __init__(self, ledger: LedgerReader, here: Path, empty: str) -> None:
        super().__init__()
        self.which = Filter()
        self.runs: list[RunSummary] = []
        """Every run that was read, folded ones included."""
        self.current: str | None = None
        """The id of the run under the cursor."""
        self.has_more = False
        self._ledger, self._here, self._empty = ledger, here, empty
        self._limit = PAGE
        self._threads: list[FoundThread] = []
        self._excerpts: dict[str, Excerpt | None] = {}
        self._unfolded: set[str] = set()
        self._stops: dict[int, RunSummary] = {}
        """The run that each row stands for, by the row's index. An excerpt's row has none."""
        self._titles: set[int] = set()
        self._loading = asyncio.Lock()

    @property
    def current_is_unread(self) -> bool:
        return any(run.unread for run in self.runs if run.id == self.current)

    @property
    def can_unfold(self) -> bool:
        thread = self._current_thread()
        return bool(thread and len(thread.runs) > 1 and thread.id not in self._unfolded)

    @property
    def can_fold(self) -> bool:
        thread = self._current_thread()
        return bool(thread and thread.id in self._unfolded)

    async def reload(self, *, afresh: bool = False) -> None:
        """Unless `afresh`, the current run stays, even if it no longer fits the search."""
        async with self._loading:
            if afresh:
                self._limit, self._unfolded, self._excerpts = PAGE, set(), {}
            kept = None if afresh else self.current
            self.runs, self._threads, self._excerpts = await asyncio.to_thread(self._read, kept)
            self.has_more = len(self.runs) >= self._limit
            if afresh:
                self.current = self.runs[0].id if self.runs else None
            self._draw()

    def _read(
        self, kept: str | None
    ) -> tuple[list[RunSummary], list[FoundThread], dict[str, Excerpt | None]]:
        ledger, text = self._ledger, self.which.text
        runs = ledger.best_matches(self.which, self._limit)
        if kept and all(run.id != kept for run in runs):
            place = next((i for i, run in enumerate(self.runs) if run.id == kept), 0)
            runs[place:place] = ledger.summaries(Filter(run_id=kept))
        threads, excerpts = ledger.as_threads(runs), dict(self._excerpts)
        for thread in threads if text.strip() else ():
            if (best := thread.runs[0]).id not in excerpts:
                excerpts[best.id] = ledger.excerpt(best, text, thread.title[:40])
        return runs, threads, excerpts

    def step(self, direction: int) -> None:
        rows = list(self._stops)
        place = rows.index(self.cursor) + direction if self.cursor in self._stops else 0
        if rows:
            self.row_clicked(rows[min(max(place, 0), len(rows) - 1)])

    def row_clicked(self, index: int) -> None:
        if index not in self._stops:  # an unfolded thread's title, or an excerpt
            index += 1 if index in self._titles else -1
        if index in self._stops and index != self.cursor:
            self.current = self._stops[index].id
            self.point_at(index)
            self.post_message(self.Moved())

    def toggle_fold(self) -> None:
        if thread := self._current_thread():
            self._unfolded ^= {thread.id}
            self.current = thread.runs[0].id
            self._draw()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.max_scroll_y - new_value < PAGE / 2:
            self._read_more()

    def _read_more(self) -> None:
        if self.has_more:
            self.has_more, self._limit = False, self._limit * 2
            self.run_worker(self.reload(), exit_on_error=False)

    def _current_thread(self) -> FoundThread | None:
        return next((t for t in self._threads if any(r.id == self.current for r in t.runs)), None)

    def _draw(self) -> None:
        thread, query = self._current_thread(), self.which.text
        if thread is None:
            self.current = None  # it was deleted, and no other run takes its place unasked
        elif thread.runs[0].id != self.current:
            self._unfolded.add(thread.id)  # a later run has come to stand for the thread
        rows: list[Row] = []
        self._stops, self._titles = {}, set()
        for thread in self._threads:
            is_open = thread.id in self._unfolded
            self._titles.add(len(rows))
            if not is_open:
                self._stops[len(rows)] = thread.runs[0]
            rows.append(thread_row(thread, query, self._here, is_open=is_open))
            if is_open:
                for run in sorted(thread.runs, key=lambda run: -run.position):
                    self._stops[len(rows)] = run
                    rows.append(turn_row(run, query))
            elif excerpt := self._excerpts.get(thread.runs[0].id):
                rows.append(excerpt_row(excerpt, query))
        self.show(rows or [row((self._empty, "dim"))])
        index = next((i for i, run in self._stops.items() if run.id == self.current), None)
        self.point_at(index, scroll=index != self.cursor)
        self.post_message(self.Moved())
        if len(rows) < PAGE // 2:  # long threads have used up the page
            self._read_more()
