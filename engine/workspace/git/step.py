"""The part of an approval or an undo that changes a repository. It can always be taken back."""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from engine.base.files import make_private_folder
from engine.workspace.git.program import Git, index_input

INPUT = "git-input"


@dataclass(frozen=True)
class GitState:
    """All of a repository that a commit alters."""

    head: str
    """The branch that is checked out. Empty if HEAD is detached."""
    tip: str
    """The commit at the step's `ref`. Empty if there is no such branch."""
    staged: dict[str, str] = field(default_factory=dict, hash=False)
    """The index's entries that the step changes, as `MODE ID`. Empty for none."""


@dataclass(frozen=True)
class GitStep:
    """Moves a repository from one state to another. The commit itself exists beforehand."""

    top: str
    ref: str
    """The branch that gets the commit, or `HEAD` if that is detached."""
    parent: str
    before: GitState
    after: GitState

    def make(self, store: Path) -> None:
        """If this raises or is cut short, `take_back` reverses what it did."""
        with _git_input(store) as stdin:
            self._go(self.before, self.after, stdin)

    def take_back(self, store: Path) -> None:
        """A branch that the user has moved since is left alone."""
        with _git_input(store) as stdin:
            git = Git(Path(self.top))
            if git.folder.is_dir() and git.commit_at(self.ref) in (self.before.tip, self.after.tip):
                self._go(self.after, self.before, stdin)

    def undoing(self) -> "GitStep | None":
        """The step in reverse, or None if the commit is no longer the tip, or has been pushed."""
        git = Git.around(Path(self.top))
        if git is None or (git.branch(), git.commit_at("HEAD")) != (
            self.after.head,
            self.after.tip,
        ):
            return None
        if git.line("for-each-ref", "--count=1", "--contains", self.after.tip, "refs/remotes"):
            return None
        earlier = self.before
        has_switched = earlier.head not in ("", self.after.head)
        if has_switched and git.commit_at(earlier.head) != self.parent:
            # The old branch has moved on, and the files would not match it.
            earlier = replace(earlier, head=self.after.head, tip=self.parent)
        return replace(self, before=self.after, after=earlier)._with_later_staging(git)

    def _with_later_staging(self, git: Git) -> "GitStep":
        """Merge in what the user has staged since, or the undone lines would stay staged."""
        before, after, staged = dict(self.before.staged), dict(self.after.staged), git.staged()
        with tempfile.TemporaryDirectory() as scratch:
            for path in before:
                entries = staged.get(path, ""), before[path], after[path]
                if all(entries) and entries[0] not in entries[1:]:
                    current, base, new = (entry.split()[1] for entry in entries)
                    if merged := git.merged(current, base, new, Path(scratch)):
                        before[path], after[path] = staged[path], after[path].replace(new, merged)
        return replace(
            self,
            before=replace(self.before, staged=before),
            after=replace(self.after, staged=after),
        )

    def _go(self, old: GitState, new: GitState, stdin: IO[bytes]) -> None:
        """Each part is skipped if it is done already. HEAD never names a branch that has gone."""
        git = Git(Path(self.top))
        is_forward = new.tip not in ("", self.parent)

        def run(*arguments: str, data: bytes = b"") -> None:
            stdin.seek(0)
            stdin.truncate()
            stdin.write(data)
            stdin.seek(0)
            git.run(*arguments, stdin=stdin)

        def move_branch() -> None:
            if git.commit_at(self.ref) != new.tip:
                target = (self.ref, new.tip) if new.tip else ("-d", self.ref)
                run("update-ref", "-m", "geode-tui", *target, old.tip)

        if is_forward:
            move_branch()
        if old.head != new.head and git.branch() == old.head:
            if new.head:
                run("symbolic-ref", "-m", "geode-tui", "HEAD", new.head)
            else:
                run("update-ref", "-m", "geode-tui", "--no-deref", "HEAD", self.parent)
        now = git.staged()
        unaltered = {p: e for p, e in new.staged.items() if now.get(p, "") == old.staged[p]}
        if unaltered:
            data = index_input(unaltered, old.tip or new.tip)
            run("update-index", "-z", "--index-info", data=data)
        if not is_forward:
            move_branch()


@contextmanager
def _git_input(store: Path) -> Iterator[IO[bytes]]:
    """A locked file. A git that outlives us holds the lock, so recovery waits for it to end."""
    make_private_folder(store)
    with (store / INPUT).open("a+b", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file
