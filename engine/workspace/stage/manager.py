"""Creates a draft's stage, locks it, recovers it after a crash and deletes it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event

from engine.base.errors import Refused, ToolError
from engine.base.locks import Lock
from engine.workspace.draft import Draft
from engine.workspace.entries import Entry
from engine.workspace.stage.copy import CopyStage
from engine.workspace.stage.git import repository_top
from engine.workspace.stage.location import delete_stage, keep_at_plain_path
from engine.workspace.stage.overlay import OverlayStage, suits_overlay
from engine.workspace.stage.relocated import RelocatedStage, remove_alias
from engine.workspace.stage.stage import STATE, Stage
from engine.workspace.stage.state import StageForm, StageState
from engine.workspace.store import BYPRODUCTS, RUNNING, STAGE

FORMS: dict[StageForm, type[Stage]] = {
    "overlay": OverlayStage,
    "copy": CopyStage,
    "relocated": RelocatedStage,
}


class StageInUse(Refused):
    """Another command holds the stage."""

    def __init__(self) -> None:
        super().__init__("A command is still running on this draft. Wait for it, or cancel it.")


class StageManager:
    """Owns one draft's stage, and lets one command or file tool at a time change it."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._folder = draft.store / STAGE
        self._stage: Stage | None = None
        self._version: tuple[int, int] | None = None

    @property
    def stage(self) -> Stage:
        """The stage that is on disk."""
        if self._stage is None:
            try:
                state = StageState.load(self._folder / STATE)
            except FileNotFoundError:
                raise ToolError("The files that commands left have been cleared away.") from None
            self._stage = FORMS[state.form](self._draft, state)
        return self._stage

    @contextmanager
    def locked(self, stop: Event | None = None, *, catch_up: bool = True) -> Iterator[int]:
        """Lock the stage. With `stop`, wait for the lock until that event is set.

        Yields a second lock, which a command's supervisor shares. If this process is killed, the
        supervisor holds it until the command has ended, so no one reads half-written files.
        """
        owner = Lock(self._draft.store / "stage.lock")
        while not owner.acquire():
            if stop is None or stop.wait(0.02):
                raise StageInUse
        shared = os.open(self._draft.store, os.O_RDONLY)
        try:
            fcntl.flock(shared, fcntl.LOCK_EX)
            if catch_up and self._version != self._current_version():
                self._stage = None
                self._draft.reload()
            yield shared
        finally:
            self._version = self._current_version()
            os.close(shared)
            owner.release()

    def open(self, form: StageForm) -> Stage:
        """A stage of this form, or a copy where an overlay would not work. Lock it first."""
        self._pull_leftovers()
        found = self.stage.state.form if (self._folder / STATE).exists() else None
        if found == form or (found, form) == ("copy", "overlay"):
            return self.stage
        self._delete()
        root = self._draft.root
        if form == "overlay" and not suits_overlay(root):
            form = "copy"
        if form == "relocated":
            keep_at_plain_path(self._folder)
        subfolder = "/".join(root.relative_to(repository_top(root)).parts)
        self._stage = FORMS[form](self._draft, StageState(form, subfolder))
        self._stage.make_folders()
        return self._stage

    def settle(self) -> None:
        with suppress(StageInUse), self.locked():
            self._pull_leftovers()

    def take(self, name: str) -> None:
        with self.locked():
            self._pull_leftovers()
            if not self._draft.byproduct_at(name.rstrip("/")):
                raise Refused(f"{name} is not among this run's byproducts.")
            self.stage.take(name.rstrip("/"))

    def overwrite(self, entries: dict[str, Entry | None]) -> None:
        with self.locked():
            self.stage.overwrite(entries)

    def drop(self) -> None:
        with self.locked(catch_up=False):
            self._delete()

    def _pull_leftovers(self) -> None:
        if (self._draft.store / RUNNING).exists():
            self.stage.pull()

    def _delete(self) -> None:
        # These go first, so that what a crash leaves half deleted is not taken for a stage.
        for name in (RUNNING, BYPRODUCTS, f"{STAGE}/{STATE}"):
            (self._draft.store / name).unlink(missing_ok=True)
        self._stage = None
        self._draft.set_byproducts({})
        remove_alias(self._folder.resolve())
        delete_stage(self._folder)

    def _current_version(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = (self._folder / STATE).stat()
            return status.st_ino, status.st_ctime_ns
        return None
