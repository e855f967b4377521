"""A list whose cursor moves over its items and skips the headings between them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual.message import Message

from geode_tui.views.rows import Row
from geode_tui.workbench.widgets.document import Document

T = TypeVar("T")


class ItemList(Document, Generic[T], can_focus=True, inherit_bindings=False):
    """The cursor stays with its item, which `identify` recognises, when the list is replaced."""

    @dataclass
    class Moved(Message):
        pass

    def __init__(self, identify: Callable[[T], Hashable], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._identify = identify
        self._items: dict[int, T] = {}
        """By the index of the row."""
        self.add_class("pane")

    @property
    def current(self) -> T | None:
        return None if self.cursor is None else self._items.get(self.cursor)

    def show_items(self, lines: Sequence[tuple[Row, T | None]], wanted: T | None = None) -> None:
        """If the current item is gone, the cursor goes to the one that now has its place."""
        wanted, place = wanted or self.current, self.cursor or 0
        self._items = {index: item for index, (_, item) in enumerate(lines) if item is not None}
        self.show([line for line, _ in lines])
        by_identity = {self._identify(item): index for index, item in self._items.items()}
        index = by_identity.get(self._identify(wanted)) if wanted else None
        if index is None:
            index = min(self._items, key=lambda each: abs(each - place), default=None)
        self.point_at(index, scroll=index != self.cursor)
        self.post_message(self.Moved())

    def step(self, direction: int) -> None:
        indexes = list(self._items)
        if self.cursor is not None:
            place = indexes.index(self.cursor) + direction
            self.row_clicked(indexes[min(max(place, 0), len(indexes) - 1)])

    def row_clicked(self, index: int) -> None:
        if index in self._items:
            self.point_at(index)
            self.post_message(self.Moved())
