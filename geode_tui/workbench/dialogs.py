"""Questions that the person has asked for. Nothing opens one of these on its own."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, ProgressBar, Static

from engine.base.text import byte_size
from geode_tui.views.rows import Detail, literal
from geode_tui.workbench.intent import Intent
from geode_tui.workbench.widgets.document import Document
from geode_tui.workbench.widgets.key_bar import KeyBar
from geode_tui.workbench.widgets.text_area import PlainTextArea

T = TypeVar("T")


def content(text: str) -> Content:
    return Content("\n".join(map(literal, text.split("\n"))))


class Dialog(ModalScreen[T | None]):
    """Escape always answers None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Close")]

    def __init__(self, title: str, note: str = "") -> None:
        super().__init__()
        self._heading = title
        self._note = note

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as frame:
            frame.border_title = content(self._heading)
            if self._note:
                yield Static(content(self._note), id="note")
            yield from self.body()
            yield KeyBar()

    def body(self) -> ComposeResult:
        yield from ()


class Confirm(Dialog[bool]):
    """Takes `y`, which is not the key that opened it, so a key held down confirms nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n", "dismiss", "No"),
    ]

    def __init__(self, title: str, note: str = "") -> None:
        super().__init__(title, note)
        self._intent = Intent()

    def on_key(self, event: events.Key) -> None:
        """Nor does a `y` in the middle of a sentence that was typed on the wrong page."""
        if event.is_printable and event.key not in "yn":
            self._intent.saw_key(event.key, None)
        if event.key == "y" and self._intent.is_typing:
            event.stop()


class OneLine(Input):
    """An input for one line, into which any text can be pasted."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "Go on")]

    def _on_paste(self, event: events.Paste) -> None:
        """Input would keep only the first line."""
        event.text = literal(" ".join(event.text.splitlines()))


class Ask(Dialog[str]):
    """One line of text."""

    def __init__(self, title: str, note: str = "", value: str = "", secret: bool = False) -> None:
        super().__init__(title, note)
        self._input = OneLine(literal(value), password=secret, compact=True)
        self._input.cursor_blink = False

    def body(self) -> ComposeResult:
        yield self._input

    @on(Input.Submitted)
    def _answer(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class _NoteBox(PlainTextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.finish", "Send"),
        Binding("ctrl+j,shift+enter", "new_line", "New line"),
    ]

    def action_new_line(self) -> None:
        self.insert("\n")


class Note(Dialog[str]):
    """A note or a reason, of any number of lines."""

    DEFAULT_CSS = """
    Note TextArea, Note TextArea:focus {
        height: auto;
        min-height: 3;
        max-height: 12;
        margin-top: 1;
        padding: 0 1;
        border: none;
    }
    """

    def __init__(self, title: str, note: str = "", value: str = "") -> None:
        super().__init__(title, note)
        self.editor = _NoteBox(value)

    def body(self) -> ComposeResult:
        yield self.editor

    def on_mount(self) -> None:
        self.editor.move_cursor(self.editor.document.end)

    def action_finish(self) -> None:
        self.dismiss(self.editor.text)


class Correction(Note):
    """A note on an answer, which the person may have every later task told."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "remember", "Remember this")]
    DEFAULT_CSS = "Correction #remember { margin-top: 1; }"

    remember = False

    def body(self) -> ComposeResult:
        yield from super().body()
        yield Static(self._remember_line(), id="remember")

    def action_remember(self) -> None:
        self.remember = not self.remember
        self.query_one("#remember", Static).update(self._remember_line())

    def _remember_line(self) -> Content:
        box, look = ("[x]", "bold $accent") if self.remember else ("[ ]", "$quiet")
        return Content.styled(f"{box} Remember this for every task in this folder", look)


class AnswerEditor(Dialog[str]):
    """Edits an answer, to be approved in that form."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "finish", "Approve this text")]

    def __init__(self, title: str, text: str) -> None:
        super().__init__(title)
        self.editor = PlainTextArea(text)

    def body(self) -> ComposeResult:
        yield self.editor

    def action_finish(self) -> None:
        self.dismiss(self.editor.text)


class Pick(Dialog[int]):
    """One of several options, each a label and a remark. Answers its index."""

    def __init__(
        self, title: str, options: Sequence[tuple[str, str]], note: str = "", start: int = 0
    ) -> None:
        super().__init__(title, note)
        self._options, self._start = options, start

    def body(self) -> ComposeResult:
        yield OptionList(
            *(
                Content.assemble(literal(label), "  ", (literal(remark), "$quiet"))
                for label, remark in self._options
            ),
            compact=True,
        )

    def on_mount(self) -> None:
        self.query_one(OptionList).highlighted = self._start

    @on(OptionList.OptionSelected)
    def _answer(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


class Reader(Dialog[bool]):
    """The whole of something long."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "page(1)", "Down"),
        Binding("b", "page(-1)", "Up"),
        Binding("q,enter", "dismiss", show=False),
    ]

    def __init__(self, detail: Detail) -> None:
        super().__init__(detail.title)
        self._start = detail.start
        self._document = Document(detail.rows())
        self._document.can_focus = True

    def body(self) -> ComposeResult:
        yield self._document

    def on_mount(self) -> None:
        if self._start:
            self.call_after_refresh(self._document.point_at, self._start)

    def action_page(self, direction: int) -> None:
        self._document.page(direction)


class ReadThenConfirm(Reader):
    """A long request, which can be allowed only once it has been scrolled to its end."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+y", "agree", "Allow, once read to the end")
    ]

    def action_agree(self) -> None:
        if self._document.is_vertical_scroll_end and self._document.size:
            self.dismiss(True)


class Downloading(Dialog[None]):
    """Shows a download's progress."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def body(self) -> ComposeResult:
        yield ProgressBar()
        yield Static(id="amount")

    def advance(self, done: int, total: int) -> None:
        for bar in self.query(ProgressBar):
            bar.update(progress=done, total=total)
            self.query_one("#amount", Static).update(f"{byte_size(done)} of {byte_size(total)}")
