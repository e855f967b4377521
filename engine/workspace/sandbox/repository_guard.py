"""Makes every write to a `.git` a failure with a reason, since a draft cannot hold one.

Most writes fail by themselves, on a read-only mount. This catches and explains the rest.
"""

import re

from engine.base.text import listed
from engine.records.cautions import Caution
from engine.workspace.draft import Draft
from engine.workspace.paths import parent
from engine.workspace.sandbox.process import CommandResult
from engine.workspace.sandbox.refusals import was_refused_by_git
from engine.workspace.stage.git import Repository
from engine.workspace.stage.overlay import OverlayStage
from engine.workspace.stage.relocated import RelocatedStage
from engine.workspace.stage.repositories import moved_repositories
from engine.workspace.stage.stage import Stage
from engine.workspace.stage.tree import delete
from engine.workspace.store import STAGE, read_json, write_json

DROPPED = f"{STAGE}/dropped-repositories.json"

READ_ONLY = (
    "Every .git is read-only. Use git_commit to commit or to start a branch, and restore_file to "
    "restore a file. In place of a stash, copy files to $TMPDIR. Leave anything else to the user."
)
NEW = (
    "A draft cannot hold a repository, so {} was deleted. The other files are kept. "
    "To read a history, clone into $TMPDIR. Otherwise tell the user what to run after approval."
)
MOVED = "{} has moved with its folder, whatever mv said about removing the old one."
WRITTEN = "The command wrote to .git, so nothing that it did was kept."


class RepositoryGuard:
    """Watches one command. Make it just before, and call its methods in their order here."""

    def __init__(self, stage: Stage, command: str) -> None:
        self._stage, self._command = stage, command
        self._moved_earlier = moved_repositories(stage)
        # With no sandbox only folder modes protect these, and modes do not stop root.
        places = stage.stand_ins() if isinstance(stage, RelocatedStage) else {}
        self._stand_ins = {place: Repository(place, place).stamp() for place in places}
        self._was_written = False
        self._dropped: list[str] = []

    def discard_if_written(self) -> None:
        """Call it before the stage is read. The files of a `git stash` are no use without it."""
        stamps = {place: Repository(place, place).stamp() for place in self._stand_ins}
        self._was_written = self._wrote_after_moving() or any(
            stamp and stamp != self._stand_ins[place] for place, stamp in stamps.items()
        )
        if self._was_written:
            self._stage.begin(keep=False)

    def drop_new(self, *, remember: bool) -> None:
        """Delete each `.git` that the command made among the workspace's files."""
        stage = self._stage
        moved = moved_repositories(stage)
        new = [
            path
            for path in sorted(stage.tree.repositories)
            if self._has_content(path)
            and not (path in moved or stage.real.status(path) or stage.draft.byproduct_at(path))
        ]
        for path in new:
            delete(stage.tree.root / path)
        if new and remember:
            self._dropped = new
            write_json(stage.draft.store, DROPPED, sorted({*_dropped(stage.draft), *new}))

    def explained(self, done: CommandResult) -> CommandResult:
        if self._was_written:
            return done.as_failure(WRITTEN, READ_ONLY)
        if self._dropped:
            done = done.as_failure(NEW.format(listed(self._dropped)))
        if moved := sorted(moved_repositories(self._stage).keys() - self._moved_earlier.keys()):
            return done.with_notes(MOVED.format(listed(moved)))
        if not all(place.exists() for place in self._stand_ins):
            return done.as_failure(READ_ONLY)
        if was_refused_by_git(self._command, done.output, failed=done.exit_code != 0):
            return done.with_notes(READ_ONLY)
        return done

    def _wrote_after_moving(self) -> bool:
        """On an overlay `mv` copies a repository with its dates, and the copy takes writes."""
        stage = self._stage
        if not isinstance(stage, OverlayStage) or not re.search(r"\bmv\b", self._command):
            return False
        for dot_git in stage.tree.root.rglob(".git"):
            if stage.draft.byproduct_at(str(dot_git.relative_to(stage.tree.root))):
                continue
            files = (file for file in dot_git.rglob("*") if file.is_file() and file.name != "index")
            is_new = [file.stat().st_mtime_ns >= stage.state.started for file in files]
            if any(is_new) and not all(is_new):
                return True
        return False

    def _has_content(self, path: str) -> bool:
        """A mount point is empty."""
        tree = self._stage.tree
        if tree.kind(path) == "folder":
            return bool(tree.children(path))
        status = tree.status(path)
        return status is not None and status.st_size > 0


def cautions_about(draft: Draft) -> list[Caution]:
    paths = [path for path in _dropped(draft) if draft.kind(parent(path)) == "folder"]
    text = f"A command made {listed(paths)}, which is discarded. The files beside it are kept."
    return [Caution("discarded_work", text)] if paths else []


def _dropped(draft: Draft) -> list[str]:
    return list(read_json(draft.store, DROPPED) or ())
