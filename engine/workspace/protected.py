"""The places that tools may not see, even inside a folder that they may."""

import os
from contextlib import suppress
from pathlib import Path

from engine.base.home import Home

KEY_STORES = (".aws", ".gnupg", ".netrc", ".password-store", ".ssh", "Library/Keychains")
"""Refused even if a message names them, as a pasted error message may."""

PLAIN_STAGES = ".local/state/geode-tui"
"""Where stages go if the path of our data folder would break commands."""

# Every program keeps its data, logins included, in the home folder's hidden entries or in these.
_UNHIDDEN_PROGRAM_DATA = ("AppData", "Library", "snap")
_SHARED_BY_PROGRAMS = (
    *(".cache", ".config", ".local", ".local/share", ".local/state", ".var", ".var/app", "snap"),
    *("Library", "Library/Application Support", "Library/Containers"),
)
_HAND_WRITTEN = (
    *(".bash_aliases", ".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc"),
    *(".editorconfig", ".emacs", ".inputrc", ".tmux.conf", ".vimrc"),
    *(".git", ".gitconfig", ".gitignore", ".ignore"),
)


def user_home() -> Path:
    return Path.home().resolve()


def protected_paths(home: Home, workspace: Path | None = None) -> tuple[Path, ...]:
    """Key stores, our own state, and the data of other programs that a workspace would take in."""
    usual = Home.platform()
    places = [user_home() / name for name in (*KEY_STORES, PLAIN_STAGES)]
    places += [home.config_dir, home.data_dir, home.config, usual.config_dir, usual.data_dir]
    places += [place.resolve() for place in places]
    return tuple(dict.fromkeys([*places, *(program_data(workspace) if workspace else ())]))


def program_data(folder: Path) -> list[Path]:
    """What programs keep in the home folder, if opening `folder` would expose it wholesale.

    One program's own folder, such as `~/.config/nvim`, has none: whoever opens it means it.
    """
    user = user_home()
    if not user.is_relative_to(folder):
        return [folder] if any(folder == user / name for name in _SHARED_BY_PROGRAMS) else []
    names = []
    with suppress(OSError):
        names = sorted(set(os.listdir(user)).difference(_HAND_WRITTEN, KEY_STORES))
    places = [user / n for n in names if n.startswith(".") or n in _UNHIDDEN_PROGRAM_DATA]
    targets = [Path(os.path.realpath(place)) for place in places if place.is_symlink()]
    return places + [t for t in targets if folder in t.parents and not user.is_relative_to(t)]
