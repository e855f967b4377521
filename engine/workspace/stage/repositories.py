"""Keeps commands from changing any repository, since a draft cannot hold what is in `.git`."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from engine.base.files import write_private
from engine.base.text import listed
from engine.records.cautions import Caution
from engine.workspace.draft import Draft
from engine.workspace.paths import join, parent
from engine.workspace.stage.overlay import OverlayStage
from engine.workspace.stage.stage import Stage
from engine.workspace.stage.tree import delete
from engine.workspace.store import STAGE

DROPPED = f"{STAGE}/dropped-repositories.json"
# Large, and whatever is written in them is a byproduct.
_NOT_SEARCHED = (".venv", "__pycache__", "node_modules")


def real_repositories(stage: Stage) -> dict[Path, Path]:
    """Where commands find each of the user's `.git`s, at any depth, and where it really is."""
    if isinstance(stage, OverlayStage):  # a copy has met them all while copying
        stage.real.repositories.update(_search(stage.draft))
    root, draft = stage.draft.root, stage.draft
    places = {path: path for path in stage.repositories() if not draft.is_covered(path)}
    for path in stage.real.repositories:
        folder = draft.moved.get(parent(path))
        if folder and stage.real.status(path) and stage.tree.kind(folder) == "folder":
            places[join(folder, ".git")] = path
    return {root / place: root / path for place, path in sorted(places.items())}


def drop_new_repositories(stage: Stage) -> list[str]:
    """Delete each `.git` that a command made among the workspace's files, and return them."""
    dropped = [
        path
        for path in sorted(stage.tree.repositories)
        if _has_content(stage, path)
        and not stage.real.status(path)
        and not stage.draft.byproduct_at(path)
    ]
    for path in dropped:
        delete(stage.tree.root / path)
    return dropped


def remember_dropped(draft: Draft, paths: list[str]) -> None:
    write_private(draft.store / DROPPED, json.dumps(sorted({*_dropped(draft), *paths})).encode())


def cautions_about(draft: Draft) -> list[Caution]:
    paths = [path for path in _dropped(draft) if draft.kind(path.rpartition("/")[0]) == "folder"]
    text = f"A command made {listed(paths)}, which is discarded. The files beside it are kept."
    return [Caution("discarded_work", text)] if paths else []


def _dropped(draft: Draft) -> list[str]:
    with suppress(FileNotFoundError):
        return list(json.loads((draft.store / DROPPED).read_bytes()))
    return []


def _has_content(stage: Stage, path: str) -> bool:
    """A mount point is empty."""
    status = stage.tree.status(path)
    if stage.tree.kind(path) == "folder":
        return bool(stage.tree.children(path))
    return status is not None and status.st_size > 0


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
