"""The list of runs that wait for a person."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from engine.base.errors import GeodeError
from engine.ledger.reader import REVIEW_QUEUE, Filter
from engine.records.runs import NEEDS_A_PERSON, Run, RunSummary
from geode_tui.views.review.queue import queue_row
from geode_tui.views.rows import Row, row
from geode_tui.workbench.context import Context
from geode_tui.workbench.widgets.document import Document

MOST_LISTED = 1000
MOST_EXAMINED = 100


class QueueList(Document, can_focus=True, inherit_bindings=False):
    """The cursor belongs to a run, not to a row: only the person moves it.

    Several attempts at one task are one entry, which stands for the attempt in view.
    """

    @dataclass
    class Moved(Message):
        pass

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.which = REVIEW_QUEUE
        self.runs: list[RunSummary] = []
        self.current: str | None = None
        self.ticked: set[str] = set()
        self.empty = ""
        """What to say when no run is listed."""
        self._shared = context
        self._examined: dict[str, Run] = {}
        """Each run as approving would apply it, which takes a look at the user's files."""
        self._loading = asyncio.Lock()

    @property
    def current_is_unread(self) -> bool:
        return any(run.unread for run in self.runs if run.id == self.current)

    async def reload(self, *, afresh: bool = False, prefer: str | None = None) -> None:
        """Read the list again. Unless `afresh`, the current run stays even if it no longer fits."""
        async with self._loading:
            ledger = self._shared.engine.ledger
            runs = await asyncio.to_thread(ledger.summaries, self.which, limit=MOST_LISTED)
            if afresh:
                listed = [run.id for run in runs]
                self.current = prefer if prefer in listed else next(iter(listed), None)
            if self.current and all(run.id != self.current for run in runs):
                for kept in ledger.summaries(Filter(run_id=self.current)):
                    others = [
                        run for run in runs if not kept.best_of or run.best_of != kept.best_of
                    ]
                    runs = sorted([*others, kept], key=lambda run: -run.position)
            self.runs, ids = runs, [run.id for run in runs]
            if self.current not in ids:
                self.current = None  # it was deleted, and no other run takes its place unasked
            self.redraw()
            index = ids.index(self.current) if self.current else None
            self._move_to(index)

    def step(self, rows: int) -> None:
        place = 0 if self.cursor is None else self.cursor + rows
        self.row_clicked(min(max(place, 0), len(self.runs) - 1))

    def row_clicked(self, index: int) -> None:
        if self.runs and self.runs[index].id != self.current:
            self.current = self.runs[index].id
            self._move_to(index)

    def _move_to(self, index: int | None) -> None:
        self.point_at(index, scroll=index != self.cursor)
        self._name_position()
        self.post_message(self.Moved())

    def note(self, run: Run) -> None:
        """Take in a later look at a run."""
        self._examined[run.id] = run
        for index, listed in enumerate(self.runs):
            if listed.id == run.id:
                self.rows[index] = self._row(listed)
        self.refresh()

    async def examine(self, *, afresh: bool) -> None:
        """Find each run's size and conflicts, from the top down."""
        for listed in self.runs[:MOST_EXAMINED]:
            known = self._examined.get(listed.id)
            is_stale = afresh or known is None or known.status is not listed.status
            if is_stale and listed.id != self.current:  # the view tells of that one
                with suppress(GeodeError):
                    self.note(await asyncio.to_thread(self._as_it_stands, listed.id))

    def _as_it_stands(self, run_id: str) -> Run:
        engine = self._shared.engine
        return engine.reviews.as_it_stands(engine.ledger.run(run_id), with_diffs=False)

    def tick(self, *, every: bool) -> None:
        """Tick the current run or all that are listed. If they are ticked, untick them."""
        chosen = self._waiting() if every else self._waiting() & {self.current}
        self.ticked = self.ticked - chosen if chosen <= self.ticked else self.ticked | chosen
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()
        self.call_after_refresh(lambda: self.point_at(self.cursor))

    def redraw(self) -> None:
        self.ticked &= self._waiting()
        self.show([self._row(run) for run in self.runs] or [row((self.empty, "dim"))])
        self._name_position()

    def _waiting(self) -> set[str]:
        return {run.id for run in self.runs if run.status in NEEDS_A_PERSON}

    def _row(self, run: RunSummary) -> Row:
        examined, width = self._examined.get(run.id), self.scrollable_content_region.width
        here = self._shared.workspace
        return queue_row(run, examined, here, width - 1, ticked=run.id in self.ticked)

    def _name_position(self) -> None:
        place = "" if self.cursor is None else f" {self.cursor + 1} of {len(self.runs)}"
        ticked = f" · {len(self.ticked)} ticked" if self.ticked else ""
        name = "Queue" if self.which == REVIEW_QUEUE else "Filtered queue"
        self.border_title = Content(f"{name}{place}{ticked}")
