"""What one approval or undo does, written down before any of it is done."""

import json
from dataclasses import dataclass
from pathlib import Path

from engine.base.errors import Refused
from engine.ledger.rows import build
from engine.workspace.entries import Change
from engine.workspace.git.step import GitStep
from engine.workspace.store import write_json
from engine.workspace.transitions import Transition, to_transitions


@dataclass(frozen=True)
class Journal:
    """The steps of an approval or an undo. Recovery reads it, and undo reads the approval's."""

    files: tuple[Transition, ...] = ()
    git: GitStep | None = None

    @classmethod
    def load(cls, store: Path, *, undoing: bool) -> "Journal":
        try:
            stored = json.loads((store / _name(undoing)).read_bytes())
            if isinstance(stored, dict):
                return build(cls, stored)
            changes = (build(Change, row) for row in stored)  # the form of version 0.1
            return cls(tuple(to_transitions({change.path: change for change in changes})))
        except (FileNotFoundError, ValueError):
            raise Refused(f"The stored files of run {store.name} are gone or damaged.") from None

    def save(self, store: Path, *, undoing: bool) -> None:
        write_json(store, _name(undoing), self, durable=True)


def _name(undoing: bool) -> str:
    return "undone.json" if undoing else "applied.json"
