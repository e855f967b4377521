"""What the workbench needs from a page, and what a page can count on."""

from textual import getters
from textual.containers import Vertical

from geode_tui.workbench.context import Context
from geode_tui.workbench.resilient import ResilientApp


class Page(Vertical):
    """One page of the workbench. It is made when it is first shown, after the engine is open.

    A page keeps its own state. It reads and writes through `context`, asks and tells the person
    through `app`, and posts a message from `messages.py` for anything outside itself.
    """

    DEFAULT_CSS = """
    Page .pane {
        border: round $rule;
        border-title-color: $primary;
        border-title-style: bold;
        border-subtitle-color: $quiet;
        padding: 0 0 0 1;
        background: $background;

        &:focus { border: round $primary; }
    }
    """

    app = getters.app(ResilientApp)

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name=name)
        self.context = context
        self.run_in_conversation: str | None = None
        """The id of the run that the conversation shows. It is set before each `enter`."""

    @property
    def run_in_view(self) -> str | None:
        """The id of the run that the page shows. What becomes of it needs no notice."""
        return None

    def take_focus(self) -> None:
        """Called as the page is shown, before the next key is handled."""
        raise NotImplementedError

    async def enter(self) -> None:
        """Called in the background each time the person comes to the page."""
        await self.reload()

    async def reload(self) -> None:
        """Called in the background, while the page is shown, after each change to the ledger."""
