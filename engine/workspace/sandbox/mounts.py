"""The file system that bubblewrap builds for a command: an empty root, and what is put on it."""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engine.workspace.paths import MOST_LINKS
from engine.workspace.protected import user_home
from engine.workspace.sandbox.access import PackageCache, SandboxAccess
from engine.workspace.stage.tree import delete

SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /var/lib /var/cache /nix /gnu /snap
    /run/current-system /home/linuxbrew/.linuxbrew
""".split()
TMP = Path("/tmp")
CACHE = Path("/run/geode-tui-cache")
SPARE_HOME = Path("/run/geode-tui-home")


@dataclass(frozen=True)
class Mount:
    """One thing that is put at a path, with the arguments that put it there."""

    kind: Literal["real", "private", "mask", "link"]
    """`real` shows the user's files, `private` a folder of the run's, and `mask` nothing."""
    words: tuple[str | Path, ...]
    private_folder: Path | None = None


def home_path() -> Path:
    """Where commands find their home. In a container the user's may be `/`, or be missing."""
    user = user_home()
    return user if user.is_dir() and user not in (Path("/"), TMP) else SPARE_HOME


class MountTable:
    """Everything that one command sees, by the path at which it sees it."""

    def __init__(self, access: SandboxAccess) -> None:
        self._access = access
        self.mounts: dict[Path, Mount] = {}
        self._add_writable()
        self._add_readable_and_masks()
        for cache in access.package_caches:
            self._add_cache(cache)
        for place, source in access.repositories.items():
            self.mounts[place] = Mount("real", ("--ro-bind", source, place))

    def arguments(self) -> list[str]:
        words = [word for place in sorted(self.mounts) for word in self.mounts[place].words]
        # Sealed last, so that a write fails and is not lost, but mount points can be made first.
        emptied = [place for place, mount in self.mounts.items() if mount.words[0] == "--tmpfs"]
        for place in (*emptied, Path("/")):
            words += ["--remount-ro", place]
        return list(map(str, words))

    def shows(self, path: Path) -> bool:
        """Whether a command finds the user's own file or folder at a path."""
        mount = self.mounts.get(path) or self._around(path)[1]
        return mount is not None and mount.kind in ("real", "link")

    def clear_mount_points(self) -> None:
        """Leave only folders on the way to each mount in a private folder.

        Before a command, because an earlier one may have left a link there. After it, so that the
        empty files that bubblewrap made are not taken for the command's own.
        """
        for place, mount in self.mounts.items():
            top, around = self._around(place)
            if around is None or around.private_folder is None:
                continue
            folder = around.private_folder
            for name in place.relative_to(top).parts:
                folder /= name
                if folder.is_symlink() or not folder.is_dir():
                    folder.unlink(missing_ok=True)
            if mount.kind == "link" or place.is_file():
                delete(folder)

    def _around(self, path: Path) -> tuple[Path, Mount | None]:
        """The nearest mount above a path."""
        top = next((folder for folder in path.parents if folder in self.mounts), Path("/"))
        return top, self.mounts.get(top)

    def _is_in_real(self, path: Path) -> bool:
        around = self._around(path)[1]
        return around is not None and around.kind == "real"

    def _add_writable(self) -> None:
        access, workspace = self._access, self._access.workspace
        private = {TMP: access.tmp, Path("/var/tmp"): access.tmp, CACHE: access.cache}
        for place, folder in (private | {home_path(): access.home}).items():
            if not place.is_relative_to(workspace):
                self.mounts[place] = Mount("private", ("--bind", folder, place), folder)
        stage: tuple[str | Path, ...] = ("--bind", access.tree)
        if access.overlay_work:
            stage = ("--overlay-src", workspace, "--overlay", access.tree, access.overlay_work)
        self.mounts[workspace] = Mount("real", (*stage, workspace))

    def _add_readable_and_masks(self) -> None:
        access = self._access
        resolver = [Path("/etc/resolv.conf")] if access.network else []
        wanted = [*map(Path, SYSTEM), *resolver, *access.readable, *access.git_data]
        links = dict(_links_to([Path.home(), *wanted]))
        readable = {Path(os.path.realpath(path)) for path in wanted if os.path.exists(path)}
        hidden = {*access.hidden, *_sockets_outside(access.workspace)}
        for path in sorted({*readable, *hidden, *links}):  # each folder before its contents
            if path in self.mounts:
                continue
            if not self._is_in_real(path):
                if path in links:
                    self.mounts[path] = Mount("link", ("--symlink", links[path], path))
                elif path in readable and _is_reachable(path):
                    self.mounts[path] = Mount("real", ("--ro-bind", path, path))
            elif path in hidden and _is_reachable(path):
                shown = Mount("real", ("--ro-bind", path, path))
                self.mounts[path] = shown if path in readable else _mask(path)

    def _add_cache(self, cache: PackageCache) -> None:
        place = home_path() / cache.place
        if self._is_in_real(place):
            return
        words: tuple[str | Path, ...] = ("--ro-bind", cache.source)
        if cache.layer:
            upper, work = cache.layer / "upper", cache.layer / "work"
            for folder in (upper, work):
                folder.mkdir(parents=True, exist_ok=True)
            words = ("--overlay-src", cache.source, "--overlay", upper, work)
        self.mounts[place] = Mount("real", (*words, place))


def _links_to(paths: Iterable[Path], depth: int = 0) -> Iterator[tuple[Path, str]]:
    """Each link on the way to some paths, by its real place, with its target."""
    steps = {step for path in paths for step in (path, *path.parents)}
    for step in filter(os.path.islink, steps if depth < MOST_LINKS else ()):
        link, target = Path(os.path.realpath(step.parent), step.name), os.readlink(step)
        yield link, target
        yield from _links_to([link.parent / target], depth + 1)


def _mask(path: Path) -> Mount:
    if path.is_dir():
        return Mount("mask", ("--tmpfs", path))
    return Mount("mask", ("--ro-bind", os.devnull, path))


def _is_reachable(path: Path) -> bool:
    """In the sandbox root has no special rights, so another user's folder can shut it out."""
    if os.geteuid() != 0:
        return True
    for status in (folder.stat() for folder in path.parents):
        in_group = status.st_gid in (os.getegid(), *os.getgroups())
        if status.st_uid != 0 and not status.st_mode & (stat.S_IXGRP if in_group else stat.S_IXOTH):
            return False
    return True


def _sockets_outside(workspace: Path) -> list[Path]:
    """A read-only mount does not stop a connection to a socket. No stage shows real ones."""
    rows = Path("/proc/net/unix").read_bytes().splitlines()
    names = {os.fsdecode(row.split(maxsplit=7)[-1]) for row in rows}
    paths = (Path(os.path.realpath(name)) for name in names if name.startswith("/"))
    return [p for p in paths if os.path.exists(p) and p.is_socket() and workspace not in p.parents]
