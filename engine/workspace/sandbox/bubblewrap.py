"""The arguments that make bubblewrap isolate a command, and show it the stage as the workspace."""

import os

from engine.workspace.sandbox.access import SandboxAccess
from engine.workspace.sandbox.mounts import MountTable

ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
OWN_PROC = ("--dev", "/dev", "--proc", "/proc")
# A container that masks parts of /proc forbids a new one, and many programs need /proc/self.
# From a user namespace of its own, a command can list other processes but not look into them.
SHARED_PROC = ("--unshare-user", "--dev", "/dev", "--ro-bind", "/proc", "/proc")

TRIAL = (*ISOLATION, "--ro-bind", "/", "/")
TRIAL_OVERLAY = ("--overlay-src", os.path.dirname(__file__), "--tmp-overlay", "/tmp")


def arguments(access: SandboxAccess, table: MountTable, *, own_proc: bool) -> list[str]:
    return [
        *ISOLATION,
        *(["--share-net"] if access.network else []),
        *(OWN_PROC if own_proc else SHARED_PROC),
        *table.arguments(),
        *("--chdir", str(access.workspace)),
    ]
