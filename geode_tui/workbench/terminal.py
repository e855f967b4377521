"""What the workbench asks of the terminal itself: a title, a notification, a turn for an editor."""

import asyncio
import os
import shlex
import signal
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from engine.base.errors import UsageError
from engine.base.text import decode, shorten
from geode_tui.views.rows import literal

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_EDITORS_THAT_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


class TerminalWindow:
    """The window's title, which is put back on leaving, and its way of calling for attention."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._title = ""
        self._is_lent = False
        app.app_suspend_signal.subscribe(app, lambda _: self._lend(), immediate=True)
        app.app_resume_signal.subscribe(app, lambda _: self._take_back(), immediate=True)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._write(f"{'' if self._title else _SAVE_TITLE}\x1b]2;{literal(title)}\x07")
            self._title = title

    def restore_title(self) -> None:
        if self._title:
            self._write(_RESTORE_TITLE)
            self._title = ""

    def call_for_attention(self, text: str) -> None:
        """Ring the bell, and raise a desktop notification in the terminals that can."""
        self._write(f"\x1b]9;geode-tui: {literal(shorten(text, 200))}\x07\x07")

    def _lend(self) -> None:
        self._write(_RESTORE_TITLE if self._title else "")
        self._is_lent = True

    def _take_back(self) -> None:
        self._is_lent = False
        title, self._title = self._title, ""
        self.set_title(title)

    def _write(self, sequence: str) -> None:
        # Textual has no public way to send a sequence of one's own.
        if (driver := self._app._driver) and not self._is_lent:
            driver.write(sequence)


async def edit_text(app: App[Any], text: str, name: str = "message.md") -> str:
    """The text after the person has changed it in their own editor."""
    with tempfile.TemporaryDirectory(prefix="geode-tui-") as folder:
        path = Path(folder, name)
        path.write_text(text, encoding="utf-8")
        await run_editor(app, path)
        return decode(path.read_bytes())


async def run_editor(app: App[Any], path: Path, line: int = 1) -> None:
    """Hand the terminal to the person's own editor. Runs carry on meanwhile."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    takes_line = line > 1 and Path(editor.partition(" ")[0]).name in _EDITORS_THAT_TAKE_A_LINE
    command = f"{editor} {f'+{line} ' if takes_line else ''}{shlex.quote(str(path))}"
    # While the editor has the terminal, ctrl+c is meant for the editor alone.
    usual_handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with app.batch_update(), app.suspend():
            code = await (await asyncio.create_subprocess_shell(command)).wait()
    except SuspendNotSupported:
        raise UsageError("This terminal cannot be handed to an editor.") from None
    finally:
        signal.signal(signal.SIGINT, usual_handler)
    if code:
        raise UsageError(f"{editor} ended with code {code}, so nothing changed. Check $EDITOR.")
