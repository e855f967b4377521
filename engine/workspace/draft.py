"""A workspace with one run's changes on top. Nothing here writes to the workspace."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.base.files import sync
from engine.workspace.entries import Blobs, Change, Entry, EntryKind, inspect, kind_of
from engine.workspace.paths import check_present, is_in_git, parents, resolve
from engine.workspace.store import (
    CHANGES,
    RUNNING,
    STAGE,
    load_byproducts,
    load_changes,
    save_changes,
)

if TYPE_CHECKING:
    from engine.workspace.ignore import IgnoreRules
    from engine.workspace.stage.manager import StageManager

_UMASK = os.umask(0o022)
os.umask(_UMASK)


class Draft:
    """The workspace as a run's tools see it: the real files, with the run's changes on top.

    The changes are kept in `store` until they are applied. What commands write to ignored paths
    is a byproduct, not a change, and stays on the stage, the folder in which commands run.
    Paths are relative, with `/`, and come from `resolve`; the workspace itself is `""`.
    """

    def __init__(self, root: Path, store: Path, protected: Sequence[Path] = ()) -> None:
        self.root = root
        self.store = store
        self.protected = protected
        self.blobs = Blobs(store / "blobs")
        self.revision = 0
        """Goes up by one whenever `changes` is altered."""
        self.last_read: dict[str, str] = {}
        """The hash of each workspace file as the agent last saw it."""
        # Compared without case, because some file systems do.
        self._prefix = os.path.join(root, "").lower()
        places = (f"{place}/".lower() for place in protected)
        self._protected = tuple(
            place
            for place in places
            if place.startswith(self._prefix) or self._prefix.startswith(place)
        )

    @cached_property
    def changes(self) -> dict[str, Change]:
        """Read on first use, so that a run with a damaged draft can still be closed."""
        return load_changes(self.store)

    @cached_property
    def _changed_in(self) -> dict[str, list[str]]:
        """The changed paths by folder, so that a walk does not read them all at each folder."""
        by_folder: dict[str, list[str]] = {}
        for path in self.changes:
            by_folder.setdefault(path.rpartition("/")[0], []).append(path)
        return by_folder

    @cached_property
    def ignore_rules(self) -> "IgnoreRules":
        from engine.workspace.ignore import IgnoreRules

        return IgnoreRules(self.root)

    @cached_property
    def stage_manager(self) -> "StageManager":
        from engine.workspace.stage.manager import StageManager

        return StageManager(self)

    @cached_property
    def byproduct_times(self) -> dict[str, int]:
        """Each byproduct, and when the first command that wrote to it began."""
        return load_byproducts(self.store)

    def byproducts(self) -> list[str]:
        """The ignored files, and topmost ignored folders as `name/`, that commands wrote to."""
        return sorted(load_byproducts(self.store))

    def byproduct_at(self, path: str) -> str | None:
        """The byproduct that a path is, or is in."""
        if not self.byproduct_times:
            return None
        names = (*(f"{folder}/" for folder in parents(path)), f"{path}/", path)
        return next((name for name in names if name in self.byproduct_times), None)

    def take(self, name: str) -> None:
        """Turn one of `byproducts` into ordinary changes."""
        self.stage_manager.take(name)

    def settle(self) -> None:
        """Record what a command wrote, if the process that ran it was killed first."""
        if (self.store / RUNNING).exists():
            self.stage_manager.settle()

    def drop_stage(self) -> None:
        """Delete the stage, and the byproducts with it. The changes stay."""
        if (self.store / STAGE).exists():
            self.stage_manager.drop()

    def sync(self) -> None:
        """Wait until the changes would survive a power cut."""
        if self.changes:
            store, blobs = self.store, self.blobs.folder
            for path in (*blobs.glob("*"), blobs, store / CHANGES, store, *store.parents[:2]):
                with suppress(FileNotFoundError):
                    sync(path)

    def reload(self) -> None:
        """Catch up with what another process did to this draft."""
        self.byproduct_times = load_byproducts(self.store)
        if (changes := load_changes(self.store)) != self.changes:
            self._adopt(changes)

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """The path inside the workspace that a name leads to, through links."""
        check_present(self.root)  # or the agent would be told that its files do not exist
        self.settle()  # every file tool starts here
        relative = resolve(self.root, path, self._link_target, self.kind, follow=follow)
        if self.is_protected(relative):
            raise ToolError(f"{path} holds credentials or geode-tui's state; tools cannot use it.")
        return relative

    def is_protected(self, path: str) -> bool:
        return bool(self._protected) and f"{self._prefix}{path}/".lower().startswith(
            self._protected
        )

    def kind(self, path: str) -> EntryKind | None:
        if change := self.changes.get(path):
            return change.after.kind if change.after else None
        try:
            place = self._place(path)
            return kind_of(os.lstat(place).st_mode) if place else None
        except (FileNotFoundError, NotADirectoryError):
            return None

    def source(self, path: str) -> Path:
        """Where a file's bytes are on disk, for reading only."""
        if (kind := self.kind(path)) != "file":
            problems = {None: "does not exist", "folder": "is a folder"}
            raise ToolError(f"{path or '.'} {problems.get(kind, 'is not a regular file')}.")
        if (change := self.changes.get(path)) and change.after:
            return self.blobs.path(change.after.content)
        return self._place(path) or self.root / path

    def is_own(self, path: str) -> bool:
        """Whether the run wrote what is at a path, as a change or as a byproduct."""
        if path in self.changes:
            return True
        return bool(self.byproduct_at(path)) and self._place(path) != self.root / path

    def children(self, folder: str) -> dict[str, EntryKind]:
        """The paths directly in a folder, sorted, without protected ones."""
        prefix = f"{folder}/" if folder else ""
        found: dict[str, EntryKind | None] = {}
        if not self.is_covered(f"{prefix}*") and os.path.isdir(real := f"{self.root}/{folder}"):
            with os.scandir(real) as entries:
                found = {prefix + entry.name: _kind_in_listing(entry) for entry in entries}
        if self.byproduct_at(folder):
            others = [*found, *self.stage_manager.stage.tree.children(folder)]
        else:
            others = [name.rstrip("/") for name in self.byproduct_times]
        for path in (*others, *self._changed_in.get(folder, ())):
            if path.rpartition("/")[0] == folder:
                found[path] = self.kind(path)
        return {p: kind for p, kind in sorted(found.items()) if kind and not self.is_protected(p)}

    def walk(self, folder: str, *, ignored: bool = False) -> Iterator[tuple[str, EntryKind]]:
        """Everything below a folder, each folder before its contents. Links are not followed."""
        for path, kind in self.children(folder).items():
            if not ignored and self.is_ignored(path, kind):
                continue
            yield path, kind
            if kind == "folder" and (
                path in self.changes or os.access(self._place(path) or "", os.R_OK)
            ):
                yield from self.walk(path, ignored=ignored)

    def is_ignored(self, path: str, kind: EntryKind) -> bool:
        return path not in self.changes and (
            f"{path}/" in self.byproduct_times or self.ignore_rules.ignores(path, kind == "folder")
        )

    def write(self, path: str, data: bytes) -> None:
        if self.kind(path) not in ("file", None):
            raise ToolError(f"{path or '.'} is not a regular file.")
        self._check_writable(path)
        current = self._entry(path)
        mode = current.mode if current else 0o666 & ~_UMASK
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
            save_changes(self.store, updated.values())
            self._adopt(updated)

    def _adopt(self, changes: dict[str, Change]) -> None:
        self.changes = changes
        self.revision += 1
        vars(self).pop("_changed_in", None)

    def _put(self, entries: dict[str, Entry | None]) -> None:
        above = (folder for name in self.byproduct_times for folder in parents(name))
        if any(map(self.byproduct_at, entries)) or any(folder in entries for folder in above):
            self.stage_manager.overwrite(entries)
        else:
            self.record(Change(path, self._entry(path), after) for path, after in entries.items())

    def _entry(self, path: str) -> Entry | None:
        if change := self.changes.get(path):
            return change.after
        place = self._place(path)
        return self.blobs.capture(place) if place else None

    def _place(self, path: str) -> Path | None:
        """Where a path that is not among the changes is on disk: in the workspace, or staged."""
        if self.byproduct_at(path):
            return self.stage_manager.stage.locate(path)
        return None if self.is_covered(path) else self.root / path

    def is_covered(self, path: str) -> bool:
        """Whether the draft replaced a folder or link above a path, hiding what is really there."""
        return bool(self.changes) and any(
            change.after is None
            or change.after.kind != "folder"
            or (change.before is not None and change.before.kind != "folder")
            for change in map(self.changes.get, parents(path))
            if change
        )

    def _link_target(self, path: str) -> str | None:
        entry = self._entry(path) if self.kind(path) == "link" else None
        return entry.content if entry else None

    def _missing_folders(self, path: str) -> dict[str, Entry]:
        kinds = {folder: self.kind(folder) for folder in parents(path)}
        for folder, kind in kinds.items():
            if kind not in ("folder", None):
                raise ToolError(f"{folder} is not a folder.")
        return {p: Entry("folder", mode=0o777 & ~_UMASK) for p in kinds if kinds[p] is None}

    def _tree(self, path: str) -> list[str]:
        """A path and all below it, once it is certain that every one may be changed."""
        if not path:
            raise ToolError("The workspace itself cannot be moved or deleted.")
        if (kind := self.kind(path)) is None:
            raise ToolError(f"{path} does not exist.")
        if any(
            place.is_relative_to(self.root / path) and place.exists() for place in self.protected
        ):
            raise ToolError(f"{path} has credentials or geode-tui's state in it, so it must stay.")
        tree = {path: kind, **dict(self.walk(path, ignored=True) if kind == "folder" else ())}
        for member, member_kind in tree.items():
            if member_kind == "other":
                raise ToolError(f"{member} is not a file, a folder or a link.")
            self._check_writable(member)
        return list(tree)

    def _check_writable(self, path: str) -> None:
        if is_in_git(path) or self.is_protected(path):
            raise ToolError(f"{path} cannot be changed: it is in .git or holds credentials.")
        change = self.changes.get(path)
        if change and change.after and change.after.kind == "file":
            real = None if self.is_covered(path) else inspect(self.root / path)
            if real != change.before:
                raise ToolError(
                    f"Conflict: someone changed {path} in the workspace after you did. "
                    "Their edit stays. Say so in your answer."
                )


def _kind_in_listing(entry: os.DirEntry[str]) -> EntryKind:
    if entry.is_symlink():
        return "link"
    if entry.is_file():
        return "file"
    return "folder" if entry.is_dir() else "other"
