"""The review queue: held answers and permission requests."""

from engine.ledger.reader import Filter
from engine.records.runs import NEEDS_A_PERSON
from geode_tui.workbench.context import Context
from geode_tui.workbench.panes.browser import BrowserPage, RunBrowser
from geode_tui.workbench.widgets.run_list import RunList


class ReviewPane(BrowserPage):
    """A decided run stays under the cursor, so it can be undone and a repeated key does no harm."""

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        empty = (
            "Nothing waits for you. Held answers and permission requests arrive here. "
            f"{context.key_for('show_loop')} starts a task."
        )
        self._queue = RunList(
            context.engine.ledger, context.workspace, Filter(statuses=NEEDS_A_PERSON), empty
        )
        self.browser = RunBrowser(context, self._queue)
        self._queue.border_title = "Review queue"

    def take_focus(self) -> None:
        self._queue.current = None  # until `enter` has chosen, no key decides anything
        self.screen.set_focus(self._queue)

    async def enter(self) -> None:
        await self._queue.reload(afresh=True, prefer=self.run_in_conversation)
