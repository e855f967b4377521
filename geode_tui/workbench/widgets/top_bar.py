"""A tab for each page, and the workspace."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.widget import Widget

from geode_tui.views.rows import literal
from geode_tui.workbench.panes import PAGES

SHORTEST_PLACE = 16
AMPLE_PLACE = 32
"""No optional tab shortens the place to less than this."""


class TopBar(Widget):
    """With too little room it drops the optional tabs, then the place, then keys from the right."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._current, self._place = "", ""
        self._keys: Mapping[str, str] = {}
        self._badges: Mapping[str, str] = {}
        self._ends: list[tuple[int, str]] = []

    def present(
        self, current: str, keys: Mapping[str, str], badges: Mapping[str, str], place: str
    ) -> None:
        if (current, keys, badges, place) != (self._current, self._keys, self._badges, self._place):
            self._current, self._keys, self._badges, self._place = current, keys, badges, place
            self.refresh()

    def render(self) -> Content:
        place = literal(self._place)
        line = self._tabs(list(PAGES), len(PAGES), " ")
        if self._room_beside(line) < min(cell_len(place), AMPLE_PLACE):
            line = self._needed_tabs()
        room = self._room_beside(line)
        if room < min(cell_len(place), SHORTEST_PLACE):
            return line
        if cell_len(place) > room:
            place = f"…{place[1 - room :]}"
        return Content.assemble(line, " " * (room + 1 - cell_len(place)), (place, "$quiet"))

    def _room_beside(self, tabs: Content) -> int:
        return self.size.width - tabs.cell_length - 2

    def _needed_tabs(self) -> Content:
        """The tabs that are never dropped, with as many of their keys as fit."""
        pages = [name for name in PAGES if PAGES[name].always_has_tab or name == self._current]
        for with_keys in range(len(pages), -1, -1):
            line = self._tabs(pages, with_keys, " ")
            if line.cell_length <= self.size.width:
                return line
        return self._tabs(pages, 0, "")

    def _tabs(self, pages: Sequence[str], with_keys: int, padding: str) -> Content:
        line, self._ends = Content(), []
        for number, page in enumerate(pages):
            title = PAGES[page].title
            key = f"{self._keys.get(page, '')} " if number < with_keys else ""
            badge = f" {self._badges[page]}" if page in self._badges else ""
            look = "bold $primary" if page == self._current else ""
            tab = Content.assemble(
                " ", (key, "$quiet"), (title, look), (badge, "bold $warning"), padding
            )
            line += tab.stylize_before("on $panel") if look else tab
            self._ends.append((line.cell_length, page))
        return line

    async def on_click(self, event: events.Click) -> None:
        if page := next((page for end, page in self._ends if event.x < end), None):
            await self.app.run_action(f"show('{page}')")
