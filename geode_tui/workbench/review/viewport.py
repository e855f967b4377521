"""Documents that know what was clicked, or that hold only the rows on the screen."""

from dataclasses import dataclass

from textual import events
from textual.message import Message

from geode_tui.views.rows import Row, cut
from geode_tui.workbench.widgets.document import Document

LINES_A_WHEEL_STEP = 3


def has_role(row: Row, role: str) -> bool:
    return any(role in roles.split() for _, roles in row.spans)


class Clickable(Document):
    """Tells of a click on text with a role such as `claim-3` or `tab-diff`."""

    @dataclass
    class Clicked(Message):
        kind: str
        name: str

    def on_resize(self) -> None:
        """Text that is picked out stays in view when its evidence takes some of the room."""
        if self.selected_role and (index := self.first_row_with(self.selected_role)) is not None:
            self.call_after_refresh(self.point_at, index, self.selected_role)

    def first_row_with(self, role: str) -> int | None:
        return next((n for n, row in enumerate(self.rows) if has_role(row, role)), None)

    def on_click(self, event: events.Click) -> None:
        place, index = event.style.meta.get("offset", (0, len(self.rows)))
        if self.text_selection or index >= len(self.rows):
            return
        for _, roles in cut(self.rows[index].spans, place, place + 1):
            for kind, _, name in (role.partition("-") for role in roles.split() if "-" in role):
                self.post_message(self.Clicked(kind, name))


class Viewport(Document, inherit_bindings=False):
    """A view of something too long to turn into rows. `draw` shows the part that fits."""

    DEFAULT_CSS = "Viewport { overflow: hidden hidden; }"

    def draw(self) -> None:
        """Called when the size has changed."""

    def update(self, rows: list[Row]) -> None:
        """Show rows of one line each. Only those that differ are painted."""
        if len(rows) != len(self.rows) or self.virtual_size.width != self._width:
            self.show(rows)
            return
        for index, row in enumerate(rows):
            if row != self.rows[index]:
                self.rows[index] = row
                self.refresh_line(index)

    def slide(self, lines: int) -> None:
        """Move the view, as the mouse wheel does."""

    def on_resize(self) -> None:
        self.draw()

    def on_mouse_scroll_down(self) -> None:
        self.slide(LINES_A_WHEEL_STEP)

    def on_mouse_scroll_up(self) -> None:
        self.slide(-LINES_A_WHEEL_STEP)
