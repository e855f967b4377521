"""The Jev/LLM toggle, showing the route that is really in effect."""

from typing import TYPE_CHECKING

from geode_tui.views.rows import row
from geode_tui.workbench.widgets.document import Document

if TYPE_CHECKING:
    from engine.judging.route import Route


class JudgePane(Document):
    BORDER_TITLE = "Judge"

    def show_route(self, route: "Route", review: str, key: str) -> None:
        switch = [
            (f"● {name}  ", "strong accent")
            if route.engine == name.lower()
            else (f"○ {name}  ", "dim")
            for name in ("LLM", "Jev")
        ]
        detail = (route.obstacle, "warn") if route.obstacle else (f"review: {review}", "dim")
        name = row(route.description, clip=True)
        self.show([row(*switch, (key.replace("ctrl+", "^"), "dim")), name, row(detail)])

    async def on_click(self) -> None:  # type: ignore[override]
        await self.app.run_action("toggle_judge")
