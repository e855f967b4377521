"""The three pages, with the model, cost and context use beside them."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from geode_tui.views.rows import literal

PAGES = {"loop": "Agent loop", "review": "Review queue", "ledger": "Ledger"}


class PageTab(Static):
    async def on_click(self) -> None:
        await self.app.run_action(f"show_{self.name}")


class TopBar(Horizontal):
    def compose(self) -> ComposeResult:
        for page, title in PAGES.items():
            yield PageTab(title, name=page, id=f"tab-{page}")
        yield Static(id="facts")

    def show_pages(self, current: str, waiting: int, key_for: Callable[[str], str]) -> None:
        for page, title in PAGES.items():
            key = key_for(f"show_{page}").replace("ctrl+", "^")
            badge = f" ◆{waiting}" if page == "review" and waiting else ""
            tab = self.query_one(f"#tab-{page}", PageTab)
            tab.set_class(page == current, "-current")
            _update(tab, Content.assemble((f"{key} ", "dim"), title, (badge, "bold $warning")))

    def show_facts(self, facts: list[str]) -> None:
        """The last facts matter most; earlier ones are dropped when there is no room."""
        label = self.query_one("#facts", Static)
        while len(facts) > 1 and len(" · ".join(facts)) > label.content_size.width:
            facts = facts[1:]
        _update(label, Content(literal(" · ".join(facts))))


def _update(label: Static, content: Content) -> None:
    if label.content != content:
        label.update(content)
