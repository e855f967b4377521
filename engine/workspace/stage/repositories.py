"""Finds the user's repositories in a workspace, at any depth."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from engine.workspace.draft import Draft
from engine.workspace.paths import join, parent
from engine.workspace.stage.overlay import OverlayStage
from engine.workspace.stage.stage import Stage

# Large, and whatever is written in them is a byproduct.
_NOT_SEARCHED = (".venv", "__pycache__", "node_modules")


def real_repositories(stage: Stage) -> dict[Path, Path]:
    """Where commands find each of the user's `.git`s, at any depth, and where it really is."""
    if isinstance(stage, OverlayStage):  # a copy has met them all while copying
        stage.real.repositories.update(_search(stage.draft))
    root, draft = stage.draft.root, stage.draft
    places = {path: path for path in stage.repositories() if not draft.is_covered(path)}
    places |= moved_repositories(stage)
    return {root / place: root / path for place, path in sorted(places.items())}


def moved_repositories(stage: Stage) -> dict[str, str]:
    """Where the draft has each `.git` whose folder it moved, and where that still is."""
    places = {}
    for path in stage.real.repositories:
        folder = stage.draft.moved.get(parent(path))
        if folder and stage.real.status(path) and stage.tree.kind(folder) == "folder":
            places[join(folder, ".git")] = path
    return places


def _search(draft: Draft) -> Iterator[str]:
    top, folders = f"{draft.root}/", [""]
    protected = {str(place).removeprefix(top) for place in draft.protected}
    while folders:
        folder = folders.pop()
        with suppress(OSError):
            for name in _names_to_follow(top + folder, os.lstat(top + folder).st_ctime_ns):
                path = join(folder, name)
                if name == ".git":
                    yield path
                elif path not in protected:
                    folders.append(path)


@lru_cache(maxsize=100_000)
def _names_to_follow(folder: str, changed_at: int) -> tuple[str, ...]:
    """A folder's subfolders and its `.git`. It is listed again only once it has changed."""
    with os.scandir(folder) as entries:
        return tuple(
            entry.name
            for entry in entries
            if entry.name == ".git"
            or (entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_SEARCHED)
        )
