"""What a stage remembers between commands, and between processes."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from engine.base.files import write_private
from engine.workspace.entries import Entry

StageForm = Literal["overlay", "copy", "relocated"]

STALE = Entry("other")
"""Marks a path that must be written to the stage again. No entry of a draft equals it."""


@dataclass
class StageState:
    """The stage's own record, saved as JSON beside it."""

    form: StageForm
    subfolder: str
    """The workspace's path in the repository around it, if there is one."""
    started: int = 0
    """When the latest command began, by the file clock."""
    has_run: bool = False
    held: dict[str, Entry | None] = field(default_factory=dict)
    """What the stage has at each path where it does not follow the workspace."""
    moved_stamps: dict[str, int | None] = field(default_factory=dict)
    """The stamp that each moved workspace file had when the stage's copy was made."""

    @classmethod
    def load(cls, file: Path) -> "StageState":
        values = json.loads(file.read_bytes())
        held = {path: entry and Entry(**entry) for path, entry in values.pop("held").items()}
        return cls(**values, held=held)

    def save(self, file: Path) -> None:
        write_private(file, json.dumps(self, default=vars).encode())
