"""The agent loop: one thread's runs, as they happen."""

from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

from textual.content import Content

from engine.base.text import shorten
from engine.records import events
from engine.records.model import ToolCall
from engine.records.runs import ACTIVE, Run
from engine.records.usage import Usage
from geode_tui.views import labels
from geode_tui.views.live import DRAFT_EDGE, DRAFT_HEADING, answer_rows, hint_rows, live_rows
from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.rows import BLANK, Row, Span, literal, paragraphs, row
from geode_tui.workbench.widgets.document import Document

if TYPE_CHECKING:
    from engine.ledger.ledger import Ledger
    from engine.records.verdicts import Verdict

EVENTS_SHOWN = 400
MOST_ROWS = 6000
LONG_SILENCE = 10


class LoopPane(Document):
    """Its rows are what is recorded, then text that is being written, then what is going on."""

    BORDER_TITLE = "Agent loop"

    def __init__(self, key_for: Callable[[str], str]) -> None:
        super().__init__(id="loop")
        self._key_for = key_for
        self._facts = ""
        self.clear()

    def clear(self, welcome: list[Row] | None = None) -> None:
        self.run: Run | None = None
        self.verdicts: list[Verdict] = []
        self.usage = Usage()
        self.context_share: float | None = None
        self._last_event, self._last_sign_at = 0, monotonic()
        self._recorded = self._written = 0
        self._draft: slice | None = None
        self._calls: list[ToolCall] = []
        self._queued: list[str] = []
        self._activity, self._tail, self._prose = "", "", MarkdownRenderer(DRAFT_EDGE)
        self.show(welcome or [])

    def follow(self, ledger: "Ledger", run: Run) -> None:
        """Show a run, after the earlier runs of its thread."""
        if self.run is None or self.run.id not in (run.id, run.parent_id):
            self.clear()
            for earlier in ledger.ancestors(run)[-5:]:
                self._start(earlier)
                self.catch_up(ledger)
        if self.run is None or self.run.id != run.id:
            self._start(run)
        self.catch_up(ledger)
        self.anchor()

    def catch_up(self, ledger: "Ledger") -> None:
        if self.run is None:
            return
        news = ledger.timeline(self.run.id, self._last_event, last=EVENTS_SHOWN)
        self.run = ledger.run(self.run.id)  # raises if it has been deleted
        if news:
            self._last_event, self._last_sign_at = news[-1].id, monotonic()
            self.verdicts = ledger.verdicts(self.run.id) if self._judged(news) else self.verdicts
            self.usage = sum(ledger.usage(self.run.id).values(), Usage())
        self._queued = ledger.messages_waiting(self.run.id)
        for item in news:
            self._take(item.event, self.run)
        self._draw_tail()

    def show_progress(self, progress: events.Progress) -> None:
        if self.run is None or progress.run_id != self.run.id or self.run.status not in ACTIVE:
            return
        self._activity, self._tail = progress.activity, progress.tail
        self._last_sign_at = monotonic()
        if progress.activity != "writing":
            self._written = self._recorded
        else:
            lines = [r for line in progress.lines for r in self._prose.whole(line)]
            if self._written == self._recorded:
                self._prose = MarkdownRenderer(DRAFT_EDGE)
                lines = [*DRAFT_HEADING, *lines]
            self.show(lines, start=self._written)
            self._written = len(self.rows)
        self._draw_tail()

    def show_silence(self) -> None:
        """Called often, so that a wait is seen to grow."""
        if self.run and self.run.status in ACTIVE and self._silence()[0]:
            self._draw_tail()

    def _silence(self) -> Span:
        seconds = monotonic() - self._last_sign_at
        return f" {seconds:.0f} s" if seconds >= LONG_SILENCE else "", "warn"

    def page(self, direction: int) -> None:
        super().page(direction)
        if self.is_vertical_scroll_end:
            self.anchor()

    def show_facts(self, model: str) -> None:
        facts = [shorten(model, 40)]
        if self.context_share is not None:
            facts += [labels.dollars(self.usage), f"context {self.context_share:.0%}"]
        if (line := literal(" · ".join(facts))) != self._facts:
            self._facts, self.border_subtitle = line, Content(line)

    def _start(self, run: Run) -> None:
        self.run, self.verdicts, self._last_event, self._draft = run, [], 0, None

    def _judged(self, news: list[events.Recorded]) -> bool:
        return any(isinstance(item.event, events.Judged) for item in news)

    def _take(self, event: events.Event, run: Run) -> None:
        rows, start = live_rows(event), self._recorded
        match event:
            case events.ModelReplied(calls=calls):
                self._calls, self._activity, self._tail = list(calls), "", ""
                self.context_share = event.context_tokens / event.context_window
                self._draft = None if calls else slice(start, start + len(rows))
            case events.Observed(call_id=call_id):
                self._calls = [call for call in self._calls if call.id != call_id]
            case events.StatusChanged(status="delivered") if self._draft:
                start = self._draft.start
                rows = [
                    *answer_rows(run.text),
                    *self.rows[self._draft.stop : self._recorded],
                    *rows,
                ]
        if rows or isinstance(event, events.ModelReplied):
            self.show(rows if start else rows[rows[:1] == [BLANK] :], start=start)
            self._recorded = self._written = len(self.rows)
        if self._recorded > MOST_ROWS and self._draft is None:
            self.show(
                [row(("Earlier steps are in the ledger.", "dim")), *self.rows[-MOST_ROWS // 2 :]]
            )
            self._recorded = self._written = len(self.rows)

    def _draw_tail(self) -> None:
        rows = []
        if self.run is None or self.run.status not in ACTIVE:
            self._written, self._activity = self._recorded, ""
            rows += hint_rows(self.run.status, self._key_for) if self.run else []
        elif self._activity == "stopped":
            rows += paragraphs(self._tail, lead=("! STOPPED  ", "strong bad"))
        elif self._activity == "writing":
            rows.append(row(DRAFT_EDGE, self._tail, ("▌", "accent"), self._silence(), indent=2))
        else:
            call = self._calls and labels.call(self._calls[0].name, self._calls[0].arguments)
            doing = call or f"{self._activity or 'working'}…"
            rows.append(row(("▶", "accent"), self._silence(), (f" {doing}", "dim"), clip=True))
        rows += [row(("Queued ", "warn"), shorten(text, 200), clip=True) for text in self._queued]
        self.show(rows, start=self._written)
