"""Draws a thread: what is recorded, then text that is being written, then what is going on."""

from collections.abc import Mapping, Sequence
from time import monotonic
from typing import TYPE_CHECKING

from textual import getters

from engine.base.text import shorten
from engine.records.runs import ACTIVE, Run, Status
from geode_tui.views import labels
from geode_tui.views.rows import BLANK, Row, paragraphs, row
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.widgets.document import Document

if TYPE_CHECKING:
    from engine.runtime.run_detail import RunDetail
    from geode_tui.views.conversation.thread import Thread
    from geode_tui.views.markdown import MarkdownStream
    from geode_tui.workbench.conversation.activity import Activity

MOST_EVENTS = 800
MOST_ENTRIES = 1200
LONG_SILENCE = 10
"""Seconds after which text that has stopped coming is said to have stopped."""

_DOING = {"thinking": "Thinking", "judging": "The judge is checking this"}


class ThreadView(Document):
    """Redraws only from the first entry that has changed."""

    app = getters.app(ResilientApp)

    def __init__(self) -> None:
        super().__init__(id="loop")
        self.thread: Thread | None = None
        self._is_open = False
        self._laid_out_for = 0
        self.show_welcome([])

    def show_welcome(self, rows: Sequence[Row]) -> None:
        self.thread = None
        self._detail: RunDetail | None = None
        self._last_event = 0
        self._starts = [0]
        """The row at which each entry starts, and then the end of the last."""
        self._activity: Activity | None = None
        self._queued: Sequence[str] = ()
        self._stream: MarkdownStream | None = None
        self._lines_streamed = 0
        self.show(rows)

    def show_thread(
        self, detail: "RunDetail", runs: Mapping[str, Run], queued: Sequence[str]
    ) -> None:
        """Add what is new in a thread. `runs` are its runs by id."""
        from geode_tui.views.conversation.thread import Thread

        self._detail, self._queued = detail, queued
        recent = [*detail.earlier[-MOST_EVENTS:], *detail.timeline[-MOST_EVENTS:]]
        if self.thread is None:
            self.thread = Thread()
            self.show([])
            if len(detail.earlier) + len(detail.timeline) > MOST_EVENTS:
                recent = recent[-MOST_EVENTS:]
                self.thread.note_missing_start()
            self._last_event = 0
        for item in recent:
            if item.id > self._last_event:
                self.thread.take(item.event, runs[item.run_id], detail)
        self._last_event = max(item.id for item in recent)
        if len(self.thread.entries) > MOST_ENTRIES:
            self.thread.forget_all_but(MOST_ENTRIES // 2)
        self._draw_entries()

    def show_activity(self, activity: "Activity | None") -> None:
        if activity is not self._activity:
            self._activity, self._stream = activity, None
        self._draw_activity()

    def toggle_details(self) -> None:
        self._is_open = not self._is_open
        self._draw_again()

    def page(self, direction: int) -> None:
        super().page(direction)
        if self.is_vertical_scroll_end:
            self.anchor()

    def on_resize(self) -> None:
        if self._room != self._laid_out_for:
            self.call_next(self._draw_again)

    @property
    def _room(self) -> int:
        return self.scrollable_content_region.width or self._laid_out_for or 76

    def _draw_again(self) -> None:
        if self.thread:
            self.thread.first_changed = 0
            with self.app.faults_shown(recurring=True):
                self._draw_entries()

    def _draw_entries(self) -> None:
        if self.thread is None:
            return
        entries, first = self.thread.entries, self.thread.first_changed
        if first < len(entries):
            del self._starts[first + 1 :]
            start, rows = self._starts[first], []
            for index in range(first, len(entries)):
                if index and (entries[index].IS_SPEECH or entries[index - 1].IS_SPEECH):
                    rows.append(BLANK)
                rows += entries[index].rows(self._room, self._is_open)
                self._starts.append(start + len(rows))
            self.show(rows, start=start)
            self.thread.first_changed, self._stream = len(entries), None
            self._laid_out_for = self._room if first == 0 else self._laid_out_for
        self._draw_activity()

    def _draw_activity(self) -> None:
        if self._detail is None or self.thread is None:
            return
        run, activity, start = self._detail.run, self._activity, self._starts[-1]
        rows: list[Row] = []
        if run.status in ACTIVE and activity and activity.kind == "writing":
            start, rows = self._text_being_written(activity)
        elif run.status in ACTIVE and activity and activity.kind == "stopped":
            rows = paragraphs(activity.tail, lead=("! Stopped  ", "strong bad"))
        elif run.status in ACTIVE:
            rows = [BLANK, *self._step_in_progress(self._detail, self.thread)]
        for text in self._queued:
            rows.append(row(("❯ Queued  ", "dim"), shorten(text, 200), clip=True))
        if rows != self.rows[start:]:
            self.show(rows, start=start)

    def _text_being_written(self, activity: "Activity") -> tuple[int, list[Row]]:
        """The first row that has changed, and the rows from there on."""
        from geode_tui.views.conversation.entries import DRAFT_EDGE, DRAFT_HEADING
        from geode_tui.views.markdown import MarkdownRenderer, MarkdownStream

        if self._stream is None:
            self._stream = MarkdownStream(MarkdownRenderer(DRAFT_EDGE, self._room))
            self._lines_streamed = 0
            self.show([BLANK, DRAFT_HEADING], start=self._starts[-1])
        stream, unchanged = self._stream, len(self._stream.rows)
        if new_lines := activity.lines[self._lines_streamed :]:
            unchanged, self._lines_streamed = stream.settled, len(activity.lines)
            stream.add(new_lines)
        silence = monotonic() - activity.heard_at
        waiting = f" nothing new for {silence:.0f} s" if silence >= LONG_SILENCE else ""
        last = stream.unfinished(activity.tail)
        last = row(*last.spans, ("▌", "accent"), (waiting, "warn"), indent=last.indent)
        return self._starts[-1] + 2 + unchanged, [*stream.rows[unchanged:], last]

    def _step_in_progress(self, detail: "RunDetail", thread: "Thread") -> list[Row]:
        from geode_tui.views.conversation.work import output_rows, spoken

        kind = self._activity.kind if self._activity else ""
        doing = f"{_DOING.get(kind, 'Working')}…"
        if detail.run.status is Status.QUEUED:
            doing = "Waiting for its turn…"
        elif thread.pending_calls:
            doing = spoken(thread.pending_calls[0].name, thread.pending_calls[0].arguments)
        time = labels.elapsed(detail.timeline[-1].at)
        title = row(("▶ ", "accent"), shorten(doing, self._room - 12), (f"  {time}", "dim"))
        return [title, *output_rows(self._activity.lines if self._activity else ())]
