"""A draft's changes, seen by what happens to each file, link and folder.

A draft keeps a `Change` for each path, which suits looking things up. A `Transition` follows one
thing from its old path to its new one, which suits reviewing, applying and undoing.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from engine.workspace.entries import Change, Entry, is_folder
from engine.workspace.paths import name_of, parent, parents


@dataclass(frozen=True)
class Transition:
    """What happens to one thing. It has no `old` path if it is added, and no `new` if deleted."""

    old: str | None
    new: str | None
    before: Entry | None
    after: Entry | None
    renamed: bool = False
    """Whether it needs a rename of its own. What goes along with its folder does not."""

    @property
    def path(self) -> str:
        return self.new or self.old or ""

    @property
    def vacates(self) -> bool:
        """Whether it is taken out of the folder that it is in."""
        return self.renamed or self.new is None

    @property
    def is_idle(self) -> bool:
        """Whether nothing is done to it, though its folder may be moved."""
        return not self.renamed and self.before == self.after

    def reversed(self) -> "Transition":
        return Transition(self.new, self.old, self.after, self.before, self.renamed)


def destinations(changes: Mapping[str, Change]) -> dict[str, str]:
    """Where each moved thing is in the draft, by its path in the workspace."""
    return {c.after.origin: c.path for c in changes.values() if c.after and c.after.origin}


def renames(transitions: Iterable[Transition]) -> dict[str, str]:
    """The new path of each thing that has a rename of its own, by its old path."""
    return {one.old: one.new for one in transitions if one.renamed and one.old and one.new}


def to_transitions(changes: Mapping[str, Change]) -> list[Transition]:
    moved = destinations(changes)
    displaced = _displaced_folders(changes, moved)
    transitions = []
    for path in sorted(changes):
        before, after = changes[path].before, changes[path].after
        is_vacated = path in moved
        if (
            before
            and after
            and not (after.origin or is_vacated or _is_below(path, displaced))
            and is_folder(before) == is_folder(after)
        ):
            transitions.append(Transition(path, path, before, after))
            continue
        if before and not is_vacated:
            transitions.append(Transition(path, None, before, None))
        if after and after.origin:
            transitions.append(_move(path, after, changes, moved))
        elif after:
            transitions.append(Transition(None, path, None, after))
    return transitions


def to_changes(transitions: Collection[Transition]) -> dict[str, Change]:
    """The reverse of `to_transitions`. Pass the result through `tidied`."""
    befores = {one.old: one.before for one in transitions if one.old}
    afters = {
        one.new: replace(one.after, origin=one.old or "")
        for one in transitions
        if one.new and one.after
    }
    return {path: Change(path, befores.get(path), afters.get(path)) for path in befores | afters}


def tidied(changes: Iterable[Change], capture: Callable[[str], Entry | None]) -> dict[str, Change]:
    """The changes that still change something, with the old bytes kept wherever they are at stake.

    `capture` stores a workspace file that is unread so far, and is now edited or deleted.
    """
    by_path = {change.path: change for change in changes}
    moved = destinations(by_path)
    displaced = _displaced_folders(by_path, moved)
    for path in sorted(origin for origin, destination in moved.items() if origin == destination):
        change = by_path[path]
        if change.after and not _is_below(path, displaced):  # it has been moved back
            after = change.before if change.after.is_unread else replace(change.after, origin="")
            by_path[path] = replace(change, after=after)
            del moved[path]
            displaced.discard(path)

    def is_only_moved(path: str) -> bool:
        after = by_path[moved[path]].after if path in moved else None
        return after is not None and after.is_unread

    def changes_nothing(change: Change) -> bool:
        if change.before != change.after:
            return False
        return change.after is None or not (
            change.path in moved or _is_below(change.path, displaced)
        )

    kept = {}
    for path, change in by_path.items():
        is_unread = change.before is not None and change.before.is_unread
        if is_unread and not changes_nothing(change) and not is_only_moved(path):
            change = replace(change, before=capture(path))
        if not changes_nothing(change):
            kept[path] = change
    return kept


def _move(
    path: str, entry: Entry, changes: Mapping[str, Change], moved: Mapping[str, str]
) -> Transition:
    origin = entry.origin
    after = Entry(entry.kind, entry.content, entry.mode)
    before = after if after.is_unread else changes[origin].before
    goes_along = moved.get(parent(origin)) == parent(path) and name_of(origin) == name_of(path)
    return Transition(origin, path, before, after, renamed=not goes_along)


def _displaced_folders(changes: Mapping[str, Change], moved: Mapping[str, str]) -> set[str]:
    """The paths that a folder is moved from or to. Nothing below one of them is edited in place."""
    return {path for pair in moved.items() if is_folder(changes[pair[1]].after) for path in pair}


def _is_below(path: str, folders: set[str]) -> bool:
    return bool(folders) and not folders.isdisjoint(parents(path))
