"""Where a stage is kept when commands see it at its own path."""

import hashlib
import shlex
from contextlib import suppress
from pathlib import Path

from engine.base.files import make_private_folder
from engine.workspace.protected import PLAIN_STAGES, user_home
from engine.workspace.stage.tree import delete


def keep_at_plain_path(folder: Path) -> None:
    """Make a new stage's folder a link to a short path, if its own has a space or a sign in it.

    macOS keeps our data in `Application Support`, where `cd $(mktemp -d)` and make's `$(CURDIR)`
    would split in two, and a socket's path would be too long.
    """
    plain = _plain_path(folder)
    if not _is_plain(folder) and _is_plain(plain):
        with suppress(OSError):  # most commands work without it
            delete(plain)
            make_private_folder(plain)
            folder.symlink_to(plain)


def delete_stage(folder: Path) -> None:
    if folder.is_symlink():
        delete(folder.resolve())
    delete(folder)


def _plain_path(folder: Path) -> Path:
    return user_home() / PLAIN_STAGES / hashlib.sha256(bytes(folder)).hexdigest()[:12]


def _is_plain(path: Path) -> bool:
    return shlex.quote(str(path)) == str(path)
