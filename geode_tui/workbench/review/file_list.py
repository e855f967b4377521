"""The list of a run's changed files. Its cursor is the diff's."""

from collections import Counter
from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from engine.records.runs import FileChange
from geode_tui.views.review.files import file_row
from geode_tui.workbench.review.diff_view import DiffView
from geode_tui.workbench.review.shown_run import ShownRun
from geode_tui.workbench.review.viewport import Viewport


class FileList(Viewport):
    """Shows the files of a `DiffView`, and which of them approving would apply."""

    @dataclass
    class Chosen(Message):
        index: int

    def __init__(self, diff: DiffView) -> None:
        super().__init__()
        self._diff = diff
        self._top, self._title = 0, ""
        self._drawn_for: tuple[object, ...] = ()

    def follow(self) -> None:
        """Bring the diff's file into view, with a neighbour on each side if there is room."""
        current, height = self._diff.place.file, self.size.height
        margin = int(height > 2)
        self._top = max(min(self._top, current - margin), current + margin + 1 - height)
        self.draw()

    def slide(self, lines: int) -> None:
        self._top += lines
        self.draw()

    def on_resize(self) -> None:
        self.follow()

    def draw(self) -> None:
        if (pages := self._diff.pages) is None:
            return
        shown, entries = pages.shown, pages.entries
        self._top = max(min(self._top, len(entries) - self.size.height), 0)
        if self._drawn_for != (pages, self._top, self.size):
            self._drawn_for = pages, self._top, self.size
            visible = entries[self._top : self._top + self.size.height]
            comments = Counter(comment.path for comment in shown.comments)
            width = self.size.width - 1
            self.update([file_row(c, _box(shown, c), comments[c.path], width) for c in visible])
        cursor = self._diff.place.file - self._top if self._diff.display else None
        if cursor != self.cursor:
            self.point_at(cursor, scroll=False)
        name = "Changed since you sent it back" if self._diff.since_send_back else "Files"
        if (title := f"{name} {len(entries):,}") != self._title:
            self._title, self.border_title = title, Content(title)

    def row_clicked(self, index: int) -> None:
        self.post_message(self.Chosen(self._top + index))


def _box(shown: ShownRun, change: FileChange) -> str:
    if not shown.is_open_to_choices:
        return ""
    if change.left_out:
        return "[ ] "
    file = shown.file(change.path)
    return "[~] " if file and file.left_out_hunks else "[x] "
