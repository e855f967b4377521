"""The Seatbelt profile for a command on macOS. Of two rules that match, the later one wins."""

from collections.abc import Iterable
from pathlib import Path

from engine.workspace.sandbox.layout import Layout

PROGRAM = "/usr/bin/sandbox-exec"

BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem ipc-posix-shm)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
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


def arguments(layout: Layout) -> list[str]:
    """Paths go in as parameters, so that no character in one can be read as a rule."""
    names: dict[Path, str] = {}

    def rule(action: str, paths: Iterable[Path]) -> str:
        filters = [f'(subpath (param "{names.setdefault(p, f"P{len(names)}")}"))' for p in paths]
        return f"({action} {' '.join(filters)})\n" if filters else ""  # no filter means everywhere

    own = (layout.tree, layout.tmp, layout.cache)
    profile = "".join(
        [
            BASE,
            NETWORK if layout.network else "",
            # Something that still points at the real files fails, and cannot pass for the draft.
            rule("deny file-read-data", [layout.workspace]),
            rule("allow file-read-data", layout.git_data),
            # Metadata stays readable, because the way to the stage leads through our own state.
            rule("deny file-read-data file-read-xattr", layout.hidden),
            rule("allow file-read-data file-read-xattr file-write*", own),
            rule("allow network-bind network-inbound network-outbound", own),
            rule("allow file-read-data", layout.repositories),
            rule("deny file-write*", layout.repositories),
        ]
    )
    return [*(f"-D{name}={path}" for path, name in names.items()), "-p", profile]
