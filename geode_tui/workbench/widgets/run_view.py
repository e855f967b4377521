"""One run, as an overview whose claims can be stepped through, or as its timeline."""

import asyncio
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from engine.records.runs import Run, Status
from engine.runtime.run_detail import RunDetail
from geode_tui.views.claims import claim_rows
from geode_tui.views.overview import overview_rows
from geode_tui.views.rows import Detail, Row, paragraphs
from geode_tui.views.timeline import observation_detail, timeline_rows
from geode_tui.workbench.context import Context
from geode_tui.workbench.widgets.document import Document


class RunView(Vertical):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.run_detail: RunDetail | None = None
        """What is on the screen. A decision is tied to this, never to a later reading."""
        self.on_timeline = False
        self.document = Document(id="run")
        self._source = Document(id="source")
        self._text_width = 0
        self._shared, self._ledger, self._key_for = context, context.engine.ledger, context.key_for
        self._stop = -1

    def compose(self) -> ComposeResult:
        yield self.document
        yield self._source

    async def load(self, run_id: str | None, *, width: int, again: bool = False) -> None:
        """Show a run. The place in it is kept if it is the one already shown."""
        if run_id is None:
            self.run_detail, self.display = None, False
            return
        known = self.run_detail if self.run_detail and self.run_detail.run.id == run_id else None
        if known and not again and self._ledger.last_event(run_id) == known.timeline[-1].id:
            return
        self.on_timeline &= known is not None
        self._text_width = width
        run_detail, rows = await asyncio.to_thread(self._read, run_id, known, width)
        if known is None or known.answer != run_detail.answer:
            self._stop = -1
            self.document.scroll_home(animate=False, immediate=True)
        self.run_detail, self.display = run_detail, True
        self._draw(rows)

    async def redraw(self) -> None:
        if self.run_detail:
            await self.load(self.run_detail.run.id, width=self._text_width, again=True)

    async def toggle_timeline(self) -> None:
        self.on_timeline, self._stop = not self.on_timeline, -1
        await self.redraw()
        self.document.scroll_home(animate=False, immediate=True)

    def step(self, direction: int) -> None:
        if self.run_detail and (
            stops := len(self.document.rows if self.on_timeline else self.run_detail.claims)
        ):
            first = 0 if self.on_timeline else self._claim()
            self._stop = (self._stop + direction) % stops if self._stop >= 0 else first
            self._point(scroll=True)

    def detail(self) -> Detail | None:
        """What the claim or event under the cursor opens."""
        if self.run_detail is None:
            return None
        if self.on_timeline:
            return self.document.rows[self._stop].opens if self._stop >= 0 else None
        claim = self.run_detail.claims[self._claim()] if self.run_detail.claims else None
        source = claim.source if claim else None
        seen = source and self.run_detail.observation(source.observation)
        return observation_detail(seen, source.number) if source and seen else None

    def _read(
        self, run_id: str, known: RunDetail | None, width: int
    ) -> tuple[RunDetail, list[Row]]:
        run_detail = (
            known.caught_up(self._ledger) if known else RunDetail.load(self._ledger, run_id)
        )
        run_detail = replace(run_detail, run=self._as_it_stands(run_detail.run))
        amended = self._shared.amendments.of(run_detail.run)
        notes = [amended.obstacle]
        if amended.text not in (None, run_detail.run.pending_text):
            run_detail = replace(run_detail, run=replace(run_detail.run, pending_text=amended.text))
            notes.append("This is your edit, which is what approving will deliver.")
        if self.on_timeline:
            return run_detail, timeline_rows(run_detail.timeline)
        above = [part for note in notes if note for part in paragraphs(note, "strong warn")]
        overview = overview_rows(run_detail, self._shared.workspace, width, amended.left_out)
        return run_detail, [*above, *overview]

    def _as_it_stands(self, run: Run) -> Run:
        """The stored diffs will do, unless a merge or a choice has changed them."""
        reviews = self._shared.engine.reviews
        marked = reviews.as_it_stands(run, with_diffs=False)
        return marked if marked.digest == run.digest else reviews.as_it_stands(run)

    def _draw(self, rows: list[Row]) -> None:
        if self.run_detail:
            run, view = self.run_detail.run, "timeline" if self.on_timeline else "overview"
            if run.status is Status.HELD and run.verdict and not run.verdict.admitted:
                view += f" · {self._key_for('judge_again')} judges it again"
            self.border_title = Content(f"Run {run.id} · {view}")
            self.document.show(rows)
            self._point(scroll=False)

    def _claim(self) -> int:
        """Before the first step, the claim on show is the first that is in doubt."""
        claims = self.run_detail.claims if self.run_detail else []
        first_doubtful = next((i for i, claim in enumerate(claims) if claim.is_doubtful), 0)
        return min(self._stop, len(claims) - 1) if self._stop >= 0 else first_doubtful

    def _point(self, *, scroll: bool) -> None:
        claims = self.run_detail.claims if self.run_detail and not self.on_timeline else []
        self._source.display = bool(claims)
        if not (claims and self.run_detail):
            on_event = self.on_timeline and self._stop >= 0
            self.document.point_at(self._stop if on_event else None, scroll=scroll)
            return
        number = self._claim()
        role = f"claim-{number}" if self._stop >= 0 else ""
        rows = enumerate(self.document.rows)
        index = next((i for i, row in rows if any(role in r.split() for _, r in row.spans)), None)
        self.document.point_at(index if role else None, role, scroll=scroll)
        self._source.border_title = Content(f"Claim {number + 1} of {len(claims)}")
        self._source.show(claim_rows(claims[number], self.run_detail))
