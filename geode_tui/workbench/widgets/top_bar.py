"""A tab for each page, and the workspace."""

from collections.abc import Mapping

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.widget import Widget

from geode_tui.views.rows import literal
from geode_tui.workbench.panes import PAGES

TABS = {name: page.title for name, page in PAGES.items() if page.has_tab}


class TopBar(Widget):
    """With too little room it drops the place, then keys from the right, but never a tab."""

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
        forms = [*((keys, " ") for keys in range(len(TABS), -1, -1)), (0, "")]
        for with_keys, padding in forms:
            line = self._tabs(with_keys, padding)
            if line.cell_length <= self.size.width:
                break
        place, room = literal(self._place), self.size.width - line.cell_length - 2
        if room < min(cell_len(place), 16):
            return line
        if cell_len(place) > room:
            place = f"…{place[1 - room :]}"
        return Content.assemble(line, " " * (room + 1 - cell_len(place)), (place, "$quiet"))

    def _tabs(self, with_keys: int, padding: str) -> Content:
        line, self._ends = Content(), []
        for number, (page, title) in enumerate(TABS.items()):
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
