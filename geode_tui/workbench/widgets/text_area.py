"""A box for text of several lines."""

import re
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.widgets import TextArea

from engine.base.text import printable


def pasted_text(paste: events.Paste) -> str:
    return printable(re.sub("\r\n?", "\n", paste.text))


class PlainTextArea(TextArea):
    """TextArea draws escape codes as they are, so none may get into it."""

    # As in a shell, where ctrl+z suspends.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+underscore", "undo", show=False)]

    def __init__(self, text: str = "", *, id: str | None = None) -> None:
        super().__init__(printable(text), id=id, highlight_cursor_line=False)
        self.cursor_blink = False

    async def _on_key(self, event: events.Key) -> None:
        """Run our own bindings at once. Left to the app, they fall behind later letters."""
        active = None if event.is_printable else self.screen.active_bindings.get(event.key)
        if (
            active
            and active.node is self
            and await self.app.run_action(active.binding.action, self)
        ):
            event.prevent_default().stop()

    async def _on_paste(self, event: events.Paste) -> None:
        event.text = pasted_text(event)
