"""The life of a draft's stage: making it, one user at a time, settling it and deleting it."""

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
from engine.workspace.stage.git import top_of
from engine.workspace.stage.overlay import OverlayStage, suits_overlay
from engine.workspace.stage.relocated import RelocatedStage, remove_alias
from engine.workspace.stage.stage import STATE, Stage
from engine.workspace.stage.state import Form, State
from engine.workspace.stage.tree import delete
from engine.workspace.store import BYPRODUCTS, RUNNING, STAGE

FORMS: dict[Form, type[Stage]] = {
    "overlay": OverlayStage,
    "copy": CopyStage,
    "relocated": RelocatedStage,
}


class InUse(Refused):
    def __init__(self) -> None:
        super().__init__("A command is still running on this draft. Wait for it, or cancel it.")


class Keeper:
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
                state = State.load(self._folder / STATE)
            except FileNotFoundError:
                raise ToolError("The files that commands left have been cleared away.") from None
            self._stage = FORMS[state.form](self._draft, state)
        return self._stage

    @contextmanager
    def alone(self, stop: Event | None = None, *, catch_up: bool = True) -> Iterator[int]:
        """Hold the stage, waiting for it until `stop` if that is given.

        Yields a second lock, for a command's supervisor to share. That one outlives a killed
        owner until the command is dead too, so nothing is pulled from under a live one.
        """
        owner = Lock(self._draft.store / "stage.lock")
        while not owner.acquire():
            if stop is None or stop.wait(0.02):
                raise InUse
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

    def open(self, form: Form) -> Stage:
        """A settled stage of this form, or a copy where an overlay would not do. Hold it first."""
        self._pull_leftovers()
        found = self.stage.state.form if (self._folder / STATE).exists() else None
        if found == form or (found, form) == ("copy", "overlay"):
            return self.stage
        self._delete()
        root = self._draft.root
        if form == "overlay" and not suits_overlay(root):
            form = "copy"
        subfolder = "/".join(root.relative_to(top_of(root)).parts)
        self._stage = FORMS[form](self._draft, State(form, subfolder))
        self._stage.make_folders()
        return self._stage

    def settle(self) -> None:
        with suppress(InUse), self.alone():
            self._pull_leftovers()

    def take(self, name: str) -> None:
        with self.alone():
            self._pull_leftovers()
            names = self._draft.left_on_stage
            if (found := next((n for n in (name, f"{name}/") if n in names), None)) is None:
                raise Refused(f"{name} is not among this run's byproducts.")
            self.stage.take(found)

    def overwrite(self, entries: dict[str, Entry | None]) -> None:
        with self.alone():
            self.stage.overwrite(entries)

    def drop(self) -> None:
        with self.alone(catch_up=False):
            self._delete()

    def _pull_leftovers(self) -> None:
        if (self._draft.store / RUNNING).exists():
            self.stage.pull()

    def _delete(self) -> None:
        # These go first, so that what a crash leaves half deleted is not taken for a stage.
        for name in (RUNNING, BYPRODUCTS, f"{STAGE}/{STATE}"):
            (self._draft.store / name).unlink(missing_ok=True)
        self._stage, self._draft.left_on_stage = None, {}
        remove_alias(self._folder)
        delete(self._folder)

    def _current_version(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = (self._folder / STATE).stat()
            return status.st_ino, status.st_ctime_ns
        return None
