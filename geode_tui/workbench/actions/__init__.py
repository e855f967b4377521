"""Every action of the workbench. Bindings, the palette, help and the manual come from here."""

from collections.abc import Mapping

from textual.binding import Binding, BindingType

from geode_tui.workbench.actions import (
    cases,
    conversation,
    lab,
    ledger,
    review,
    schedules,
    settings,
)
from geode_tui.workbench.actions.action import Action

_PARTS = (conversation, review, ledger, schedules, lab, cases, settings)

SCOPE_TITLES: dict[str, str] = {
    scope: title for part in _PARTS for scope, title in part.SCOPES.items()
}
PAGE_SCOPES: dict[str, list[str]] = {
    "loop": [scope for scope in conversation.SCOPES if scope != "app"],
    "review": [*review.SCOPES],
    "ledger": [*ledger.SCOPES, *review.SCOPES],
    "schedules": [*schedules.SCOPES],
    "lab": [*lab.SCOPES],
    "cases": [*cases.SCOPES],
    "settings": [*settings.SCOPES],
}
"""The scopes whose keys work on each page, besides `app`."""
ACTIONS: tuple[Action, ...] = tuple(action for part in _PARTS for action in part.ACTIONS)
BY_NAME = {action.name: action for action in ACTIONS}

_KEY_NAMES = {
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "left_curly_bracket": "{",
    "right_curly_bracket": "}",
    "less_than_sign": "<",
    "greater_than_sign": ">",
    "vertical_line": "|",
    "question_mark": "?",
    "plus": "+",
    "minus": "-",
    "slash": "/",
    "escape": "esc",
}


def bindings(*scopes: str) -> list[BindingType]:
    return [
        Binding(
            action.keys or f"unbound_{action.name}",  # a key map can only move a binding
            action.call,
            action.label,
            show=action.in_footer,
            tooltip=action.help,
            id=action.name,
            # Handled in order with the keys around it, so that those after it reach the new page.
            priority=action.scope in ("app", "card") and "escape" not in action.keys,
        )
        for action in ACTIONS
        if action.scope in scopes
    ]


def keys_of(name: str, keymap: Mapping[str, str]) -> list[str]:
    """An action's keys as a person writes them."""
    keys = keymap.get(name, BY_NAME[name].keys).split(",")
    return [
        _KEY_NAMES.get(key.strip(), key.strip())
        for key in keys
        if key and not key.startswith("unbound")
    ]


def key_for(name: str, keymap: Mapping[str, str]) -> str:
    """The key to name in a hint."""
    return next(iter(keys_of(name, keymap)), "the palette")


def short_key(key: str) -> str:
    return key.replace("ctrl+", "^")
