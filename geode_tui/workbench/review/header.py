"""The two lines above a run's tabs."""

from collections.abc import Sequence

from geode_tui.views.review.files import line_counts
from geode_tui.views.review.header import Tab, headline, headline_facts, tab_row
from geode_tui.views.rows import Span
from geode_tui.workbench.review.shown_run import ShownRun
from geode_tui.workbench.review.viewport import Clickable, Viewport


class Header(Viewport, Clickable):
    """The run in brief, and the names of the tabs, which can be clicked."""

    def __init__(self) -> None:
        super().__init__(id="header")
        self._request = ""
        self._facts: Sequence[Span] = ()
        self._line_counts: Sequence[Span] = ()
        self._tab: Tab = "summary"
        self._notes: Sequence[Span] = ()

    def show_run(self, shown: ShownRun) -> None:
        self._request = shown.detail.run.request
        self._facts = headline_facts(shown.detail, shown.attempts, len(shown.comments))
        self._line_counts = line_counts(shown.detail.run.changes)
        self.draw()

    def show_tab(self, tab: Tab, notes: Sequence[Span]) -> None:
        self._tab, self._notes = tab, notes
        self.draw()

    def draw(self) -> None:
        width = self.size.width
        tabs = tab_row(self._tab, self._line_counts, self._notes, width)
        self.update([headline(self._request, self._facts, width), tabs])
