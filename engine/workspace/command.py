"""Runs one command: prepares the stage, starts the sandbox and records what was written."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event

from engine.base.redaction import Redactor
from engine.workspace import leftovers
from engine.workspace.draft import Draft
from engine.workspace.outside import is_at_or_below
from engine.workspace.protected import user_home
from engine.workspace.sandbox import (
    Sandbox,
    bubblewrap,
    environment,
    mounts,
    process,
    refusals,
    seatbelt,
)
from engine.workspace.sandbox.access import SandboxAccess
from engine.workspace.sandbox.live_output import LiveOutput
from engine.workspace.sandbox.planning import plan_access
from engine.workspace.sandbox.process import CommandNotStarted, CommandResult
from engine.workspace.sandbox.repository_guard import RepositoryGuard
from engine.workspace.secret_files import redact_output
from engine.workspace.stage.overlay import OverlayStage
from engine.workspace.stage.relocated import RelocatedStage
from engine.workspace.stage.stage import Stage
from engine.workspace.stage.state import StageForm

FOREIGN_FILE_ERRORS = ("Value too large for defined data type", "EOVERFLOW")
FOREIGN_FILE_NOTE = (
    "Files of another owner or group took no writes. They do now: run the command again."
)
UNMOUNT_SECONDS = 30


@dataclass(frozen=True)
class ShellCommand:
    """A shell command to run on a draft, with its sandbox and its limits."""

    draft: Draft
    sandbox: Sandbox
    text: str
    timeout: float
    redact: Redactor
    network: bool = False
    stdin: bytes = b""
    keep_changes: bool = True
    large_copy: bool = False
    readable: Sequence[Path] = ()
    """What the user has named or allowed outside the workspace."""
    passed_variables: Sequence[str] = ()
    show_output: Callable[[tuple[str, ...]], None] = lambda lines: None
    """Is given the last lines of the output, redacted, while the command runs."""
    stop: Event = field(default_factory=Event)

    def run(self) -> CommandResult:
        """Blocks, so it belongs in a thread. Setting `stop` ends it early."""
        form: StageForm = "relocated"
        if self.sandbox.kind == "bubblewrap":
            form = "overlay" if self.sandbox.overlays else "copy"
        stage_manager = self.draft.stage_manager
        with stage_manager.locked(self.stop) as lock:
            stage = stage_manager.open(form)
            deadline = time.monotonic() + UNMOUNT_SECONDS
            while True:
                try:
                    done = self._run_on(stage, lock)
                    output = redact_output(done.output, self.text, self.draft, self.redact)
                    return replace(done, output=output, notes=tuple(map(self.redact, done.notes)))
                except CommandNotStarted as error:
                    if stage.state.form != "overlay" or time.monotonic() > deadline:
                        raise
                    if not stage.state.has_run:
                        stage = stage_manager.open("copy")  # not every file system takes an overlay
                    elif "busy" in str(error):
                        self.stop.wait(0.1)  # some kernels wait for the last mount to go
                    else:
                        raise

    def _run_on(self, stage: Stage, lock: int) -> CommandResult:
        variables = environment.inherited(
            self.draft, self.redact, self.passed_variables, network=self.network
        )
        stage.prepare(self.stop, large=self.large_copy)
        if self.stop.is_set():
            return CommandResult("", None)
        guard = RepositoryGuard(stage, self.text)
        stage.begin(keep=self.keep_changes)
        try:
            if isinstance(stage, RelocatedStage):
                done = self._run_relocated(stage, variables, lock)
            else:
                done = self._run_mounted(stage, variables, lock)
            stage.state.has_run = True
        finally:
            guard.discard_if_written()
            stage.pull()
            guard.drop_new(remember=self.keep_changes)
        failed_on_owner = any(error in done.output for error in FOREIGN_FILE_ERRORS)
        if failed_on_owner and isinstance(stage, OverlayStage) and stage.copy_foreign():
            done = done.with_notes(FOREIGN_FILE_NOTE)
        done = guard.explained(done)
        return done.with_notes(
            *refusals.about_variables(
                self.text, done.output, variables, failed=done.exit_code != 0
            ),
            *leftovers.note_about(self.draft, self.text, stage.state.started),
        )

    def _run_mounted(self, stage: Stage, variables: dict[str, str], lock: int) -> CommandResult:
        access = self._access(stage, variables)
        table = mounts.MountTable(access)
        variables |= environment.scratch(mounts.TMP, mounts.CACHE)
        variables["HOME"] = str(mounts.home_path())
        variables["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"  # the stage is a mount of its own
        arguments = bubblewrap.arguments(access, table, own_proc=self.sandbox.own_proc)
        table.clear_mount_points()
        try:
            done = self._launch(
                stage, [self.sandbox.program, *arguments], self.text, variables, lock
            )
        finally:
            table.clear_mount_points()
        return self._explained(done, table.shows)

    def _run_relocated(
        self, stage: RelocatedStage, variables: dict[str, str], lock: int
    ) -> CommandResult:
        access = self._access(stage, variables)
        variables |= environment.editable_sources(variables, self.draft.root)
        variables |= {name: self._inward(stage, value) for name, value in variables.items()}
        variables |= environment.scratch(stage.tmp, stage.cache)
        variables["GIT_CEILING_DIRECTORIES"] = str(stage.folder)
        sandbox, text = [], stage.inward(self.text)
        if self.sandbox.available:
            if not user_home().is_relative_to(self.draft.root):
                seatbelt.link_into_home(access)
                variables["HOME"] = str(access.home)
            sandbox = [self.sandbox.program, *seatbelt.arguments(access)]
            text = seatbelt.PRELUDE + text
        else:
            variables |= {n: os.environ[n] for n in environment.TOOL_HOMES if n in os.environ}
        done = self._launch(stage, sandbox, text, variables, lock)
        done = replace(done, output=stage.outward(done.output))
        if not self.sandbox.available:
            return done
        return self._explained(done, partial(seatbelt.shows, access))

    def _inward(self, stage: RelocatedStage, value: str) -> str:
        """A variable's value, pointed at the copy. The copy has no protected toolchain."""
        return os.pathsep.join(
            entry if is_at_or_below(Path(entry), self.draft.protected) else stage.inward(entry)
            for entry in value.split(os.pathsep)
        )

    def _access(self, stage: Stage, variables: dict[str, str]) -> SandboxAccess:
        return plan_access(stage, variables, self.readable, self.redact, network=self.network)

    def _explained(self, done: CommandResult, shows: Callable[[Path], bool]) -> CommandResult:
        return done.with_notes(
            *refusals.about_files(self.text, done.output, self.draft.root, shows),
            *(() if self.network else refusals.about_network(done.output)),
        )

    def _launch(
        self, stage: Stage, sandbox: list[str], text: str, variables: dict[str, str], lock: int
    ) -> CommandResult:
        # bubblewrap starts unconfined, and an empty entry in LD_LIBRARY_PATH means "here".
        folder = stage.tree.root if isinstance(stage, RelocatedStage) else Path("/")
        with tempfile.TemporaryFile(dir=stage.folder) as stdin:
            stdin.write(self.stdin)
            stdin.seek(0)
            return process.run(
                sandbox,
                text,
                folder=folder,
                environment=variables,
                stdin=stdin,
                timeout=self.timeout,
                stop=self.stop,
                lock=lock,
                on_output=LiveOutput(self.redact, self.show_output).add,
            )
