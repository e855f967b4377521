"""The files that a run read and the branch that it was on, to tell whether they have changed."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from engine.base.redaction import Redactor
from engine.base.text import listed
from engine.records.cautions import Caution
from engine.workspace.draft import Draft
from engine.workspace.entries import hash_of
from engine.workspace.readings import ABSENT, OUTDATED
from engine.workspace.store import INPUTS, read_json, write_json


@dataclass(frozen=True)
class Inputs:
    """What an answer rests on. Files that the draft edits are not here: those are merged."""

    branch: str = ""
    files: dict[str, str] = field(default_factory=dict)
    """The hash of each workspace file as it was read."""
    since: float = 0.0
    """A file that has not been touched since this time need not be hashed."""

    @classmethod
    def of(cls, draft: Draft, versions_read: Mapping[str, str], branch: str) -> "Inputs":
        files = {}
        for path, version in versions_read.items():
            entry = None if version in (ABSENT, OUTDATED) else draft.movable(path)
            if entry and entry.is_unread and not draft.is_own(path):
                files[entry.origin] = version
            elif version not in (ABSENT, OUTDATED) and _is_deleted_by_user(draft, path):
                files[path] = version
        return cls(branch, files, draft.readings.since)

    @classmethod
    def load(cls, store: Path) -> "Inputs":
        return cls(**read_json(store, INPUTS) or {})

    def save(self, store: Path) -> None:
        write_json(store, INPUTS, self)

    def cautions(self, root: Path, redact: Redactor) -> list[Caution]:
        return [Caution("changed_input", redact(text)) for text in self._changes(root)]

    def changed_files(self, root: Path) -> list[str]:
        return [path for path in sorted(self.files) if not self._is_unchanged(root, path)]

    def _changes(self, root: Path) -> Iterator[str]:
        if changed := self.changed_files(root):
            yield f"{listed(changed)} changed after the agent read it."
        if self.branch and (branch := current_branch(root)) != self.branch:
            now = branch or "no branch"
            yield f"The work was done on {self.branch}, and the folder is now on {now}."

    def _is_unchanged(self, root: Path, path: str) -> bool:
        with suppress(OSError):
            place = root / path
            is_untouched = os.lstat(place).st_ctime < self.since
            return is_untouched or (place.is_file() and hash_of(place) == self.files[path])
        return False


def current_branch(root: Path) -> str:
    """Such as `the branch main`. Empty outside a repository."""
    if not any(os.path.lexists(folder / ".git") for folder in (root, *root.parents)):
        return ""
    from engine.workspace.stage.git import Repository, repository_top

    with suppress(OSError):
        if repository := Repository.at(repository_top(root) / ".git"):
            head = (repository.own / "HEAD").read_text(errors="replace").strip()
            name = head.removeprefix("ref: refs/heads/")
            return f"the commit {head[:10]}" if name == head else f"the branch {name}"
    return ""


def _is_deleted_by_user(draft: Draft, path: str) -> bool:
    return path not in draft.changes and not draft.byproduct_at(path) and draft.kind(path) is None
