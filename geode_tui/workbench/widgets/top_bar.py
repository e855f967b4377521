"""A tab for each page, and the workspace."""

from collections.abc import Callable, Mapping

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from geode_tui.views.rows import literal
from geode_tui.workbench.panes import PAGES

TABS = {name: page.title for name, page in PAGES.items() if page.has_tab}


class PageTab(Static):
    async def on_click(self) -> None:
        await self.app.run_action(f"show('{self.name}')")


class TopBar(Horizontal):
    def compose(self) -> ComposeResult:
        for page, title in TABS.items():
            yield PageTab(title, name=page, id=f"tab-{page}")
        yield Static(id="place")

    def show_pages(
        self, current: str, badges: Mapping[str, str], key_for: Callable[[str], str]
    ) -> None:
        keys = {page: f"{key_for(f'show_{page}').replace('ctrl+', '^')} " for page in TABS}
        texts = [
            *keys.values(),
            *(f"  {title}" for title in TABS.values()),
            *(f" {b}" for b in badges.values()),
        ]
        if len("".join(texts)) > self.app.size.width:
            keys |= dict.fromkeys(list(TABS)[3:], "")
        for page, title in TABS.items():
            badge = f" {badges[page]}" if page in badges else ""
            tab = self.query_one(f"#tab-{page}", PageTab)
            tab.set_class(page == current, "-current")
            _update(tab, Content.assemble((keys[page], "$quiet"), title, (badge, "bold $warning")))

    def show_place(self, place: str) -> None:
        _update(self.query_one("#place", Static), Content(literal(place)))


def _update(label: Static, content: Content) -> None:
    if label.content != content:
        label.update(content)
