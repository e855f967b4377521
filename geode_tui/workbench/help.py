"""The help screen, made from the table of actions. It starts with the page in view."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from geode_tui.views.labels import MARKS
from geode_tui.views.rows import Detail, Row, heading, row
from geode_tui.views.search import marked
from geode_tui.workbench.actions import ACTIONS, PAGE_SCOPES, SCOPE_TITLES, keys_of
from geode_tui.workbench.actions.action import Action
from geode_tui.workbench.dialogs import OneLine, Reader

Entry = tuple[str, str]
"""Keys or a term, and what that does or means."""

TERM_WIDTH = 19
WORDS: Sequence[Entry] = (
    ("Draft", "The agent's changes. Your files stay as they are until the answer is delivered"),
    ("Judge", "A second model, which checks the answer against what the tools showed"),
    ("LLM judge", "A chat model as judge. Its figures are its own estimates, and not calibrated"),
    ("Jev", "A decision model: it writes no text, and gives a probability for each verdict"),
    ("supported", "The evidence shows what the answer says"),
    ("contradicted", "The evidence conflicts with the answer, or the work with your request"),
    ("insufficient", "Something that matters is not shown"),
    ("Repair", "An answer that does not pass goes back to the agent, twice at most"),
    ("Held", "Waiting for you. Nothing has been delivered"),
    ("Not done", "The answer truthfully says what stopped the work, or asks you something"),
    ("Lesson", "A correction of yours that later tasks are told"),
)
_CLAIMS = {
    "shown": "A claim that the judge found in the evidence",
    "unshown": "A claim that the evidence does not show",
    "contradicted": "A claim that the evidence conflicts with",
}


class Help(Reader):
    """Every key and term, narrowed by whatever is typed after `/`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("slash", "search", "Search")]
    AUTO_FOCUS = "Document"
    DEFAULT_CSS = "Help Document { margin-top: 1; }"

    def __init__(self, keymap: Mapping[str, str], page: str) -> None:
        self._sections = sections(keymap, page)
        super().__init__(Detail("Help", lambda: help_rows(self._sections, "")))
        self._search = OneLine(placeholder="Press / to search", compact=True)
        self._search.cursor_blink = False

    def body(self) -> ComposeResult:
        yield self._search
        yield from super().body()

    def action_search(self) -> None:
        self.set_focus(self._search)

    @on(Input.Changed)
    def _narrow(self, changed: Input.Changed) -> None:
        self._document.show(help_rows(self._sections, changed.value))
        self._document.scroll_home(animate=False)

    @on(Input.Submitted)
    def _go_to_results(self) -> None:
        self.set_focus(self._document)


def sections(keymap: Mapping[str, str], page: str) -> dict[str, Sequence[Entry]]:
    """The page's own keys, then those that work anywhere, the terms, and the other pages."""

    def of_scopes(scopes: Sequence[str]) -> dict[str, Sequence[Entry]]:
        return {
            SCOPE_TITLES[scope]: [
                _entry(action, keymap) for action in ACTIONS if action.scope == scope
            ]
            for scope in scopes
        }

    claims = [(f"{sign} {word}", _CLAIMS[mark]) for mark, (sign, word, _) in MARKS.items()]
    first = of_scopes([*PAGE_SCOPES[page], "app"])
    return first | {"What the words mean": [*WORDS, *claims]} | of_scopes(list(SCOPE_TITLES))


def _entry(action: Action, keymap: Mapping[str, str]) -> Entry:
    """With the label from the key bar, since that is the word that a person will search for."""
    keys = " ".join(keys_of(action.name, keymap)) or action.command
    has_label = action.label.casefold() in action.help.casefold()
    return keys, action.help if has_label else f"{action.label}. {action.help}"


def help_rows(titled: Mapping[str, Sequence[Entry]], query: str) -> list[Row]:
    rows, words = [], query.casefold().split()
    for title, entries in titled.items():
        found = [
            row(
                *marked(f"{term:<{TERM_WIDTH - 1}} ", query, "accent"),
                *marked(meaning, query),
                indent=TERM_WIDTH,
            )
            for term, meaning in entries
            if all(word in f"{title} {term} {meaning}".casefold() for word in words)
        ]
        if found:
            rows += [*heading(title), *found]
    return rows[1:] or [row(("Nothing here has those words.", "dim"))]
