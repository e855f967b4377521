"""Commands that open the workbench."""

import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import UsageError
from engine.base.files import typed_path
from engine.base.home import Home
from engine.base.text import printable
from geode_tui import gc_tuning
from geode_tui.cli.parsing import command
from geode_tui.lean_imports import preload
from geode_tui.workbench.app import Workbench
from geode_tui.workbench.themes import DEFAULT_THEME

if TYPE_CHECKING:
    from engine.core import Engine


def open_workbench(folder: Path, flags: dict[str, str]) -> int:
    home = Home.default()
    workspace = typed_path(folder)
    if not workspace.is_dir():
        raise UsageError(f"The workspace {workspace} is not a folder.")

    def open_engine() -> "Engine":
        preload()
        from engine.config.live_settings import LiveSettings
        from engine.core import Engine

        gc_tuning.tune_for_staying_open()
        return Engine(LiveSettings(home, flags), home=home)

    # The first frame needs the theme, and cannot wait for the settings to be validated.
    theme = os.environ.get("GEODE_TUI_THEME") or home.read_config().get("theme", DEFAULT_THEME)
    return _show(Workbench(workspace, home, open_engine, theme=str(theme)))


@command
def demo() -> int:
    from geode_tui.workbench.demo.tour import GuidedTour

    with tempfile.TemporaryDirectory(prefix="geode-tui-demo-") as scratch:
        return _show(GuidedTour(Path(scratch).resolve()))


def _show(app: Workbench) -> int:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The workbench needs a terminal. `geode-tui run TASK` works without one.")
    if problem := app.run():
        sys.stderr.write(printable(f"geode-tui: {problem}\n"))
    return app.return_code or 0
