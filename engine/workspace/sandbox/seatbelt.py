"""The Seatbelt profile for a command on macOS. Of two rules that match, the later one wins."""

from collections.abc import Iterable
from pathlib import Path

from engine.workspace.sandbox.access import SandboxAccess

PROGRAM = "/usr/bin/sandbox-exec"

# Another process's variables, our keys among them, can be read through either `sysctl-read` or
# `process-info*`. So the first is allowed by name only, and the second, which `deny default`
# does not cover, is denied outright.
BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork file-read* ipc-posix-sem ipc-posix-shm)
(deny file-read-data (regex #"^/dev/tty"))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "vm.")
  (sysctl-name-prefix "sysctl.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.ipc.")
  (sysctl-name-prefix "kern.sysv.") (sysctl-name-prefix "kern.usrstack")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.boottime") (sysctl-name "kern.hostname")
  (sysctl-name "kern.ngroups") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.version"))
(allow signal (target same-sandbox))
(deny process-info*)
(allow process-info* (target self) (target same-sandbox))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper"))
(allow system-socket (socket-domain AF_UNIX))
"""

# Addresses only: the one socket of the host that this opens is the name resolver's.
NETWORK = """\
(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd")
  (global-name "com.apple.trustd")
  (global-name "com.apple.trustd.agent"))
"""

# Without a template, macOS's mktemp ignores TMPDIR and picks a folder that takes no writes here.
PRELUDE = (
    'mktemp() { case "$*" in "" | -d) set -- "$@" "$TMPDIR/tmp.XXXXXXXXXX";; esac; '
    'command mktemp "$@"; }; [ -z "$BASH" ] || export -f mktemp; '
)


def arguments(access: SandboxAccess) -> list[str]:
    """Paths go in as parameters, so that no character in one can be read as a rule."""
    names: dict[Path, str] = {}

    def rule(action: str, paths: Iterable[Path], extent: str = "subpath") -> str:
        filters = [f'({extent} (param "{names.setdefault(p, f"P{len(names)}")}"))' for p in paths]
        return f"({action} {' '.join(filters)})\n" if filters else ""  # no filter means everywhere

    own = (access.tree, access.tmp, access.cache)
    profile = "".join(
        [
            BASE,
            NETWORK if access.network else "",
            # Something that still points at the real files fails, and cannot pass for the draft.
            rule("deny file-read-data", [access.workspace]),
            rule("allow file-read-data", access.git_data),
            # Metadata stays readable, because the way to the stage leads through our own state.
            rule("deny file-read-data file-read-xattr", access.hidden),
            # Bundlers and some runtimes open every folder above the one that they run in.
            rule("allow file-read-data", access.tree.parents, "literal"),
            rule("allow file-read-data file-read-xattr file-write*", own),
            rule("allow network-bind network-inbound network-outbound", own),
            rule("allow file-read-data", access.repositories),
            rule("deny file-write*", access.repositories),
        ]
    )
    return [*(f"-D{name}={path}" for path, name in names.items()), "-p", profile]
