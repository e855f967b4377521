"""The help screen, made from the table of actions."""

from collections.abc import Mapping

from geode_tui.views.labels import MARKS
from geode_tui.views.rows import Detail, Row, heading, row
from geode_tui.workbench.actions import ACTIONS, SCOPE_TITLES, keys_of
from geode_tui.workbench.dialogs import Reader


def help_screen(keymap: Mapping[str, str], page: str) -> Reader:
    """`page` is the name of the page in view."""
    return Reader(Detail("Keys", lambda: help_rows(keymap)))


def help_rows(keymap: Mapping[str, str]) -> list[Row]:
    rows = []
    for scope, title in SCOPE_TITLES.items():
        rows += heading(title)
        for action in (action for action in ACTIONS if action.scope == scope):
            keys = " ".join(keys_of(action.name, keymap)) or "palette"
            rows.append(row((f"{keys:<19}", "accent"), action.help, indent=19))
    rows += heading("Claims", ("marked by the judge; code checks its quotations", "dim"))
    rows += [row(f"{sign} ", (words, mark)) for mark, (sign, words, _) in MARKS.items()]
    rows += heading("Verdicts")
    rows.append(row("An LLM judge's figures are its own estimates, and are not calibrated."))
    return rows[1:]
