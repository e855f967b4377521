"""The review queue: held answers and permission requests."""

from typing import TYPE_CHECKING

from engine.ledger.reader import Filter
from engine.records.runs import NEEDS_A_PERSON
from geode_tui.workbench.panes.browser import BrowserPage, RunBrowser

if TYPE_CHECKING:
    from geode_tui.workbench.app import Workbench


class ReviewPane(BrowserPage):
    """A decided run stays under the cursor, so it can be undone and a repeated key does no harm."""

    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        empty = (
            "Nothing waits for you. Held answers and permission requests arrive here. "
            f"{bench.key_for('show_loop')} starts a task."
        )
        self.browser = RunBrowser(bench, Filter(statuses=NEEDS_A_PERSON), empty)
        self.browser.list.border_title = "Review queue"

    def take_focus(self) -> None:
        self.browser.list.current = None  # until `enter` has chosen, no key decides anything
        self.screen.set_focus(self.browser.list)

    async def enter(self) -> None:
        in_view = self.bench.frame.loop.run
        await self.browser.list.reload(afresh=True, prefer=in_view.id if in_view else None)
