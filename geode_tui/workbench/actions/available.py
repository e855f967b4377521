"""The actions that apply right now. The palette and the `/` commands both offer these."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual.screen import Screen

from geode_tui.workbench.actions import BY_NAME
from geode_tui.workbench.actions.action import Action

_ONLY_AS_KEYS = {
    *("command_palette", "interrupt", "submit", "new_line", "complete", "close_list"),
    *("older", "newer", "loop_up", "loop_down"),
}


@dataclass(frozen=True)
class AvailableAction:
    """An action, its help with the key that it has now, and the way to run it."""

    action: Action
    help: str
    run: Callable[[], Awaitable[bool]]


def available_actions(screen: Screen[Any]) -> list[AvailableAction]:
    """In the table's order, apart from those of the whole workbench, which come last."""
    app, found = screen.app, {}
    for node, binding, is_enabled, _ in screen.active_bindings.values():
        name = binding.id or ""
        if is_enabled and name in BY_NAME and name not in _ONLY_AS_KEYS and name not in found:
            key = "" if binding.key.startswith("unbound") else f" ({app.get_key_display(binding)})"
            run = partial(app.run_action, binding.action, node)
            found[name] = AvailableAction(BY_NAME[name], BY_NAME[name].help + key, run)
    in_order = [found[name] for name in BY_NAME if name in found]
    return sorted(in_order, key=lambda each: each.action.scope == "app")
