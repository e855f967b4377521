"""Works out what a commit and the index hold once a draft's changes, and no others, are in them."""

import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from engine.base.errors import Refused
from engine.workspace.entries import Blobs, Entry, is_folder
from engine.workspace.git.program import Git, records
from engine.workspace.paths import after_moves, join, name_of, parents
from engine.workspace.transitions import Transition, renames

Listing = dict[str, str]
"""For each path from the top of a repository, `MODE ID`."""

_SUBMODULE_MODE = "160000"
_REMEDY = (
    "Commit that first, have the agent name the file in git_commit's paths, "
    "or approve with no commit."
)


class Contents:
    """Replays transitions on a listing of git's. Their paths are from the repository's top.

    It runs before any file is written, so git's filters and attributes are the user's own.
    The user's uncommitted work stays out, except in the files named in `whole`.
    """

    def __init__(
        self, git: Git, blobs: Blobs, steps: Sequence[Transition], whole: set[str], scratch: Path
    ) -> None:
        self._git, self._blobs, self._whole, self._scratch = git, blobs, whole, scratch
        self._destinations = {one.old: one.new for one in steps if one.old}
        self._renames = renames(steps)
        self._written = [
            one
            for one in steps
            if one.after and not is_folder(one.after)
            if one.after != one.before or one.old in whole
        ]
        self._ignored = self._find_ignored()
        self._ids: dict[tuple[str, str], str] = {}

    def of_commit(self, committed: Listing) -> Listing:
        listing = self._moved(committed)
        for one in self._written:
            entry = committed.get(one.old or one.path)
            if entry is None and one.path in self._ignored:
                continue
            if entry is None and one.before and one.old not in self._whole:
                raise Refused(f"{one.old} has never been committed. {_REMEDY}")
            listing[one.path] = self._changed(one, entry)
        return listing

    def of_index(self, staged: Listing, old: Listing, new: Listing) -> Listing:
        """The index after the commit `new` follows `old`. The user's staged work stays staged."""
        listing = self._moved(staged)
        for path, destination in self._destinations.items():
            is_staged_work = path in staged and staged[path] != old.get(path)
            if destination is None and is_staged_work and path not in self._whole:
                listing.setdefault(path, staged[path])
        for one in (one for one in self._written if one.path in new):
            source = one.old or one.path
            if staged.get(source) == old.get(source) or source in self._whole:
                listing[one.path] = new[one.path]
            elif source in staged and one.before:
                listing[one.path] = self._changed(one, staged[source])
        return listing

    def _moved(self, listing: Listing) -> Listing:
        places = {path: self._destination(path) for path in listing}
        for path, place in places.items():
            if place not in (None, path) and listing[path].startswith(_SUBMODULE_MODE):
                raise Refused(f"{path} is a submodule, which only git mv can move. Leave that out.")
        stayed = {path: listing[path] for path, place in places.items() if place == path}
        return stayed | {new: listing[old] for old, new in places.items() if new and new != old}

    def _destination(self, path: str) -> str | None:
        if path in self._destinations:
            return self._destinations[path]
        return after_moves(path, self._renames)

    def _changed(self, one: Transition, entry: str | None) -> str:
        """An entry with one transition's own edits made to it."""
        assert one.after
        new = self._id(one.path, one.after)
        if entry is None or one.before is None or one.old in self._whole:
            return f"{_mode(one.after)} {new}"
        mode, current = entry.split()
        if _mode(one.before) != _mode(one.after):
            mode = _mode(one.after)
        base = self._id(one.old or one.path, one.before)
        if current in (base, new):
            return f"{mode} {new}"
        return f"{mode} {current if base == new else self._merged(one.path, current, base, new)}"

    def _merged(self, path: str, current: str, base: str, new: str) -> str:
        if merged := self._git.merged(current, base, new, self._scratch):
            return merged
        raise Refused(f"The change to {path} overlaps uncommitted work. {_REMEDY}")

    def _id(self, path: str, entry: Entry) -> str:
        """Store a version of a file in git."""
        key = path, entry.content
        if key not in self._ids:
            if entry.kind == "link":
                found = self._git.run(
                    "hash-object", "-w", "--stdin", stdin=os.fsencode(entry.content)
                )
            else:
                source = str(self._blobs.path(entry.content))
                found = self._git.run("hash-object", "-w", f"--path={path}", "--", source)
            self._ids[key] = found.decode().strip()
        return self._ids[key]

    def _find_ignored(self) -> set[str]:
        """By the ignore files as they will be: a draft may add `.env` and ignore it at once."""
        paths = [one.path for one in self._written]
        drafted = {
            one.path: one.after for one in self._written if name_of(one.path) == ".gitignore"
        }
        origins = {new: old for old, new in self._renames.items()}
        tree = self._scratch / "ignores"
        tree.mkdir()
        for folder in {"", *(folder for path in paths for folder in parents(path))}:
            name = join(folder, ".gitignore")
            source = self._git.folder / after_moves(name, origins)
            if (entry := drafted.get(name)) and entry.kind == "file":
                source = self._blobs.path(entry.content)
            if source.is_file():
                (tree / folder).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, tree / name)
        where = {"GIT_DIR": self._git.line("rev-parse", "--absolute-git-dir"), "GIT_WORK_TREE": "."}
        found = Git(tree).run(
            *("check-ignore", "--no-index", "-z", "--stdin"),
            stdin=b"".join(os.fsencode(f"./{path}\0") for path in paths),
            variables=where,
            fine_codes=(0, 1),
        )
        return {path.removeprefix("./") for path in records(found)}


def _mode(entry: Entry) -> str:
    if entry.kind == "link":
        return "120000"
    return "100755" if entry.mode & stat.S_IXUSR else "100644"
