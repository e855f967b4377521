"""The review queue: held answers and permission requests."""

from typing import TYPE_CHECKING

from engine.ledger.queries import Filter
from engine.runs import NEEDS_A_PERSON
from geode_tui.panes.browser import RunBrowser

if TYPE_CHECKING:
    from geode_tui.app import Workbench


class ReviewPane(RunBrowser):
    """A decided run stays under the cursor, so it can be undone and a repeated key does no harm."""

    def __init__(self, bench: "Workbench") -> None:
        empty = (
            "Nothing waits for you. Held answers and permission requests arrive here. "
            f"{bench.key_for('show_loop')} starts a task."
        )
        super().__init__(bench, Filter(statuses=NEEDS_A_PERSON), empty, id="review")
        self.list.border_title = "Review queue"

    @property
    def browser(self) -> RunBrowser:
        return self

    async def enter(self, prefer: str | None) -> None:
        self.list.current = None
        await self.list.reload(afresh=True, prefer=prefer)

    def take_focus(self) -> None:
        self.screen.set_focus(self.list)
