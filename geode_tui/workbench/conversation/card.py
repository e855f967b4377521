"""The card under a thread that waits for a decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual import events
from textual.content import Content
from textual.message import Message

from geode_tui.views.rows import literal
from geode_tui.workbench.widgets.document import Document

if TYPE_CHECKING:
    from geode_tui.views.conversation.card import CardContent


@dataclass(frozen=True)
class CardChoice:
    """One of the choices on a card's lower edge. One with no key is only a hint."""

    label: str
    key: str = ""
    action: str = ""


class Card(Document):
    """Shows what to weigh, between a headline and the choices, which can be clicked too."""

    @dataclass
    class Chosen(Message):
        action: str

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[object, ...] = ()
        self._choice_ends: list[tuple[int, str]] = []

    def present(self, content: "CardContent | None", choices: Sequence[CardChoice] = ()) -> None:
        self.display = content is not None
        if content is None or self._shown == (content, choices):
            return
        self._shown = content, choices
        self.set_classes(f"-{content.tone}")
        self.border_title = Content(literal(content.headline))
        self.show(content.rows)
        self.scroll_home(animate=False)
        edge, self._choice_ends = Content(), []
        for choice in choices:
            if choice.key:
                edge += Content.assemble((choice.key, "bold $accent"), f" {choice.label}   ")
            else:
                edge += Content.styled(choice.label, "$quiet")
            self._choice_ends.append((edge.cell_length, choice.action))
        self.border_subtitle = edge.rstrip()

    def on_click(self, event: events.Click) -> None:
        if event.y == self.outer_size.height - 1:
            action = next((name for end, name in self._choice_ends if event.x <= end), "")
            if action:
                self.post_message(self.Chosen(action))
