"""The keys that apply right now, as many as fit. Help always fits."""

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from geode_tui.views.rows import literal
from geode_tui.workbench.actions import ACTIONS

_ORDER = {action.name: (action.scope == "app", place) for place, action in enumerate(ACTIONS)}
_WORTH = {"save": -3, "copy": -2, "submit": -2, "choose_files": -1, "new_line": -1, "show_help": 1}
"""Which keys go first when there is no room. Among equals, the last goes."""


class KeyBar(Widget):
    """One widget, where Textual's footer builds one for each key whenever the keys change."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._ends: list[tuple[int, str]] = []
        self._facts = ""

    def show_facts(self, facts: str) -> None:
        """Text to stand before the keys, which then go to the right."""
        if facts != self._facts:
            self._facts = facts
            self.refresh()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        active = [b.binding for b in self.screen.active_bindings.values() if b.binding.show]
        first_keys: dict[str, Binding] = {}
        for binding in active:
            first_keys.setdefault(binding.action, binding)
        ordered = sorted(first_keys.values(), key=lambda b: _ORDER.get(b.id or "", (False, 0)))
        hints = [
            (
                Content.assemble(
                    (self.app.get_key_display(b), "bold $accent"), f" {b.description}  "
                ),
                b,
            )
            for b in ordered
        ]
        line = Content.styled(f"{literal(self._facts)}  " if self._facts else "", "$quiet")
        room = self.size.width + 2 - line.cell_length
        while sum(hint.cell_length for hint, _ in hints) > room and len(hints) > 1:
            hints.remove(min(reversed(hints), key=lambda hint: _WORTH.get(hint[1].id or "", 0)))
        if self._facts:
            line = line.pad_right(max(room - sum(hint.cell_length for hint, _ in hints), 0))
        self._ends = [(line.cell_length - 1, "")]
        for hint, binding in hints:
            line += hint
            self._ends.append((line.cell_length, binding.key))
        return line.rstrip()

    def on_click(self, event: events.Click) -> None:
        if key := next((key for end, key in self._ends if event.x <= end), None):
            self.app.simulate_key(key)
