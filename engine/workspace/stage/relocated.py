"""A copy that commands use at its own path, because nothing can mount it at the workspace's.

Whatever names the workspace by its absolute path is pointed at the copy on the way in, and back
on the way out, so that the draft never learns of the copy's path.
"""

import hashlib
import os
import re
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path
from threading import Event

from engine.base.errors import ToolError
from engine.base.text import is_binary
from engine.workspace.draft import Draft
from engine.workspace.entries import Entry
from engine.workspace.stage.byproducts import VIRTUAL_ENVIRONMENT
from engine.workspace.stage.copy import CopyStage
from engine.workspace.stage.git import Repository, repository_top
from engine.workspace.stage.repositories import moved_repositories
from engine.workspace.stage.state import StageState
from engine.workspace.stage.tree import delete

LARGEST_TEXT = 5_000_000
LONGEST_PATH = 160
"""Leaves room for the rest of a `#!` line, of which the kernel reads 255 bytes."""


def alias_of(folder: Path) -> Path:
    """A link to a stage whose own path would break a `#!` line, as `Application Support` does."""
    name = hashlib.sha256(bytes(folder)).hexdigest()[:16]
    return Path(tempfile.gettempdir(), f"geode-tui-{name}")


class RelocatedStage(CopyStage):
    """A copy that commands see at its own path, on macOS or where there is no sandbox."""

    def __init__(self, draft: Draft, state: StageState) -> None:
        super().__init__(draft, state)
        place = self.tree.root
        self._alias = alias_of(self.folder)
        is_plain = shlex.quote(str(place)) == str(place) and len(str(place)) <= LONGEST_PATH
        self.address = place if is_plain else self._alias
        """The path by which commands know the copy."""
        self._stamps: dict[Path, list[int]] = {}
        ours = "|".join(re.escape(str(path)) for path in (place, self.address))
        # The copy's names come first, since the store may be inside the workspace.
        self._inward = _whole_path(f"{ours}|{re.escape(str(draft.root))}")
        self._outward = _whole_path(ours)

    def inward(self, text: str) -> str:
        """The text with the copy's path in place of the workspace's."""
        return self._inward.sub(lambda _: str(self.address), text)

    def outward(self, text: str) -> str:
        """The text with the workspace's path in place of the copy's."""
        return self._outward.sub(lambda _: str(self.draft.root), text)

    def prepare(self, stop: Event, *, large: bool) -> None:
        if self.address == self._alias:
            if not self._alias.is_symlink():
                self._alias.symlink_to(self.tree.root)
            if self._alias.lstat().st_uid != os.geteuid():
                raise ToolError(f"{self._alias} belongs to another user. Have it removed.")
        super().prepare(stop, large=large)
        if stop.is_set():
            return
        for dot_git, repository in self.stand_ins().items():
            self._renew(dot_git, repository)

    def stand_ins(self) -> dict[Path, Repository]:
        """Where the copy has a repository of its own, and the real one that each stands for."""
        root = self.draft.root
        places = {
            self.tree.root / path: root / path
            for path in self.real.repositories
            if self.tree.kind(path.rpartition("/")[0]) == "folder"
        }
        places |= {
            self.tree.root / new: root / old for new, old in moved_repositories(self).items()
        }
        if self.state.subfolder:
            places[self.folder / "tree/.git"] = repository_top(root) / ".git"
        return {place: found for place, real in places.items() if (found := Repository.at(real))}

    def _renew(self, dot_git: Path, repository: Repository) -> None:
        ours = Repository(dot_git, dot_git)
        real = repository.stamp()
        if self._stamps.get(dot_git) != real + ours.stamp():
            is_above = not dot_git.is_relative_to(self.tree.root)
            repository.make_stand_in(dot_git, self.state.subfolder if is_above else "")
            self._stamps[dot_git] = real + ours.stamp()

    def _put_file(self, path: str, source: str, mode: int, mtime: int, *, edited: bool) -> None:
        text = _text(Path(source)) if self._may_name_workspace(path) else ""
        if text and (pointed := self.inward(text)) != text:
            self.tree.put_file(path, os.fsencode(pointed), mode, mtime, edited=True)
        else:
            super()._put_file(path, source, mode, mtime, edited=edited)

    def _put_link(self, path: str, target: str) -> None:
        if os.path.isabs(target):
            # It may reach the workspace through another link, as /tmp does on macOS.
            spellings = (target, os.path.realpath(target))
            target = next((self.inward(s) for s in spellings if self._inward.match(s)), target)
        super()._put_link(path, target)

    def _read(self, path: str) -> Entry | None:
        entry, blobs = super()._read(path), self.draft.blobs
        if entry and entry.kind == "link":
            return replace(entry, content=self.outward(entry.content))
        if entry and entry.kind == "file":
            text = _text(blobs.path(entry.content))
            if (restored := self.outward(text)) != text:
                return replace(entry, content=blobs.add(os.fsencode(restored)))
        return entry

    def _may_name_workspace(self, path: str) -> bool:
        """The files in which installers write absolute paths."""
        folder, _, name = path.rpartition("/")
        above, _, parent = folder.rpartition("/")
        if parent == "bin":
            return os.path.exists(self.draft.root / above / VIRTUAL_ENVIRONMENT) or bool(
                self.tree.kind(os.path.join(above, VIRTUAL_ENVIRONMENT))
            )
        return parent in ("site-packages", ".bin") or name == VIRTUAL_ENVIRONMENT


def remove_alias(folder: Path) -> None:
    if (alias := alias_of(folder)).is_symlink():
        delete(alias)


def _whole_path(alternatives: str) -> re.Pattern[str]:
    """Matches `/a/b` in `-I/a/b/c` and `file:///a/b`, but not in `/a/b2` or `/x/a/b`."""
    return re.compile(rf"(?:(?<![\w.~-])|(?<=-[IL]))(?:{alternatives})(?![\w-]|\.\w)")


def _text(file: Path) -> str:
    """A text file's bytes as a string that `os.fsencode` turns back; empty for any other."""
    data = file.read_bytes() if file.stat().st_size <= LARGEST_TEXT else b""
    return "" if is_binary(data) else os.fsdecode(data)
