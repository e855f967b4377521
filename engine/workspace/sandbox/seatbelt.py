"""The Seatbelt profile for a command on macOS. Of two rules that match, the later one wins."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from engine.workspace.protected import user_home
from engine.workspace.sandbox.access import SandboxAccess
from engine.workspace.sandbox.toolchains import PACKAGE_CACHES

PROGRAM = "/usr/bin/sandbox-exec"
SYSTEM = """
    /System /Library /Applications /usr /bin /sbin /opt /nix /dev
    /private/etc /private/var/db /private/var/select /private/var/run/resolv.conf
""".split()

# Another process's variables, our keys among them, can be read through either `sysctl-read` or
# `process-info*`. So the first is allowed by name only, and the second, which `deny default`
# does not cover, is denied outright.
# Names and sizes stay readable everywhere, because no path can be followed without them.
BASE = f"""\
(version 1)
(deny default)
(allow process-exec process-fork file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow file-read* (literal "/") {" ".join(f'(subpath "{folder}")' for folder in SYSTEM)})
(deny file-read-data file-read-xattr (subpath "/System/Volumes/Data"))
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
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.cfprefsd.agent") (global-name "com.apple.cfprefsd.daemon")
  (global-name "com.apple.PowerManagement.control"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow user-preference-read (preference-domain "kCFPreferencesAnyApplication"))
(allow system-socket (socket-domain AF_UNIX))
"""

# Addresses only: the one socket of the host that this opens is the name resolver's.
# TLS needs the security server, which also guards the keychain, so it comes only with the network.
NETWORK = """\
(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SecurityServer")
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

    own = (access.tree, access.tmp, access.cache, access.home)
    readable = _real(_readable(access))
    profile = "".join(
        [
            BASE,
            NETWORK if access.network else "",
            rule("deny file-read-data file-read-xattr", [user_home()]),  # it may be in /opt
            rule("allow file-read-data file-read-xattr", readable),
            # Something that still points at the real files fails, and cannot pass for the draft.
            rule("deny file-read-data", [access.workspace]),
            rule("allow file-read-data", access.git_data),
            # The deeper of two paths wins: a toolchain can lie in a hidden folder, and the reverse.
            *(
                rule(f"{'allow' if path in readable else 'deny'} file-read-data", [path])
                for path in sorted({*access.hidden, *_within(readable, access.hidden)})
            ),
            # Bundlers and some runtimes open every folder above the one that they run in.
            rule("allow file-read-data", access.tree.parents, "literal"),
            rule("allow file-read-data file-read-xattr file-write*", own),
            rule("allow network-bind network-inbound network-outbound", own),
            rule("allow file-read-data", access.repositories),
            rule("deny file-write*", access.repositories),
        ]
    )
    return [*(f"-D{name}={path}" for path, name in names.items()), "-p", profile]


def shows(access: SandboxAccess, path: Path) -> bool:
    """Whether a command may read the user's own file or folder at a path."""
    opened = {*map(Path, SYSTEM), access.workspace, *_real(_readable(access))}
    listed = opened.union(access.hidden)
    return next((place for place in (path, *path.parents) if place in listed), None) in opened


def link_into_home(access: SandboxAccess) -> None:
    """Nothing can be mounted, so links lead from the private home to what may be read."""
    user = user_home()
    links = {path.relative_to(user): path for path in access.readable if user in path.parents}
    links |= {Path(cache.place): cache.source for cache in access.package_caches}
    if user in access.workspace.parents:
        links[access.workspace.relative_to(user)] = access.tree
    wanted = {access.home / name: target for name, target in links.items()}
    for place in (*wanted, *(access.home / name for name in PACKAGE_CACHES)):
        if place.is_symlink() and place.parent.resolve() == place.parent:
            place.unlink()
    for place, target in sorted(wanted.items()):
        # Never through a link, which may be ours or a command's, and leads to the user's files.
        if place.parent.resolve() == place.parent:
            with suppress(FileExistsError, NotADirectoryError):
                place.parent.mkdir(parents=True, exist_ok=True)
                place.symlink_to(target)


def _readable(access: SandboxAccess) -> list[Path]:
    return [*access.readable, *(cache.source for cache in access.package_caches)]


def _real(paths: Iterable[Path]) -> list[Path]:
    return sorted({Path(os.path.realpath(path)) for path in paths})


def _within(paths: Iterable[Path], folders: Sequence[Path]) -> list[Path]:
    return [path for path in paths if any(map(path.is_relative_to, folders))]
