"""The lines of a review's file list, and what follows from leaving some of them out."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from engine.records.runs import ChangeAction
from engine.workspace.entries import NEW_FOLDER_MODE, Entry, is_folder
from engine.workspace.paths import join, name_of, parent, parents
from engine.workspace.transitions import Transition

MOST_IGNORED_FILES_LISTED = 100


@dataclass(frozen=True)
class Item:
    """The transitions that a reviewer takes or leaves as one."""

    path: str
    main: Transition
    """What arrives at `path`, or else what is deleted there."""
    replaced: Transition | None = None
    """The deletion that makes room for `main`."""
    contents: tuple[Transition, ...] = ()
    """What is in an ignored folder that is added or deleted whole."""

    @property
    def transitions(self) -> list[Transition]:
        return [self.main, *filter(None, [self.replaced]), *self.contents]

    @property
    def action(self) -> ChangeAction:
        if self.main.renamed:
            return "moved"
        if self.before is None:
            return "added"
        return "deleted" if self.main.after is None else "modified"

    @property
    def moved_from(self) -> str | None:
        return self.main.old if self.main.renamed else None

    @property
    def before(self) -> Entry | None:
        """What the new entry is compared with."""
        if self.main.before is None and self.replaced:
            return self.replaced.before
        return self.main.before


def group(
    transitions: Collection[Transition], is_ignored: Callable[[str], bool]
) -> dict[str, Item]:
    """Every transition that does something, in an item. `is_ignored` is asked about folders."""
    active = [one for one in transitions if not one.is_idle]
    wholes = _ignored_wholes(active, is_ignored)
    inside = {one for contents in wholes.values() for one in contents}
    arriving: dict[str, Transition] = {}
    deleted: dict[str, Transition] = {}
    for one in active:
        if not (inside and one in inside):
            (arriving if one.new else deleted)[one.path] = one
    items = {}
    for path in sorted(arriving.keys() | deleted.keys()):
        if path in arriving:
            item = Item(path, arriving[path], deleted.get(path))
        else:
            item = Item(path, deleted[path])
        items[path] = replace(item, contents=tuple(wholes[path])) if path in wholes else item
    return items


def for_listing(items: Mapping[str, Item]) -> list[Item]:
    """All but the ordinary folders that are added or deleted along with what is in them."""
    implied = set(map(parent, items))
    implied |= {parent(item.main.old or "") for item in items.values() if item.main.renamed}
    return [item for path, item in items.items() if not (path in implied and _is_plain(item))]


def without(
    transitions: Collection[Transition], items: Mapping[str, Item], left_out: Iterable[str]
) -> tuple[dict[Transition, Transition], set[str]]:
    """What each transition becomes when items are left out, and all the items that this takes.

    What is left out stays in its folder, under its name. So a change that needs that name is left
    out too, and so is the deletion of that folder. A change in a folder whose move is left out is
    made where the folder is.
    """
    paths = set(left_out) & items.keys()
    if not paths:
        return {one: one for one in transitions}, paths
    item_of = {one: path for path, item in items.items() for one in item.transitions}
    plain_folders = items.keys() - {item.path for item in for_listing(items)}
    while True:
        layout = _Layout(transitions, {one for path in paths for one in items[path].transitions})
        more = {item_of[one] for one in layout.obstacles()}
        if not more:
            more = (plain_folders - paths) & layout.emptied_new_folders()
        if not more:
            return layout.result(), paths
        paths |= more


Folder = Transition | str
"""A folder's own transition, or its path if it has none."""


class _Layout:
    """Where everything ends up if some transitions are not made."""

    def __init__(self, transitions: Collection[Transition], skipped: set[Transition]) -> None:
        self._all, self._skipped = transitions, skipped
        by_old = {one.old: one for one in transitions}
        by_new = {one.new: one for one in transitions}
        self._places: dict[Transition, tuple[Folder, str]] = {}
        """The folder and the name of each thing that will exist."""
        for one in transitions:
            path, folders = (one.old, by_old) if one in skipped else (one.new, by_new)
            if path:
                self._places[one] = folders.get(parent(path), parent(path)), name_of(path)

    def obstacles(self) -> set[Transition]:
        """The transitions that cannot be made without the skipped ones."""
        found: set[Transition] = set()
        holders: dict[tuple[Folder, str], Transition] = {}
        for one, (folder, name) in self._places.items():
            if (holder := holders.setdefault((folder, name), one)) is not one:
                found |= {one, holder}
            if isinstance(folder, Transition) and folder not in self._places:
                found.add(one if folder in self._skipped else folder)
            if one.renamed and self._is_inside_itself(one):
                found.add(one)
        return found - self._skipped

    def emptied_new_folders(self) -> set[str]:
        in_use = {folder for folder, _ in self._places.values()}
        return {
            one.path
            for one in self._places
            if one.old is None and is_folder(one.after) and one not in in_use
        }

    def result(self) -> dict[Transition, Transition]:
        made = {}
        for one in self._all:
            if one not in self._skipped:
                made[one] = replace(one, new=self._path(one)) if one.new else one
            elif one.old:
                made[one] = Transition(one.old, self._path(one), one.before, one.before)
        return made

    def _path(self, one: Transition) -> str:
        folder, name = self._places[one]
        return join(folder if isinstance(folder, str) else self._path(folder), name)

    def _is_inside_itself(self, one: Transition) -> bool:
        passed: set[Transition] = set()
        folder, _ = self._places[one]
        while isinstance(folder, Transition) and folder in self._places and folder not in passed:
            passed.add(folder)
            folder, _ = self._places[folder]
        return one in passed


def _is_plain(item: Item) -> bool:
    if item.replaced or item.contents:
        return False
    if item.action == "deleted":
        return is_folder(item.before)
    return item.action == "added" and item.main.after == Entry("folder", mode=NEW_FOLDER_MODE)


def _ignored_wholes(
    transitions: Collection[Transition], is_ignored: Callable[[str], bool]
) -> dict[str, list[Transition]]:
    """The contents of each topmost ignored folder that is deleted, or is added with many files."""
    wholes: dict[str, list[Transition]] = {}
    deleted = [one for one in transitions if one.new is None]
    added = [one for one in transitions if one.old is None]
    for same_action, most_listed in ((deleted, 0), (added, MOST_IGNORED_FILES_LISTED)):
        folders = {one.path for one in same_action if is_folder(one.before or one.after)}
        ignored = set(filter(is_ignored, folders)) if len(same_action) > most_listed else set()
        contents: dict[str, list[Transition]] = {}
        for one in same_action if ignored else ():
            if top := next((folder for folder in parents(one.path) if folder in ignored), None):
                contents.setdefault(top, []).append(one)
        for top, inside in contents.items():
            if len(inside) > most_listed:
                wholes.setdefault(top, []).extend(inside)
    return wholes
