"""Checks the keys that a person has set in config.toml."""

import re
from collections.abc import Mapping

from textual.keys import Keys, _character_to_key
from textual.widgets import TextArea

from geode_tui.workbench.actions import ACTIONS, BY_NAME

_NAMED = {key.value for key in Keys if "+" not in key.value} | {"space"}
_SPELLINGS = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown"}
_KEY = re.compile(r"((?:(?:ctrl|shift|alt|super)\+)*)(.+)", re.IGNORECASE)
_RUN_SCOPES = {"decide", "browse", "ledger", "diff", "queue"}
_GIVE_WAY = (
    *("toggle_details", "search_history", "thread_above", "thread_below", "approve_and_commit"),
    *("open_summary", "open_diff", "open_evidence", "next_attempt", "previous_attempt"),
    *(action.name for action in ACTIONS if action.scope in ("diff", "queue")),
)
"""These lose their usual key to any action that is given it. Each is in the palette too."""


def check_keymap(wanted: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The settings that can be used, in Textual's spelling, and a sentence for each that cannot."""
    keymap, problems = {}, []
    for name, typed in wanted.items():
        keys = [_spelled(key.strip()) for key in re.split(r"(?<=[^,+]),", typed) if key.strip()]
        if name not in BY_NAME:
            problems.append(f"[keys] has no action {name}.")
        elif None in keys:
            problems.append(f"[keys] {name}: {typed} is not a key.")
        else:
            keymap[name] = ",".join(filter(None, keys)) or f"unbound_{name}"
    # Giving one setting up returns its action to its usual key, which may clash in turn.
    while True:
        whole = keymap | _making_way(keymap)
        clashes = [(name, rival) for name in keymap if (rival := _rival(name, whole))]
        if not clashes:
            return whole, problems
        name, rival = clashes[0]
        problems.append(f"[keys] {name}: {keymap.pop(name)} is taken by {rival}.")


def _making_way(keymap: Mapping[str, str]) -> dict[str, str]:
    """The keys that are left to the actions that give way to these settings."""
    taken = {key for name in keymap for key in _new_keys(name, keymap)}
    left = {}
    for name in _GIVE_WAY:
        usual = BY_NAME[name].keys.split(",")
        if name not in keymap and taken.intersection(usual):
            left[name] = ",".join(key for key in usual if key not in taken) or f"unbound_{name}"
    return left


def _new_keys(name: str, keymap: Mapping[str, str]) -> set[str]:
    return set(keymap[name].split(",")) - set(BY_NAME[name].keys.split(","))


def _spelled(key: str) -> str | None:
    if not (parts := _KEY.fullmatch(key)):
        return None
    held, name = parts[1].lower(), parts[2]
    if len(name) == 1:
        return held + _character_to_key(name.lower() if held else name)
    name = _SPELLINGS.get(name.lower(), name.lower())
    signs = {_character_to_key(chr(code)) for code in range(33, 127)}
    return held + name if name in _NAMED | signs else None


def _rival(name: str, keymap: Mapping[str, str]) -> str | None:
    action = BY_NAME[name]
    new_keys = _new_keys(name, keymap)
    editing = {
        key for binding in TextArea.BINDINGS for key in getattr(binding, "key", "").split(",")
    }
    if action.scope in ("app", "task", "card") and any(
        k in editing or len(k) == 1 for k in new_keys
    ):
        return "the task box"
    for other in ACTIONS:
        scopes = {action.scope, other.scope}
        together = (
            len(scopes) == 1
            or "app" in scopes
            or scopes <= _RUN_SCOPES
            or scopes == {"task", "card"}
        )
        if (
            together
            and other is not action
            and new_keys & {*keymap.get(other.name, other.keys).split(",")}
        ):
            return other.name
    return None
