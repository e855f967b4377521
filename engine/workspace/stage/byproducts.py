"""Telling a command's byproducts from its changes."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from functools import cached_property

from engine.workspace.draft import Draft
from engine.workspace.paths import parents
from engine.workspace.stage.git import tracked_files
from engine.workspace.stage.snapshot import Snapshot
from engine.workspace.store import save_byproducts

VIRTUAL_ENVIRONMENT = "pyvenv.cfg"


class ByproductTracker:
    """Decides which paths that a command wrote are byproducts, and lists them in the draft."""

    def __init__(self, draft: Draft, real: Snapshot, tree: Snapshot) -> None:
        self._draft, self._real, self._tree = draft, real, tree
        self._tops: dict[str, str | None] = {}
        self._changed: list[str] = []
        self._names: dict[str, int] = {}

    def begin(self) -> None:
        """Get ready to sort what one command touched."""
        self._tops = {"": None}
        self._changed = sorted(self._draft.changes)
        self._names = {name.rstrip("/"): at for name, at in self._draft.byproduct_times.items()}

    def claim(self, path: str, started: int) -> bool:
        """List the byproduct that a touched path belongs to, if it belongs to one."""
        top = self.ignored_top(path)
        if top is None or self._is_wanted(path):
            return False
        self._names.setdefault(top, started)
        return True

    def can_skip(self, folder: str) -> bool:
        """Whether a folder is a known byproduct that cannot hold a change, so needs no scan."""
        top = self.ignored_top(folder) if self._is_below_a_name(folder) else None
        return top in self._names and not self._is_wanted(folder)

    @property
    def names(self) -> Collection[str]:
        return self._names.keys()

    def name_above(self, path: str) -> str | None:
        """The listed byproduct that a path is, or is in."""
        return next((one for one in (*parents(path), path) if one in self._names), None)

    def keep_only(self, paths: Iterable[str]) -> None:
        """Unlist each byproduct that has none of these paths."""
        kept = set(map(self.name_above, paths))
        self._names = {name: at for name, at in self._names.items() if name in kept}

    def end(self) -> None:
        """Save the list, without any byproduct that no longer exists."""
        listed = {}
        for path, started in self._names.items():
            if name := self._label(path):
                listed[name] = started
        if listed != self._draft.byproduct_times:
            save_byproducts(self._draft.store, listed)
            self._draft.set_byproducts(listed)

    @cached_property
    def _tracked(self) -> list[str]:
        return tracked_files(self._draft.root)

    def _label(self, path: str) -> str | None:
        if change := self._draft.changes.get(path):
            return f"{path}/" if change.after and change.after.kind == "folder" else None
        real = None if self._draft.is_covered(path) else self._real.kind(path)
        kinds = {self._tree.kind(path), real} - {None, "other"}
        if "folder" in kinds:
            return f"{path}/"
        return path if kinds else None

    def _is_below_a_name(self, folder: str) -> bool:
        names = self._names
        return bool(names) and (folder in names or not names.keys().isdisjoint(parents(folder)))

    def _is_wanted(self, path: str) -> bool:
        """Whether the draft changed, or git tracks, a path or something below it."""
        return _has_at_or_below(self._changed, path) or _has_at_or_below(self._tracked, path)

    def ignored_top(self, path: str) -> str | None:
        if path not in self._tops:
            above = self.ignored_top(path.rpartition("/")[0])
            self._tops[path] = above or (path if self._is_ignored(path) else None)
        return self._tops[path]

    def _is_ignored(self, path: str) -> bool:
        staged, real = self._tree.kind(path), self._real.kind(path)
        if "folder" in (staged, real) and self._is_virtual_environment(path):
            return True
        # Both count: `build/` in an ignore file does not excuse replacing a file named `build`.
        forms = {kind == "folder" for kind in (staged, real) if kind not in (None, "other")}
        return all(self._draft.ignore_rules.ignores(path, form) for form in forms or {False})

    def _is_virtual_environment(self, folder: str) -> bool:
        """A folder of the user's own files does not become one by gaining the marker."""
        marker = f"{folder}/{VIRTUAL_ENVIRONMENT}"
        if self._real.kind(folder) == "folder":
            return self._real.kind(marker) == "file"
        is_new = folder in self._names or folder not in self._draft.changes
        return is_new and self._tree.kind(marker) == "file"


def _has_at_or_below(paths: list[str], path: str) -> bool:
    """Whether a sorted list has a path, or any path below it."""
    at, below = bisect_left(paths, path), bisect_left(paths, f"{path}/")
    if at < len(paths) and paths[at] == path:
        return True
    return below < len(paths) and paths[below].startswith(f"{path}/")
