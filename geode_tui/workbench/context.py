"""What every page is given to work with. It holds no widget."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from geode_tui.setting_flags import SETTING_FLAGS
from geode_tui.workbench.actions import key_for
from geode_tui.workbench.amendments import AmendmentStore

if TYPE_CHECKING:
    from engine.core import Engine

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Context:
    """The open engine, the folder that the person works in, and their keys."""

    engine: "Engine"
    workspace: Path
    keymap: dict[str, str]
    on_change: Callable[[], None]
    """Called after a write, so that the page in view is reloaded."""
    on_warning: Callable[[str], None]
    amendments: AmendmentStore = field(default_factory=AmendmentStore)

    @property
    def options(self) -> dict[str, Any]:
        """Settings given as flags. They go with each run, so that they hold wherever it resumes."""
        overrides = self.engine.live_settings.overrides
        return {name: value for name, value in overrides.items() if name in SETTING_FLAGS}

    def key_for(self, action: str) -> str:
        return key_for(action, self.keymap)

    async def write(self, change: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
        """Write to the ledger on another thread, since a write may wait for another process."""
        try:
            return await asyncio.to_thread(change, *arguments, **named)
        finally:
            self.on_change()

    async def mark_read(self, run_id: str) -> None:
        """A failure is not announced as a change, since each change has the run marked again."""
        await asyncio.to_thread(self.engine.ledger.set_unread, run_id, False)
        self.on_change()

    def change_settings(self, **values: str | bool | None) -> None:
        """Change settings for this workbench at once, and in config.toml for next time."""
        if obstacle := self.engine.live_settings.change(**values):
            self.on_warning(f"That holds only until you quit. {obstacle}")
        self.on_change()
