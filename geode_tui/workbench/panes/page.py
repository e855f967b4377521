"""What the workbench needs from a page other than the agent loop."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.containers import Vertical

if TYPE_CHECKING:
    from engine.records.verdicts import Verdict
    from geode_tui.workbench.app import Workbench


class Page(Vertical):
    """A page is imported and mounted when it is first shown, after the engine is open."""

    SHOWS_VERDICTS: ClassVar[bool] = False
    """Whether the judge and verdict panes stand beside it on a wide screen."""

    def __init__(self, bench: "Workbench") -> None:
        super().__init__()
        self.bench = bench

    @property
    def verdicts(self) -> "Sequence[Verdict]":
        return ()

    def take_focus(self) -> None:
        raise NotImplementedError

    async def enter(self) -> None:
        """Called each time the person comes to the page."""
        await self.reload()

    async def reload(self) -> None:
        """Called while the page is shown, whenever the ledger has changed."""
