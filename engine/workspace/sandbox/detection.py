"""Which sandbox this machine has, found by trying it once."""

import asyncio
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from engine.base.text import decode, shorten
from engine.workspace.sandbox import bubblewrap, seatbelt

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
TRIAL_SECONDS = 10

APPARMOR_REMEDY = (
    "AppArmor denies bubblewrap its namespaces, as Ubuntu 24.04 does by default. Put "
    "`profile bwrap {program} flags=(unconfined) {{ userns, }}` after the line `abi <abi/4.0>,` "
    "in /etc/apparmor.d/bwrap, then run `sudo apparmor_parser -r /etc/apparmor.d/bwrap`."
)
NAMESPACE_REMEDY = (
    "Allow unprivileged user namespaces (the sysctls user.max_user_namespaces and "
    "kernel.unprivileged_userns_clone). A container must permit them too, and WSL needs version 2."
)


@dataclass(frozen=True)
class Sandbox:
    """The sandbox that this machine has, or why it has none."""

    kind: Literal["bubblewrap", "seatbelt"] | None
    program: str = ""
    overlays: bool = False
    own_proc: bool = True
    """Whether commands can have a /proc that shows only their own processes."""
    problem: str = ""
    """Why there is none."""
    remedy: str = ""

    @property
    def available(self) -> bool:
        return self.kind is not None

    @property
    def summary(self) -> str:
        if self.kind is None:
            return f"none ({self.problem}), so each command asks first"
        name = "Seatbelt" if self.kind == "seatbelt" else self.kind
        return f"{name}, on {'an overlay mount' if self.overlays else 'a private copy'}"


async def probe(setting: str) -> Sandbox:
    """The sandbox for a value of the `sandbox` setting."""
    if setting == "ask":
        return Sandbox(None, problem="the sandbox setting is ask", remedy="Set sandbox to auto.")
    found = await asyncio.to_thread(detect)
    return replace(found, overlays=False) if setting == "copy" else found


@cache
def detect() -> Sandbox:
    return _try_seatbelt() if sys.platform == "darwin" else _try_bubblewrap()


def _try_bubblewrap() -> Sandbox:
    if (program := shutil.which("bwrap")) is None:
        remedy = "Install your system's bubblewrap package (`sudo apt install bubblewrap`)."
        return Sandbox(None, problem="bubblewrap is not installed", remedy=remedy)
    for proc in (bubblewrap.OWN_PROC, bubblewrap.SHARED_PROC):
        trial, own_proc = (program, *bubblewrap.TRIAL, *proc), proc == bubblewrap.OWN_PROC
        if _failure(*trial, *bubblewrap.TRIAL_OVERLAY) is None:
            return Sandbox("bubblewrap", program, overlays=True, own_proc=own_proc)
        failure = _failure(*trial)
        if failure is None:
            return Sandbox("bubblewrap", program, own_proc=own_proc)
        if "mount proc" not in failure:
            break
    restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
    remedy = APPARMOR_REMEDY.format(program=program) if restricted else NAMESPACE_REMEDY
    return Sandbox(None, problem=f"bubblewrap cannot start: {failure}", remedy=remedy)


def _try_seatbelt() -> Sandbox:
    if (failure := _failure(seatbelt.PROGRAM, "-p", seatbelt.BASE)) is None:
        return Sandbox("seatbelt", seatbelt.PROGRAM)
    remedy = "Start geode-tui outside any other sandbox: Seatbelt does not nest."
    return Sandbox(None, problem=f"Seatbelt cannot start: {failure}", remedy=remedy)


def _failure(*sandbox: str) -> str | None:
    try:
        trial = subprocess.run(
            [*sandbox, "/bin/sh", "-c", ":"], input=b"", capture_output=True, timeout=TRIAL_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {TRIAL_SECONDS} s"
    except OSError as error:
        return error.strerror
    if trial.returncode == 0:
        return None
    return shorten(decode(trial.stderr), 200) or f"exit code {trial.returncode}"
