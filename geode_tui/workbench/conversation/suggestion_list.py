"""The list that opens above the task box."""

from dataclasses import dataclass

from textual.message import Message

from engine.base.text import shorten
from geode_tui.views.rows import row
from geode_tui.workbench.conversation.task_box import TaskBox
from geode_tui.workbench.widgets.document import Document

_TITLES = {"commands": "Commands", "paths": "Files", "history": "Earlier tasks: type to search"}


class SuggestionList(Document):
    """Shows what the task box suggests. The keys stay with the box."""

    @dataclass
    class Clicked(Message):
        index: int

    def present(self, suggested: TaskBox.Suggested) -> None:
        self.display = suggested.kind is not None
        if suggested.kind is None:
            return
        self.border_title = _TITLES[suggested.kind]
        rows = [
            row(shorten(each.text, 300).ljust(19), " ", (each.remark, "dim"), clip=True)
            for each in suggested.choices
        ]
        self.show(rows or [row(("Nothing matches.", "dim"))])
        self.point_at(suggested.chosen if rows else None)

    def row_clicked(self, index: int) -> None:
        self.post_message(self.Clicked(index))
