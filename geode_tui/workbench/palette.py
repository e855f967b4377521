"""The command palette, made from the table of actions."""

from textual.command import DiscoveryHit, Hit, Hits, Provider

from geode_tui.workbench.actions.available import available_actions


class ActionCommands(Provider):
    """Offers the actions that apply where the palette was opened."""

    async def discover(self) -> Hits:
        for each in available_actions(self.screen):
            yield DiscoveryHit(each.action.label, each.run, help=each.help)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for each in available_actions(self.screen):
            label = each.action.label
            if score := matcher.match(label) or (query.lower() in each.action.help.lower()) / 10:
                yield Hit(score, matcher.highlight(label), each.run, help=each.help)
