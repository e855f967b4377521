"""Where tasks are typed: several lines, with history and `@path` completion."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from unicodedata import normalize

from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import TextArea

from engine.base.text import printable
from geode_tui.views.rows import literal
from geode_tui.workbench.actions import bindings

_PATH_AT_CURSOR = re.compile(r"(?<!\S)@([^@]*)$")


def completions(workspace: Path, typed: str) -> list[str]:
    """Names in the folder typed so far that start with the rest. Folders end in `/`."""
    folder, _, start = typed.rpartition("/")
    with suppress(OSError, ValueError), os.scandir(workspace / folder.lstrip("/")) as entries:
        # macOS stores an accent apart from its letter, and a keyboard types the two as one.
        names = (normalize("NFC", entry.name) + "/" * entry.is_dir() for entry in entries)
        return sorted(
            name for name in names if name.startswith(start) and (start or name[0] != ".")
        )
    return []


class PlainTextArea(TextArea):
    """TextArea draws escape codes as they are, so none may get into it."""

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
        event.text = printable(re.sub("\r\n?", "\n", event.text))


class TaskBox(PlainTextArea):
    BINDINGS: ClassVar[list[BindingType]] = bindings("task")

    @dataclass
    class Submitted(Message):
        text: str

    @dataclass
    class Scrolled(Message):
        direction: int

    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.earlier: list[str] = []
        """Tasks to recall, newest first."""
        self._recalled = -1
        self._unsent = ""
        super().__init__()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("select_line", "select_all")  # their keys, F6 and F7, open pages

    def put(self, text: str) -> None:
        self.text = printable(text)
        self.move_cursor(self.document.end)

    def action_submit(self) -> None:
        text, self._recalled = self.text, -1
        if text.strip():
            self.earlier.insert(0, text)
            self.put("")
        self.post_message(self.Submitted(text))

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_complete(self) -> None:
        if self.suggestion:
            self.insert(self.suggestion)

    def action_older(self) -> None:
        if self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall(self._recalled + 1)
        else:
            self.action_cursor_up()

    def action_newer(self) -> None:
        if self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(self._recalled - 1)
        else:
            self.action_cursor_down()

    def action_loop_up(self) -> None:
        self.post_message(self.Scrolled(-1))

    def action_loop_down(self) -> None:
        self.post_message(self.Scrolled(1))

    def update_suggestion(self) -> None:
        line, column = self.cursor_location
        typed = _PATH_AT_CURSOR.search(self.document[line][max(column - 500, 0) : column])
        names = completions(self.workspace, typed[1]) if typed else []
        known = len(typed[1].rpartition("/")[2]) if typed else 0
        self.suggestion = literal(os.path.commonprefix(names)[known:])  # noqa: RUF071
        if len(names) > 1 or self.border_subtitle:
            self.border_subtitle = Content(literal("  ".join(names[:12])) if len(names) > 1 else "")

    def _recall(self, place: int) -> None:
        if -1 <= place < len(self.earlier):
            if self._recalled == -1:
                self._unsent = self.text
            self._recalled = place
            self.put(self._unsent if place == -1 else self.earlier[place])
