"""The command palette, made from the table of actions."""

from collections.abc import Iterator
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.types import IgnoreReturnCallbackType

from geode_tui.workbench.actions import BY_NAME
from geode_tui.workbench.actions.action import Action


class ActionCommands(Provider):
    """Offers the actions that apply where the palette was opened."""

    async def discover(self) -> Hits:
        for action, keys, run in self._available():
            yield DiscoveryHit(action.label, run, help=f"{action.help}{keys}")

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for action, keys, run in self._available():
            if score := matcher.match(action.label) or (query.lower() in action.help.lower()) / 10:
                yield Hit(score, matcher.highlight(action.label), run, help=f"{action.help}{keys}")

    def _available(self) -> Iterator[tuple[Action, str, IgnoreReturnCallbackType]]:
        active = {b.binding.id: b for b in self.screen.active_bindings.values() if b.enabled}
        for name, (node, binding, *_) in active.items():
            if name in BY_NAME and name != "command_palette" and BY_NAME[name].scope != "task":
                keys = (
                    ""
                    if binding.key.startswith("unbound")
                    else f" ({self.app.get_key_display(binding)})"
                )
                yield BY_NAME[name], keys, partial(self.app.run_action, binding.action, node)
