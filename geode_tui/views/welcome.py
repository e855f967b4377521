"""What the conversation shows before the first task."""

from collections.abc import Callable, Sequence
from pathlib import Path

from geode_tui.views import labels
from geode_tui.views.rows import BLANK, Row, row


def welcome_rows(
    workspace: Path, key_for: Callable[[str], str], offers: Sequence[str] | None
) -> list[Row]:
    """`offers` are the models found on this machine, or None if one is already chosen."""
    rows = [
        row("Give the agent a task in ", (labels.folder(workspace), "strong"), "."),
        BLANK,
        row(
            (
                "It works on a draft. A judge checks its answer against what the tools showed, "
                "and whatever needs your eye waits here for you.",
                "dim",
            )
        ),
    ]
    if offers is None:
        tips = (
            ("/", "commands"),
            ("@", "name a file; drop an image here to attach it"),
            (key_for("search_history"), "search earlier tasks"),
            (key_for("write_in_editor"), "write in your editor"),
            (key_for("new_thread"), "start another task while this one runs"),
        )
        return [*rows, BLANK, *(row((f"{key:<8}", "accent"), (tip, "dim")) for key, tip in tips)]
    found = f"Found here: {', '.join(offers[:4])}." if offers else "No key or Ollama was found."
    choose = f"{key_for('choose_model')} chooses a model"
    return [
        *rows,
        BLANK,
        row(("No model is set yet. ", "strong warn"), found),
        row((choose, "accent"), ": one found here, one with your key, or the embedded one."),
    ]
