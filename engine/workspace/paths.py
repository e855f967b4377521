"""Paths in a workspace: relative, with `/`, and `""` for the workspace itself."""

import os
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

from engine.base.errors import Refused, ToolError

MOST_LINKS = 40
LONGEST_NAME = 255


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def after_moves(path: str, moves: Mapping[str, str]) -> str:
    """Where a path ends up. Its own move counts, or else that of the nearest folder above it."""
    for above in reversed([*parents(path), path]) if moves else ():
        if above in moves:
            return moves[above] + path.removeprefix(above)
    return path


def is_within(path: str, folder: str) -> bool:
    """Whether a path is a folder itself, or below it."""
    return path == folder or path.startswith(f"{folder}/")


def parents(path: str) -> list[str]:
    """The folders above a path, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def is_in_git(path: str) -> bool:
    return ".git" in path.lower().split("/")


def check_present(workspace: Path) -> None:
    if not workspace.is_dir():
        raise Refused(f"The workspace {workspace} has moved or is gone. Put it back to go on.")


def resolve(
    root: Path,
    path: str,
    link_target: Callable[[str], str | None],
    exists: Callable[[str], object],
    *,
    follow: bool,
) -> str:
    """Where a name leads, through links. The two functions say what is inside the workspace."""

    def inside(place: PurePosixPath) -> str | None:
        return "/".join(place.relative_to(root).parts) if place.is_relative_to(root) else None

    def target_of(place: PurePosixPath) -> str | None:
        if (relative := inside(place)) is not None:
            return link_target(relative)
        return os.readlink(place) if os.path.islink(place) else None

    pending = _names(path)[::-1]
    here, links = PurePosixPath(root), 0
    while pending:
        name = pending.pop()
        if not name.isascii() and (folder := inside(here)) is not None:
            fitting = filter(_fits, spellings(name))
            name = next((one for one in fitting if exists(join(folder, one))), name)
        here = here.parent if name == ".." else here / name
        if (pending or follow) and (target := target_of(here)) is not None:
            if (links := links + 1) > MOST_LINKS:
                raise ToolError(f"{path} leads through a loop of links.")
            here = here.parent
            pending += reversed(PurePosixPath(target).parts)
    if (found := inside(here)) is None:
        raise ToolError(f"{path} is outside the workspace.")
    return found


def spellings(text: str) -> list[str]:
    """An accent can be part of its letter or follow it, as macOS writes it. Both look the same."""
    forms = (unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    return [*dict.fromkeys([text, *forms])]


def _names(path: str) -> list[str]:
    if "\0" in path:
        raise ToolError("A path cannot contain a NUL character.")
    names = list(PurePosixPath(path).parts)
    if names[:1] == ["~"]:
        raise ToolError(f"{path} is outside the workspace. Give a path from the workspace.")
    if not all(map(_fits, names)):
        raise ToolError(f"A name can be {LONGEST_NAME} bytes long at most.")
    return names


def _fits(name: str) -> bool:
    return len(os.fsencode(name)) <= LONGEST_NAME
