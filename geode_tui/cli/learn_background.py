"""Has lessons proposed after a command has ended, so that the command never waits for a model."""

import subprocess
import sys
from contextlib import suppress

from engine.base.text import count
from engine.core import Engine
from engine.records.runs import Run
from geode_tui.cli.console import remark


def propose_after_exit(engine: Engine, run: Run) -> None:
    """Only for a person at a terminal: a script should leave no process behind."""
    if not (sys.stderr.isatty() and engine.settings.learning):
        return
    if waiting := engine.ledger.cases.of(run.workspace).proposals():
        remark(f"`geode-tui learn list` has {count(len(waiting), 'proposed lesson')} for you.")
    if engine.lessons.due():
        with suppress(OSError):  # the correction stays due
            subprocess.Popen(
                [sys.executable, "-P", "-m", "geode_tui", "learn", "propose"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
