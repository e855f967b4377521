"""The review queue: held answers and permission requests."""

from engine.ledger.reader import Filter
from engine.records.runs import NEEDS_A_PERSON
from geode_tui.workbench.context import Context
from geode_tui.workbench.panes.browser import BrowserPage, RunBrowser


class ReviewPane(BrowserPage):
    """A decided run stays under the cursor, so it can be undone and a repeated key does no harm."""

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        empty = (
            "Nothing waits for you. Held answers and permission requests arrive here. "
            f"{context.key_for('show_loop')} starts a task."
        )
        self.browser = RunBrowser(context, Filter(statuses=NEEDS_A_PERSON), empty)
        self.browser.list.border_title = "Review queue"

    def take_focus(self) -> None:
        self.browser.list.current = None  # until `enter` has chosen, no key decides anything
        self.screen.set_focus(self.browser.list)

    async def enter(self) -> None:
        await self.browser.list.reload(afresh=True, prefer=self.run_in_conversation)
