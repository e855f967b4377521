"""Where tasks are typed: several lines, with history, commands, paths, pastes and images."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from textual import events, getters
from textual.binding import BindingType
from textual.message import Message

from engine.base.text import printable
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.conversation import suggestions
from geode_tui.workbench.conversation.attachments import LABEL, Attachments, dropped_image
from geode_tui.workbench.conversation.suggestions import Suggestion
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.widgets.text_area import PlainTextArea, pasted_text

_PATH_AT_CURSOR = re.compile(r"(?<!\S)@([^@]*)$")
_COMMAND = re.compile(r"/[\w-]*")

ListKind = Literal["commands", "paths", "history"]


class TaskBox(PlainTextArea):
    """The prompt. It chooses what to suggest, and its parent shows the list."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("task")

    app = getters.app(ResilientApp)

    @dataclass
    class Submitted(Message):
        text: str
        """As it stood in the box, with labels for its attachments."""

    @dataclass
    class CommandChosen(Message):
        name: str

    @dataclass
    class Scrolled(Message):
        direction: int

    class DetailsToggled(Message):
        """The person wants the agent's steps unfolded, or folded again."""

    class AttemptsWanted(Message):
        """The person wants to say how many attempts the next task gets."""

    @dataclass
    class Suggested(Message):
        kind: ListKind | None
        choices: Sequence[Suggestion]
        chosen: int

    def __init__(self, workspace: Path, commands: Callable[[], Sequence[Suggestion]]) -> None:
        self.workspace = workspace
        self.earlier: list[str] = []
        """Tasks to recall, newest first."""
        self.known_paths: Sequence[str] = ()
        self.attachments = Attachments()
        self.has_thread = False
        self.starts_a_run = True
        """Whether its text would start a run, and not add to one."""
        self._commands = commands
        self._recalled = -1
        self._unsent = ""
        self._listing: ListKind | None = None
        self._choices: Sequence[Suggestion] = ()
        self._chosen = 0
        super().__init__()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "toggle_details":
            return self.has_thread
        if action == "choose_attempts":
            return self.starts_a_run
        if action == "close_list":
            return self._listing is not None
        return action not in ("select_line", "select_all")  # their keys, F6 and F7, open pages

    def put(self, text: str) -> None:
        self.text = printable(text)
        self.move_cursor(self.document.end)
        self.action_close_list()

    def put_away(self) -> None:
        """Empty the box. What it held can be recalled."""
        if self.text.strip():
            self.earlier.insert(0, self.text)
        self._recalled = -1
        self.put("")

    def take_paste(self, text: str) -> None:
        if image := dropped_image(text):
            with self.app.faults_shown():
                text = self.attachments.add_image(image.read_bytes())
        self.replace(
            self.attachments.add_paste(text), *self.selection, maintain_selection_offset=False
        )

    async def _on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.take_paste(pasted_text(event))

    def action_submit(self) -> None:
        is_whole_path = self._choices and self._choices[self._chosen].text == self._typed_path()
        if self._listing == "commands" and self._choices:
            chosen = self.CommandChosen(self._choices[self._chosen].text)
            self.put("")
            self.post_message(chosen)
        elif self._choices and not is_whole_path:
            self.action_complete()
        elif self._listing == "history":
            self.action_close_list()
        elif _COMMAND.fullmatch(self.text.strip()):
            self.app.tell(f"There is no command {self.text.strip()} here. / lists them.", "warning")
        else:
            self.post_message(self.Submitted(self.text))
            self.put_away()

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_complete(self) -> None:
        if not self._choices:
            return
        choice = self._choices[self._chosen].text
        if self._listing == "paths":
            line, column = self.cursor_location
            start = line, column - len(self._typed_path() or "")
            ending = "" if choice.endswith("/") else " "
            self.replace(
                printable(choice) + ending, start, (line, column), maintain_selection_offset=False
            )
        else:
            self.put(choice)
        self.update_suggestion()

    def choose(self, index: int) -> None:
        """Take a line of the list, as a click on it does."""
        if index < len(self._choices):
            self._chosen = index
            self.action_submit()

    def action_close_list(self) -> None:
        self._list(None, ())

    def action_search_history(self) -> None:
        self._list("history", suggestions.matching_tasks(self.text, self.earlier))

    def action_older(self) -> None:
        if self._choices:
            self._list(self._listing, self._choices, self._chosen - 1)
        elif self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall(self._recalled + 1)
        else:
            self.action_cursor_up()

    def action_newer(self) -> None:
        if self._choices:
            self._list(self._listing, self._choices, self._chosen + 1)
        elif self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(self._recalled - 1)
        else:
            self.action_cursor_down()

    def action_delete_left(self) -> None:
        """An attachment's label goes whole."""
        line, column = self.cursor_location
        before = self.document[line][:column]
        label = LABEL.fullmatch(before, max(before.rfind("["), 0))
        if label and label[0] in self.attachments and self.selection.is_empty:
            self.delete((line, label.start()), (line, column))
        else:
            super().action_delete_left()

    def action_loop_up(self) -> None:
        self.post_message(self.Scrolled(-1))

    def action_loop_down(self) -> None:
        self.post_message(self.Scrolled(1))

    def action_toggle_details(self) -> None:
        self.post_message(self.DetailsToggled())

    def action_choose_attempts(self) -> None:
        self.post_message(self.AttemptsWanted())

    def action_paste_image(self) -> None:
        self.app.in_background(self._paste_image)

    async def _paste_image(self) -> None:
        from geode_tui.workbench.clipboard import clipboard_image

        if data := await asyncio.to_thread(clipboard_image):
            self.insert(self.attachments.add_image(data))
        else:
            self.app.tell("No image could be read from the clipboard. Drop its file here instead.")

    def action_write_in_editor(self) -> None:
        self.app.in_background(self._write_in_editor)

    async def _write_in_editor(self) -> None:
        from geode_tui.workbench.terminal import edit_text

        edited = await edit_text(self.app, self.attachments.expanded(self.text))
        self.put(edited.removesuffix("\n"))

    def update_suggestion(self) -> None:
        """TextArea calls this after each edit."""
        if self._listing == "history":
            self.action_search_history()
        elif _COMMAND.fullmatch(self.text):
            self._list("commands", suggestions.matching_commands(self.text, self._commands()))
        elif (typed := self._typed_path()) is not None:
            paths = suggestions.matching_paths(typed, self.workspace, self.known_paths)
            self._list("paths" if paths or " " not in typed else None, paths)
        else:
            self.action_close_list()

    def watch_selection(self) -> None:
        if self._listing == "paths":
            self.update_suggestion()

    def _typed_path(self) -> str | None:
        line, column = self.cursor_location
        typed = _PATH_AT_CURSOR.search(self.document[line][max(column - 500, 0) : column])
        return typed[1] if typed else None

    def _list(self, kind: ListKind | None, choices: Sequence[Suggestion], chosen: int = 0) -> None:
        if kind or self._listing:
            self._listing, self._choices = kind, choices
            self._chosen = chosen % len(choices) if choices else 0
            self.post_message(self.Suggested(kind, choices, self._chosen))

    def _recall(self, place: int) -> None:
        if -1 <= place < len(self.earlier):
            if self._recalled == -1:
                self._unsent = self.text
            self._recalled = place
            self.put(self._unsent if place == -1 else self.earlier[place])
