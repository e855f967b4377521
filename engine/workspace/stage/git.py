"""What the stage needs to know of git, and a repository of its own for a copy to use."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.workspace.git.program import Git, GitFailed
from engine.workspace.stage.tree import delete, set_folder_modes

SHARED = ("config", "info", "logs", "packed-refs", "refs", "reftable", "shallow")
OWN = ("HEAD", "index", "sharedindex.*")
STAMPED = ("", "HEAD", "index", "logs/HEAD", "refs/heads", "refs/tags", "refs", "reftable")


@dataclass(frozen=True)
class Repository:
    """The folders in which git keeps a repository's data."""

    own: Path
    """The folder with `HEAD` and the index. A linked worktree's is not the shared one."""
    shared: Path

    @classmethod
    def at(cls, dot_git: Path) -> "Repository | None":
        own = dot_git
        if os.path.isfile(dot_git):
            own = dot_git.parent / _line(dot_git).removeprefix("gitdir: ")
        if not os.path.isfile(own / "HEAD"):
            return None
        shared = own / _line(own / "commondir") if (own / "commondir").is_file() else own
        return cls(own.resolve(), shared.resolve())

    def stamp(self) -> list[int]:
        """Changes with a commit, a checkout, a fetch and the like."""
        places = (folder / name for folder in (self.own, self.shared) for name in STAMPED)
        return [place.stat().st_ctime_ns for place in places if place.exists()]

    def make_stand_in(self, dot_git: Path, subfolder: str) -> None:
        """A read-only repository with the same refs and index, which borrows the objects."""
        delete(dot_git)
        (dot_git / "objects/info").mkdir(parents=True)
        (dot_git / "objects/info/alternates").write_bytes(bytes(self.shared / "objects") + b"\n")
        for folder, patterns in ((self.shared, SHARED), (self.own, OWN)):
            for source in (path for pattern in patterns for path in folder.glob(pattern)):
                (shutil.copytree if source.is_dir() else shutil.copy2)(
                    source, dot_git / source.name
                )
        with (dot_git / "config").open("a") as config:
            config.write("\n[core]\n\tbare = false\n\tworktree = ..\n\tfsmonitor = false\n")
            config.write(f'\thooksPath = "{os.devnull}"\n')
        if subfolder:
            # The rest of the repository is not copied, and must not look deleted.
            rest = _git(dot_git.parent, ["ls-files", "-z", f":(exclude,literal){subfolder}"])
            _git(dot_git.parent, ["update-index", "--skip-worktree", "-z", "--stdin"], rest)
        (dot_git / "index.lock").touch()  # stops root too, which modes do not
        set_folder_modes(dot_git, 0o500)


def repository_top(workspace: Path) -> Path:
    """The top of the repository that a workspace is in, or else the workspace."""
    tops = (folder for folder in (workspace, *workspace.parents) if Repository.at(folder / ".git"))
    return next(tops, workspace)


def tracked_files(workspace: Path) -> list[str]:
    listing = _git(workspace, ["ls-files", "-z", "--recurse-submodules"])
    return sorted(os.fsdecode(listing).split("\0")[:-1])


def _git(folder: Path, arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    """What git prints, which is nothing where there is no git or no repository."""
    try:
        return Git(folder).run(*arguments, stdin=stdin)
    except GitFailed:
        return b""


def _line(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")
