"""The arguments that make bubblewrap show a stage at the workspace's own path."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from engine.workspace.sandbox.access import SandboxAccess

ISOLATION = (
    *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
TRIAL_OVERLAY = ("--overlay-src", os.path.dirname(__file__), "--tmp-overlay", "/tmp")

TMP = Path("/tmp")
CACHE = Path("/run/geode-tui-cache")
# A read-only mount does not stop a connection to a socket, and these are where sockets live.
EMPTIED = (Path("/run"), Path("/var/tmp"))


def arguments(access: SandboxAccess) -> list[str]:
    workspace = access.workspace
    resolver = [Path("/etc/resolv.conf").resolve()] if access.network else []
    restored = _outermost(
        path
        for path in (*access.needed, *access.git_data, *resolver)
        if _is_replaced(path) and not path.is_relative_to(workspace) and path.exists()
    )
    words: list[str | Path] = [*ISOLATION, *(["--share-net"] if access.network else [])]
    for folder in filter(Path.is_dir, EMPTIED):
        words += ["--tmpfs", folder.resolve()]
    words += ["--bind", access.tmp, TMP, "--bind", access.cache, CACHE]
    for path in restored:
        words += ["--ro-bind", path, path]
    if access.overlay_work:
        words += ["--overlay-src", workspace, "--overlay", access.tree, access.overlay_work]
    else:
        words += ["--bind", access.tree]
    words += [workspace, "--chdir", workspace]
    for path in access.repositories:
        words += ["--ro-bind", path, path]
    for path in _outermost([*access.hidden, *_sockets_outside(workspace)]):
        is_shown = not _is_replaced(path) or any(map(path.is_relative_to, (workspace, *restored)))
        if is_shown and not any(map(_shuts_out_root, path.parents)):
            words += _mask(path)
    for path in (workspace, *restored):
        _clear_mount_point(access.tmp, path)
    return list(map(str, words))


def _is_replaced(path: Path) -> bool:
    return any(folder in path.parents for folder in (TMP, Path("/dev"), *EMPTIED))


def _shuts_out_root(folder: Path) -> bool:
    """In the sandbox root has no special rights, so it can neither mount nor look in here."""
    if os.geteuid() != 0 or (status := folder.stat()).st_uid == 0:
        return False
    in_group = status.st_gid in (os.getegid(), *os.getgroups())
    return not status.st_mode & (stat.S_IXGRP if in_group else stat.S_IXOTH)


def _outermost(paths: Iterable[Path]) -> list[Path]:
    found = set(paths)
    return sorted(path for path in found if found.isdisjoint(path.parents))


def _mask(path: Path) -> list[str | Path]:
    if path.is_dir():
        return ["--tmpfs", path, "--remount-ro", path]
    return ["--dev-bind", os.devnull, path]


def _sockets_outside(workspace: Path) -> list[Path]:
    """Sockets in unusual places, such as an agent's under the home. No stage shows real ones."""
    rows = Path("/proc/net/unix").read_bytes().splitlines()
    names = {os.fsdecode(row.split(maxsplit=7)[-1]) for row in rows}
    paths = (Path(os.path.realpath(name)) for name in names if name.startswith("/"))
    return [p for p in paths if os.path.exists(p) and p.is_socket() and workspace not in p.parents]


def _clear_mount_point(tmp: Path, path: Path) -> None:
    """The private /tmp outlives a command, which may have left a link where a mount goes."""
    if path.is_relative_to(TMP):
        for name in path.relative_to(TMP).parts:
            tmp /= name
            if tmp.is_symlink() or not tmp.is_dir():
                tmp.unlink(missing_ok=True)
