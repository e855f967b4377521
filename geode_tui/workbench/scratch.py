"""A folder to work in, for someone who starts in their home folder or at the root."""

from pathlib import Path

from geode_tui.views import labels
from geode_tui.workbench.dialogs import Pick
from geode_tui.workbench.resilient import ResilientApp

SCRATCH_FOLDER = "geode-tui-scratch"


async def offer_scratch_folder(app: ResilientApp, here: Path) -> Path:
    """The folder that the person chooses."""
    scratch = Path.home() / SCRATCH_FOLDER
    options = [
        (f"Use {labels.folder(scratch)}", "a folder for trying things"),
        (f"Stay in {here}", ""),
    ]
    note = f"The agent can read everything under {here} and send it to the model."
    while await app.ask(Pick("Work in a scratch folder?", options, note)) == 0:
        with app.faults_shown():  # and ask again, since staying here was declined
            scratch.mkdir(exist_ok=True)
            return scratch.resolve()
    return here
