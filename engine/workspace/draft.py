"""A workspace with one run's changes on top. Nothing here writes to the workspace."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from engine.errors import ToolError
from engine.home import write_private
from engine.workspace.entries import Blobs, Change, Entry, Kind, inspect, kind_of

if TYPE_CHECKING:
    from engine.workspace.ignore import IgnoreRules

MOST_LINKS = 40
LONGEST_NAME = 255

_UMASK = os.umask(0o022)
os.umask(_UMASK)


def parents(path: str) -> list[str]:
    """The folders above a relative path, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def is_in_git(path: str) -> bool:
    return ".git" in path.lower().split("/")


class Draft:
    """Paths are relative, with `/`, and come from `resolve`; the workspace itself is `""`."""

    def __init__(self, root: Path, store: Path, protected: Sequence[Path] = ()) -> None:
        self.root = root
        self.store = store
        self.protected = protected
        self.blobs = Blobs(store / "blobs")
        self.changes = self._load()
        self.revision = 0
        """Rises each time the changes change."""
        self.last_read: dict[str, str] = {}
        """The hash of each workspace file as the agent last saw it."""
        # Compared without case, because some file systems do.
        self._protected = tuple(f"{place}/".lower() for place in protected)

    @cached_property
    def ignore_rules(self) -> "IgnoreRules":
        from engine.workspace.ignore import IgnoreRules

        return IgnoreRules(self.root)

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """The path inside the workspace that a name leads to, through links."""
        if "\0" in path:
            raise ToolError("A path cannot contain a NUL character.")
        pending = list(reversed((PurePosixPath(self.root) / path).parts))
        here, links = PurePosixPath("/"), 0
        while pending:
            name = pending.pop()
            here = here.parent if name == ".." else here / name
            if (pending or follow) and (target := self._link_target(here)) is not None:
                if (links := links + 1) > MOST_LINKS:
                    raise ToolError(f"{path} leads through a loop of links.")
                here = here.parent
                pending += reversed(PurePosixPath(target).parts)
        if not here.is_relative_to(self.root):
            raise ToolError(f"{path} is outside the workspace.")
        relative = "/".join(here.relative_to(self.root).parts)
        if self.is_protected(relative):
            raise ToolError(f"{path} holds credentials or geode-tui's state; tools cannot use it.")
        return relative

    def is_protected(self, path: str) -> bool:
        return f"{os.path.join(self.root, path)}/".lower().startswith(self._protected)

    def kind(self, path: str) -> Kind | None:
        if change := self.changes.get(path):
            return change.after.kind if change.after else None
        if self._is_covered(path):
            return None
        try:
            return kind_of(os.lstat(self.root / path).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def source(self, path: str) -> Path:
        """Where a file's bytes are on disk, for reading only."""
        if (kind := self.kind(path)) != "file":
            state = "does not exist" if kind is None else "is not a regular file"
            raise ToolError(f"{path or '.'} {'is a folder' if kind == 'folder' else state}.")
        change = self.changes.get(path)
        return (
            self.blobs.path(change.after.content) if change and change.after else self.root / path
        )

    def children(self, folder: str) -> dict[str, Kind]:
        """The paths directly in a folder, sorted, without protected ones."""
        prefix = f"{folder}/" if folder else ""
        found: dict[str, Kind] = {}
        if not self._is_covered(f"{prefix}*") and (self.root / folder).is_dir():
            with os.scandir(self.root / folder) as entries:
                found = {prefix + entry.name: _kind_in_listing(entry) for entry in entries}
        for path, change in self.changes.items():
            if path.rpartition("/")[0] == folder:
                found.pop(path, None)
                if change.after:
                    found[path] = change.after.kind
        return {path: found[path] for path in sorted(found) if not self.is_protected(path)}

    def walk(self, folder: str, *, ignored: bool = False) -> Iterator[tuple[str, Kind]]:
        """Everything below a folder, each folder before its contents. Links are not followed."""
        for path, kind in self.children(folder).items():
            if not ignored and self.is_ignored(path, kind):
                continue
            yield path, kind
            if kind == "folder" and (path in self.changes or os.access(self.root / path, os.R_OK)):
                yield from self.walk(path, ignored=ignored)

    def is_ignored(self, path: str, kind: Kind) -> bool:
        return path not in self.changes and self.ignore_rules.ignores(path, kind == "folder")

    def write(self, path: str, data: bytes) -> None:
        if self.kind(path) not in ("file", None):
            raise ToolError(f"{path or '.'} is not a regular file.")
        self._check_writable(path)
        mode = current.mode if (current := self._entry(path)) else 0o666 & ~_UMASK
        self._put({**self._missing_folders(path), path: Entry("file", self.blobs.add(data), mode)})

    def remove(self, path: str) -> None:
        self._put(dict.fromkeys(self._tree(path)))

    def move(self, source: str, destination: str) -> None:
        tree = self._tree(source)
        if self.kind(destination) is not None:
            raise ToolError(f"{destination or '.'} already exists. Delete it first to replace it.")
        if destination.startswith(f"{source}/"):
            raise ToolError(f"{source} cannot be moved into itself.")
        moved = {destination + path[len(source) :]: self._entry(path) for path in tree}
        for path in moved:
            self._check_writable(path)
        self._put({**self._missing_folders(destination), **dict.fromkeys(tree), **moved})

    def record(self, changes: Iterable[Change]) -> None:
        """Add changes whose bytes are in `blobs`. A path keeps the `before` that it first had."""
        updated = dict(self.changes)
        for change in changes:
            before = updated.pop(change.path, change).before
            if before != change.after:
                updated[change.path] = Change(change.path, before, change.after)
        if updated != self.changes:
            rows = [
                [change.path, *(entry and vars(entry) for entry in (change.before, change.after))]
                for change in updated.values()
            ]
            write_private(self.store / "changes.json", json.dumps(rows).encode())
            self.changes = updated
            self.revision += 1

    def _load(self) -> dict[str, Change]:
        try:
            rows = json.loads((self.store / "changes.json").read_bytes())
        except FileNotFoundError:
            return {}
        return {
            path: Change(path, before and Entry(**before), after and Entry(**after))
            for path, before, after in rows
        }

    def _put(self, entries: dict[str, Entry | None]) -> None:
        self.record(Change(path, self._entry(path), after) for path, after in entries.items())

    def _entry(self, path: str) -> Entry | None:
        if change := self.changes.get(path):
            return change.after
        return None if self._is_covered(path) else self.blobs.capture(self.root / path)

    def _is_covered(self, path: str) -> bool:
        """Whether the draft replaced a folder or link above a path, hiding what is really there."""
        return bool(self.changes) and any(
            change.after is None
            or change.after.kind != "folder"
            or (change.before is not None and change.before.kind != "folder")
            for change in map(self.changes.get, parents(path))
            if change
        )

    def _link_target(self, absolute: PurePosixPath) -> str | None:
        if absolute.is_relative_to(self.root):
            path = "/".join(absolute.relative_to(self.root).parts)
            if self.kind(path) != "link":
                return None
            if (change := self.changes.get(path)) and change.after:
                return change.after.content
        return os.readlink(absolute) if os.path.islink(absolute) else None

    def _missing_folders(self, path: str) -> dict[str, Entry]:
        kinds = {folder: self.kind(folder) for folder in parents(path)}
        if blocker := next((p for p, kind in kinds.items() if kind not in ("folder", None)), None):
            raise ToolError(f"{blocker} is not a folder.")
        return {p: Entry("folder", mode=0o777 & ~_UMASK) for p in kinds if kinds[p] is None}

    def _tree(self, path: str) -> list[str]:
        """A path and all below it, once it is certain that every one may be changed."""
        if not path:
            raise ToolError("The workspace itself cannot be moved or deleted.")
        if (kind := self.kind(path)) is None:
            raise ToolError(f"{path} does not exist.")
        tree = {path: kind, **dict(self.walk(path, ignored=True) if kind == "folder" else ())}
        for member, member_kind in tree.items():
            if member_kind == "other":
                raise ToolError(f"{member} is not a file, a folder or a link.")
            self._check_writable(member)
        return list(tree)

    def _check_writable(self, path: str) -> None:
        if is_in_git(path) or self.is_protected(path):
            raise ToolError(f"{path} cannot be changed: it is in .git or holds credentials.")
        if any(len(os.fsencode(name)) > LONGEST_NAME for name in path.split("/")):
            raise ToolError(f"A name can be {LONGEST_NAME} bytes long at most.")
        change = self.changes.get(path)
        if change and change.after and change.after.kind == "file":
            real = None if self._is_covered(path) else inspect(self.root / path)
            if real != change.before:
                raise ToolError(
                    f"Conflict: someone changed {path} in the workspace after you did. "
                    "Their edit stays. Say so in your answer."
                )


def _kind_in_listing(entry: os.DirEntry[str]) -> Kind:
    if entry.is_symlink():
        return "link"
    return "file" if entry.is_file() else "folder" if entry.is_dir() else "other"
