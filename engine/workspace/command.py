"""Runs one command: prepares the stage, starts the sandbox and records what was written."""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event

from engine.base.redaction import Redactor
from engine.workspace.draft import Draft
from engine.workspace.sandbox import Sandbox, bubblewrap, environment, process, seatbelt
from engine.workspace.sandbox.access import SandboxAccess
from engine.workspace.sandbox.live_output import LiveOutput
from engine.workspace.sandbox.process import CommandNotStarted, CommandResult
from engine.workspace.secret_files import redact_output
from engine.workspace.stage.git import Repository, repository_top
from engine.workspace.stage.overlay import OverlayStage
from engine.workspace.stage.relocated import RelocatedStage
from engine.workspace.stage.stage import Stage
from engine.workspace.stage.state import StageForm

FOREIGN_FILE_ERRORS = ("Value too large for defined data type", "EOVERFLOW")
FOREIGN_FILE_NOTE = (
    "\n[The sandbox could not write to files of another owner or group. "
    "It can now: run the command again.]\n"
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
                    return replace(done, output=output)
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
        variables = environment.inherited(self.draft, self.redact, network=self.network)
        stage.prepare(self.stop, large=self.large_copy)
        if self.stop.is_set():
            return CommandResult("", None)
        stage.begin(keep=self.keep_changes)
        try:
            if isinstance(stage, RelocatedStage):
                done = self._run_relocated(stage, variables, lock)
            else:
                done = self._run_mounted(stage, variables, lock)
            stage.state.has_run = True
        finally:
            stage.pull()
        failed_on_owner = any(error in done.output for error in FOREIGN_FILE_ERRORS)
        if failed_on_owner and isinstance(stage, OverlayStage) and stage.copy_foreign():
            return replace(done, output=done.output + FOREIGN_FILE_NOTE)
        return done

    def _run_mounted(self, stage: Stage, variables: dict[str, str], lock: int) -> CommandResult:
        root, top = self.draft.root, repository_top(self.draft.root)
        repository = Repository.at(top / ".git")
        access = replace(
            self._access(stage),
            overlay_work=stage.work if isinstance(stage, OverlayStage) else None,
            repositories=[root / path for path in stage.repositories()],
            git_data=[repository.own, repository.shared] if repository else [],
            needed=[top, *environment.installations(variables)],
        )
        variables |= environment.scratch(bubblewrap.TMP, bubblewrap.CACHE)
        variables["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"  # the stage is a mount of its own
        sandbox = [self.sandbox.program, *bubblewrap.arguments(access)]
        return self._launch(stage, sandbox, self.text, variables, lock)

    def _run_relocated(
        self, stage: RelocatedStage, variables: dict[str, str], lock: int
    ) -> CommandResult:
        variables |= environment.editable_sources(variables, self.draft.root)
        variables = {name: stage.inward(value) for name, value in variables.items()}
        variables |= environment.scratch(stage.tmp, stage.cache)
        variables["GIT_CEILING_DIRECTORIES"] = str(stage.folder)
        sandbox, text = [], stage.inward(self.text)
        if self.sandbox.available:
            stand_ins = stage.stand_ins()
            git_data = [repository.shared for repository in stand_ins.values()]
            access = replace(self._access(stage), repositories=[*stand_ins], git_data=git_data)
            sandbox = [self.sandbox.program, *seatbelt.arguments(access)]
            text = seatbelt.PRELUDE + text
        done = self._launch(stage, sandbox, text, variables, lock)
        return replace(done, output=stage.outward(done.output))

    def _access(self, stage: Stage) -> SandboxAccess:
        root = self.draft.root

        def needs_hiding(path: Path) -> bool:
            if not path.is_relative_to(root) or isinstance(stage, RelocatedStage):
                return os.path.exists(path)
            inside = path.relative_to(root).as_posix()  # a copy never has it
            return isinstance(stage, OverlayStage) and stage.is_unobstructed(inside)

        private = {Path(os.path.realpath(p)) for p in (*self.draft.protected, self.draft.store)}
        hidden = sorted(filter(needs_hiding, private))
        return SandboxAccess(root, stage.tree.root, stage.tmp, stage.cache, hidden, self.network)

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
