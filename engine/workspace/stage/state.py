"""What a stage remembers between commands, and between processes."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from engine.base.files import write_private
from engine.workspace.entries import Entry

Form = Literal["overlay", "copy", "relocated"]

STALE = Entry("other")
"""Equal to no entry of a draft, so that a path held as this is written again."""


@dataclass
class State:
    form: Form
    subfolder: str
    """The workspace's path in the repository around it, if there is one."""
    started: int = 0
    """When the latest command began, by the file clock."""
    has_run: bool = False
    held: dict[str, Entry | None] = field(default_factory=dict)
    """What the stage has at each path where it does not follow the workspace."""

    @classmethod
    def load(cls, file: Path) -> "State":
        values = json.loads(file.read_bytes())
        held = {path: entry and Entry(**entry) for path, entry in values.pop("held").items()}
        return cls(**values, held=held)

    def save(self, file: Path) -> None:
        write_private(file, json.dumps(self, default=vars).encode())
