"""A folder to work in, for someone who starts in their home folder or at the root."""

from pathlib import Path
from typing import TYPE_CHECKING

from geode_tui.views import labels
from geode_tui.workbench.dialogs import Pick

if TYPE_CHECKING:
    from geode_tui.workbench.app import Workbench

SCRATCH_FOLDER = "geode-tui-scratch"


async def offer_scratch_folder(bench: "Workbench") -> None:
    here, scratch = bench.workspace, Path.home() / SCRATCH_FOLDER
    options = [
        (f"Use {labels.folder(scratch)}", "a folder for trying things"),
        (f"Stay in {here}", ""),
    ]
    note = f"The agent can read everything under {here} and send it to the model."
    while await bench.ask(Pick("Work in a scratch folder?", options, note)) == 0:
        with bench.faults_shown():  # and ask again, since staying here was declined
            scratch.mkdir(exist_ok=True)
            bench.workspace = bench.frame.task_box.workspace = scratch.resolve()
            bench.frame.show_welcome()
            bench.ledger_changed()
            return
