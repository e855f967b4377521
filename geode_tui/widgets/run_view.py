"""One run, as an overview whose claims can be stepped through, or as its timeline."""

import asyncio
from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from engine.dossier import Dossier
from engine.ledger.queries import Queries
from engine.runs import Status
from geode_tui.views.overview import claim_rows, overview_rows
from geode_tui.views.rows import Detail, Row
from geode_tui.views.timeline import observation_detail, timeline_rows
from geode_tui.widgets.document import Document


class RunView(Vertical):
    def __init__(self, ledger: Queries, key_for: Callable[[str], str]) -> None:
        super().__init__()
        self.dossier: Dossier | None = None
        """What is on the screen. A decision is tied to this, never to a later reading."""
        self.left_out: set[str] = set()
        self.edited = ""
        self.on_timeline = False
        self.document = Document(id="run")
        self._source = Document(id="source")
        self._ledger = ledger
        self._key_for = key_for
        self._stop = -1

    def compose(self) -> ComposeResult:
        yield self.document
        yield self._source

    async def load(self, run_id: str | None) -> None:
        """Show a run. The place in it is kept if it is the one already shown."""
        same = self.dossier is not None and self.dossier.run.id == run_id
        if run_id is None:
            self.dossier, self.display = None, False
            return
        if (
            same
            and self.dossier
            and self._ledger.last_event(run_id) == self.dossier.timeline[-1].id
        ):
            return
        dossier, rows = await asyncio.to_thread(
            self._read, run_id, self.left_out if same else set()
        )
        if not same or (self.dossier and self.dossier.answer != dossier.answer):
            self.left_out, self.edited, self._stop = set(), "", -1
            self.document.scroll_home(animate=False, immediate=True)
        self.dossier, self.display = dossier, True
        self.left_out &= {change.path for change in dossier.run.changes}
        self._draw(rows)

    def redraw(self) -> None:
        if self.dossier:
            self._draw(self._rows(self.dossier, self.left_out))

    def toggle_timeline(self) -> None:
        self.on_timeline, self._stop = not self.on_timeline, -1
        self.redraw()
        self.document.scroll_home(animate=False, immediate=True)

    def step(self, direction: int) -> None:
        if self.dossier and (
            stops := len(self.document.rows if self.on_timeline else self.dossier.claims)
        ):
            first = 0 if self.on_timeline else self._claim()
            self._stop = (self._stop + direction) % stops if self._stop >= 0 else first
            self._point(scroll=True)

    def detail(self) -> Detail | None:
        """What the claim or event under the cursor opens."""
        if self.dossier is None:
            return None
        if self.on_timeline:
            return self.document.rows[self._stop].opens if self._stop >= 0 else None
        claim = self.dossier.claims[self._claim()] if self.dossier.claims else None
        return (
            observation_detail(claim.observation, claim.line_number)
            if claim and claim.observation
            else None
        )

    def _read(self, run_id: str, left_out: set[str]) -> tuple[Dossier, list[Row]]:
        known = self.dossier
        if known and known.run.id == run_id:
            dossier = known.caught_up(self._ledger)
        else:
            dossier = Dossier.load(self._ledger, run_id)
        return dossier, self._rows(dossier, left_out)

    def _rows(self, dossier: Dossier, left_out: set[str]) -> list[Row]:
        if self.on_timeline:
            return timeline_rows(dossier.timeline)
        return overview_rows(dossier, 60, left_out)

    def _draw(self, rows: list[Row]) -> None:
        if self.dossier:
            run, view = self.dossier.run, "timeline" if self.on_timeline else "overview"
            if run.status is Status.HELD and run.verdict and not run.verdict.admitted:
                view += f" · {self._key_for('judge_again')} judges it again"
            self.border_title = Content(f"Run {run.id} · {view}")
            self.document.show(rows)
            self._point(scroll=False)

    def _claim(self) -> int:
        """Before the first step, the claim on show is the first that was not seen."""
        claims = self.dossier.claims if self.dossier else []
        first_unseen = next((i for i, claim in enumerate(claims) if claim.mark == "unseen"), 0)
        return min(self._stop, len(claims) - 1) if self._stop >= 0 else first_unseen

    def _point(self, *, scroll: bool) -> None:
        claims = self.dossier.claims if self.dossier and not self.on_timeline else []
        self._source.display = bool(claims)
        if not claims:
            on_event = self.on_timeline and self._stop >= 0
            self.document.point_at(self._stop if on_event else None, scroll=scroll)
            return
        number = self._claim()
        role = f"claim-{number}" if self._stop >= 0 else ""
        rows = enumerate(self.document.rows)
        index = next((i for i, row in rows if any(role in r.split() for _, r in row.spans)), None)
        self.document.point_at(index if role else None, role, scroll=scroll)
        self._source.border_title = Content(f"Claim {number + 1} of {len(claims)}")
        self._source.show(claim_rows(claims[number]))
