"""One run, under a headline, in four tabs: Summary, Diff, Evidence and Timeline."""

import asyncio
from dataclasses import dataclass

from textual import getters, on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from engine.runtime.run_detail import RunDetail
from geode_tui.views.review.evidence import evidence_rows
from geode_tui.views.review.header import TABS, Tab
from geode_tui.views.review.summary import (
    claim_with_evidence,
    claims_in_order,
    since_send_back_row,
    summary_rows,
)
from geode_tui.views.rows import Detail, Row, paragraphs
from geode_tui.views.timeline import observation_detail, timeline_rows
from geode_tui.workbench.context import Context
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.review.diff_pages import read_ahead
from geode_tui.workbench.review.diff_view import DiffView
from geode_tui.workbench.review.header import Header
from geode_tui.workbench.review.shown_run import ShownRun
from geode_tui.workbench.review.viewport import Clickable, has_role
from geode_tui.workbench.widgets.document import Document


class RunView(Vertical):
    """Tab steps through the stops of the tab in view: its claims, its calls or its events."""

    DEFAULT_CSS = """
    RunView {
        #header { height: 2; overflow: hidden hidden; padding: 0 1; background: $surface; }
        #run { height: 1fr; padding-left: 1; }
        DiffView { height: 1fr; }
        #source {
            height: auto;
            max-height: 7;
            padding-left: 1;
            border-top: solid $rule;
            border-title-color: $quiet;
        }
    }
    """

    app = getters.app(ResilientApp)

    @dataclass
    class Shown(Message):
        """A new reading is on the screen. `before` is the one that it replaced."""

        before: ShownRun | None

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.shown: ShownRun | None = None
        self.tab: Tab = "summary"
        self.lists_files = True
        """Whether the summary lists the files, which it need not where a list stands beside it."""
        self.is_stale = False
        """Set it when the run needs reading again though the ledger has nothing new."""
        self.reveals = False
        """Whether the diff shows what is hidden as a secret."""
        self.document, self.diff = Clickable(id="run"), DiffView()
        self._header, self._source = Header(), Document(id="source")
        self._stop: int | None = None
        """The index of a claim, or in Evidence and Timeline of a row."""
        self._drawing = asyncio.Lock()
        self.diff.display = self._source.display = False

    def compose(self) -> ComposeResult:
        yield from (self._header, self.document, self.diff, self._source)

    @property
    def run_detail(self) -> RunDetail | None:
        return self.shown.detail if self.shown else None

    async def load(self, run_id: str | None) -> None:
        """Show a run. The tab and the place in it are kept if it is the one already shown."""
        if run_id is None:
            self.shown, self.visible = None, False
            self.post_message(self.Shown(None))
            return
        engine = self.context.engine
        known = self.shown if self.shown and self.shown.stored.run.id == run_id else None
        if known and not self.is_stale and self._is_up_to_date(known):
            return
        shown = await asyncio.to_thread(ShownRun.read, engine, run_id, known)
        if known is None or known.stage != shown.stage:
            self.reveals = False
        if known is None:
            await self._present(shown)
            await self._painted()
            await asyncio.to_thread(read_ahead, shown, *self.app.size)
        edit = self.context.amendments.of(shown.stored.run).text
        shown = await asyncio.to_thread(shown.checked, engine, edit, reveal=self.reveals)
        await asyncio.to_thread(read_ahead, shown, *self.app.size)
        await self._present(shown)
        self.is_stale = False

    def _is_up_to_date(self, shown: ShownRun) -> bool:
        """Other attempts change without an event in this run."""
        last_event = self.context.engine.ledger.last_event(shown.stored.run.id)
        return (
            shown.is_checked and not shown.attempts and last_event == shown.stored.timeline[-1].id
        )

    async def _painted(self) -> None:
        """Work in another thread would slow the screen's own, so it waits for this."""
        painted = asyncio.Event()
        self.app.call_after_refresh(painted.set)
        await painted.wait()

    async def _present(self, shown: ShownRun | None = None) -> None:
        """Draw a new reading or, with none, the present one again."""
        async with self._drawing:
            before, shown = self.shown, shown or self.shown
            if shown is None:
                return
            # Asking for a widget's size can lay the screen out, which no other thread may do.
            tab, width = self.tab, (self.size.width or self.app.size.width) - 3
            rows = [] if tab == "diff" else await asyncio.to_thread(self._rows, shown, tab, width)
            if before is None or _subject(before) != _subject(shown):
                self._stop = None
                self.document.scroll_home(animate=False, immediate=True)
            self.shown, self.visible = shown, True
            if tab == self.tab:
                self.document.show(rows)
            self._point(scroll=False)
            self._draw_header()
            if shown is not before:
                self._header.show_run(shown)
                self.diff.show_run(shown)
                self.post_message(self.Shown(before))

    def _rows(self, shown: ShownRun, tab: Tab, width: int) -> list[Row]:
        detail = shown.detail
        if tab == "timeline":
            return timeline_rows(detail.timeline)
        if tab == "evidence":
            return evidence_rows(detail, width)
        rows = summary_rows(
            detail,
            shown.attempts,
            self.context.workspace,
            width,
            self.context.key_for,
            with_files=self.lists_files,
        )
        if shown.was_sent_back and shown.is_open_to_choices and detail.run.changes:
            files, key = (
                len(shown.entries_since_send_back()),
                self.context.key_for("since_last_look"),
            )
            rows[:0] = [since_send_back_row(files, key)]
        if detail.answer != shown.stored.answer:
            note = "This is your edit, which is what approving will deliver."
            rows[:0] = paragraphs(note, "strong warn")
        return rows

    def show_tab(self, tab: Tab) -> None:
        if tab == self.tab:
            return
        self.tab, self._stop, room = tab, None, self.document.outer_size
        self.diff.display, self.document.display = tab == "diff", tab != "diff"
        self.document.show([])
        self.document.scroll_home(animate=False, immediate=True)
        self._point(scroll=False)
        self._draw_header()
        self.diff.fit(room)
        self.app.in_background(self._present)

    def beside(self, direction: int) -> Tab:
        return TABS[(TABS.index(self.tab) + direction) % len(TABS)]

    def on_resize(self) -> None:
        self.app.in_background(self._present, only=f"resize-{id(self)}")

    @on(DiffView.Drawn)
    def _draw_header(self) -> None:
        if self.shown is None:
            return
        notes = []
        if self.tab == "diff":
            notes = [(self.diff.position, "dim")]
            if self.diff.since_send_back:
                notes.insert(0, ("new only · ", "warn"))
            if self.shown.revealed:
                notes.insert(0, ("secrets shown · ", "strong bad"))
        self._header.show_tab(self.tab, notes)

    # Stops

    def stops(self) -> list[int]:
        detail = self.run_detail
        if detail is None:
            return []
        if self.tab == "summary":
            return claims_in_order(detail)
        if self.tab == "diff":
            return [n for n in claims_in_order(detail) if detail.claims[n].statement.file]
        rows = enumerate(self.document.rows)
        return [n for n, row in rows if self.tab == "timeline" or has_role(row, "stop")]

    def step(self, direction: int) -> None:
        if stops := self.stops():
            place = stops.index(self._stop) + direction if self._stop in stops else 0
            self._stop = stops[place % len(stops)]
            self._point(scroll=True)

    @on(Clickable.Clicked)
    def _take_click(self, clicked: Clickable.Clicked) -> None:
        if clicked.kind in ("claim", "doubt", "source"):
            was_chosen, self._stop = self._stop == int(clicked.name), int(clicked.name)
            self._point(scroll=clicked.kind == "doubt")
            if was_chosen or clicked.kind == "source":
                self.open_stop()

    def open_stop(self) -> bool:
        """Open the source of a claim, a call or an event. False if there is none to open."""
        if self.tab == "diff":
            opens = self.diff.cut_line() or self._source_of(self.diff.claim_under_cursor())
        elif self.tab == "summary":
            first = next(iter(self.stops()), None)
            opens = self._source_of(first if self._stop is None else self._stop)
        else:
            opens = None if self._stop is None else self.document.rows[self._stop].opens
        if opens:
            self.post_message(Document.Opened(opens))
        return opens is not None

    def _source_of(self, number: int | None) -> Detail | None:
        if self.run_detail is None or number is None:
            return None
        claim = self.run_detail.claims[number]
        source = claim.source
        cited = source.observation if source else next(iter(claim.observations), None)
        seen = self.run_detail.observation(cited)
        return observation_detail(seen, source.number if source else 0) if seen else None

    def _point(self, *, scroll: bool) -> None:
        stops = [] if self._stop is None else self.stops()
        stop = self._stop = self._stop if self._stop in stops else None
        on_claims = self.tab in ("summary", "diff")
        self._source.display = on_claims and stop is not None
        self.diff.point_at(None)
        if stop is None or not on_claims or self.run_detail is None:
            self.document.point_at(stop, scroll=scroll)
            return
        claim = self.run_detail.claims[stop]
        place = f"Claim {stops.index(stop) + 1} of {len(stops)}"
        opening = self.context.key_for("open_stop")
        hint = f" · {opening} opens the source" if self._source_of(stop) else ""
        self._source.border_title = Content(place + hint)
        self._source.show(claim_with_evidence(claim, self.run_detail))
        role = (
            f"doubt-{stop}" if claim.statement.file and self.tab == "summary" else f"claim-{stop}"
        )
        if self.tab == "diff":
            self.diff.point_at(None, role)
            if scroll:
                self.diff.go_to_claim(claim.statement.file or "", role)
        else:
            self.document.point_at(self.document.first_row_with(role), role, scroll=scroll)


def _subject(shown: ShownRun) -> tuple[str, str, str]:
    return shown.stored.run.id, shown.stored.run.status, shown.detail.answer
