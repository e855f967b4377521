"""What a reviewer has chosen for a draft. The draft itself is not altered until it is sent back."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.ledger.rows import build
from engine.workspace.entries import Entry
from engine.workspace.store import CHOICES, read_json, write_json


@dataclass(frozen=True)
class HandEdit:
    """The reviewer's own version of a drafted file, and the workspace file that it rests on."""

    before: Entry | None
    after: Entry


@dataclass
class Choices:
    """A reviewer's choices, each under the path of its item."""

    files: list[str] = field(default_factory=list)
    """Those that are left out."""
    hunks: dict[str, list[str]] = field(default_factory=dict)
    """The ids of those that are left out."""
    edits: dict[str, HandEdit] = field(default_factory=dict)

    @classmethod
    def load(cls, store: Path) -> "Choices":
        stored = read_json(store, CHOICES)
        return build(cls, stored) if stored else cls()

    def save(self, store: Path) -> None:
        write_json(store, CHOICES, self, durable=True)

    def __bool__(self) -> bool:
        return bool(self.files or self.hunks or self.edits)

    def leave_out(self, path: str, hunk: str | None = None) -> None:
        if hunk is None:
            self.files = sorted({*self.files, path})
        else:
            self.hunks[path] = sorted({*self.hunks.get(path, ()), hunk})

    def put_back(self, path: str, hunk: str | None = None) -> None:
        """With no `hunk`, the file is put back with all of its hunks."""
        others = [one for one in self.hunks.pop(path, ()) if hunk not in (None, one)]
        if others:
            self.hunks[path] = others
        if hunk is None:
            self.files = [one for one in self.files if one != path]
