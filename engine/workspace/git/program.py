"""Runs git in a real repository, with the user's settings and with no hooks."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from engine.base.errors import Refused
from engine.base.text import decode, shorten

SECONDS = 120

# A hook can run any file of the project, so also one that the agent has just written.
_SETTINGS = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"),
    *("-c", "protocol.allow=never", "-c", "core.quotePath=false"),
)
_USERS_OWN = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_", "GIT_EXEC_PATH")
_UNATTENDED = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"}


class GitFailed(Refused):
    """Git is missing, or refused to do something."""


@dataclass(frozen=True)
class Git:
    """Git, in one folder."""

    folder: Path

    @classmethod
    def around(cls, place: Path) -> "Git | None":
        """Git at the top of the nearest repository that a path is in."""
        tops = (top for top in (place, *place.parents) if os.path.lexists(top / ".git"))
        return next(map(cls, tops), None)

    def run(
        self,
        *arguments: str,
        stdin: bytes | IO[bytes] = b"",
        variables: Mapping[str, str] | None = None,
        fine_codes: tuple[int, ...] = (0,),
    ) -> bytes:
        """What git prints. Any exit code but the fine ones raises `GitFailed`."""
        own = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_USERS_OWN)
        }
        try:
            done = subprocess.run(
                ["git", *_SETTINGS, *arguments],
                cwd=self.folder,
                env=own | _UNATTENDED | dict(variables or {}),
                input=stdin if isinstance(stdin, bytes) else None,
                stdin=None if isinstance(stdin, bytes) else stdin,
                capture_output=True,
                timeout=SECONDS,
                start_new_session=True,  # it finishes if we are killed, and leaves no lock file
            )
        except subprocess.TimeoutExpired:
            raise GitFailed(f"git {arguments[0]} took more than {SECONDS} seconds.") from None
        except OSError as error:
            raise GitFailed(f"Cannot run git: {error.strerror}. Is it installed?") from None
        if done.returncode not in fine_codes:
            raise GitFailed(f"git {arguments[0]} failed: {shorten(decode(done.stderr), 400)}")
        return done.stdout

    def line(self, *arguments: str) -> str:
        """The answer to a question, which is empty if git has none."""
        return os.fsdecode(self.run(*arguments, fine_codes=(0, 1))).rstrip("\n")

    def commit_at(self, revision: str) -> str:
        """The id of a commit. Empty if there is no such one."""
        return self.line(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )

    def branch(self) -> str:
        """Such as `refs/heads/main`. Empty if HEAD is detached."""
        return self.line("symbolic-ref", "-q", "HEAD")

    def committed(self, commit: str, *paths: str) -> dict[str, str]:
        """A commit's files, each as `MODE ID`."""
        listing = self.run("ls-tree", "-rz", commit, "--", *map(literal, paths)) if commit else b""
        rows = (row.partition("\t") for row in records(listing))
        return {path: " ".join(fields.split()[::2]) for fields, _, path in rows}

    def staged(self) -> dict[str, str]:
        """The index's files, each as `MODE ID`."""
        rows = (row.partition("\t") for row in records(self.run("ls-files", "-sz")))
        return {path: fields.removesuffix(" 0") for fields, _, path in rows}

    def merged(self, current: str, base: str, new: str, scratch: Path) -> str:
        """Merge three blobs and return the result's id. Empty if their edits overlap."""
        files = [scratch / name for name in ("current", "base", "new")]
        for file, blob in zip(files, (current, base, new), strict=True):
            file.write_bytes(self.run("cat-file", "blob", blob))
        try:
            merged = self.run("merge-file", "-p", *map(str, files))
        except GitFailed:
            return ""
        return self.run("hash-object", "-w", "--stdin", stdin=merged).decode().strip()


def records(output: bytes) -> list[str]:
    """The parts of what git prints with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def literal(path: str) -> str:
    return f":(literal){path}"


def index_input(entries: Mapping[str, str], commit: str) -> bytes:
    """For `update-index -z --index-info`. An empty entry is a removal, and those go first."""
    removal = f"0 {'0' * len(commit)}"
    ordered = sorted(entries.items(), key=lambda item: bool(item[1]))
    return b"".join(os.fsencode(f"{entry or removal}\t{path}\0") for path, entry in ordered)
