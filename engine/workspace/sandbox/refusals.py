"""Tells the agent when the sandbox is behind what a command saw, and what to do about it."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from engine.base.text import listed
from engine.workspace.outside import paths_in
from engine.workspace.protected import user_home

EXAMINED = 20_000
"""Characters at the end of the output."""

_NOT_FOUND = re.compile(r"no such file|not found|not exist|cannot find|denied|not permitted", re.I)
_NOT_WRITTEN = re.compile(r"read-only file system|operation not permitted", re.I)
_GIT_REFUSED = re.compile(
    r"\.git\b.*(read-only file|denied|not permitted|resource busy|lock.*exists)"
    r"|(read-only file|denied).*\.git\b"
    r"|^(error|fatal): (unable to create temporary file|could not write index|cannot lock ref)"
    r"|insufficient permission for adding an object|Cannot save the current",
    re.I | re.M,
)
_GIT_STASH = re.compile(r"\bgit\b[^|;&\n]*\bstash\b(?! +(list|show))")
_NO_NETWORK = re.compile(
    r"could(n't| not) resolve|name resolution|network is unreachable|name or service not known"
    r"|nodename nor servname|EAI_AGAIN|ENOTFOUND|dial tcp|dns error|UnknownHostException"
    r"|failed to connect to",
    re.I,
)
_BARE_HOME = re.compile(r"""(?<!\S)"?(~|\$HOME|\$\{HOME\})(?=["\s;&|)]|$)""")


def about_files(
    command: str, output: str, workspace: Path, shows: Callable[[Path], bool]
) -> Iterator[str]:
    """`shows` tells whether commands find the user's own file at a path."""
    lines = [line[:1000] for line in output[-EXAMINED:].splitlines()]
    complaints = "\n".join(filter(_NOT_FOUND.search, lines))
    mentioned = [*paths_in(f"{command}\n{complaints}", workspace)]
    if _BARE_HOME.search(command):
        mentioned.append(user_home())
    real = dict.fromkeys(Path(os.path.realpath(path)) for path in mentioned if _is_a_place(path))
    if hidden := [str(path) for path in real if not shows(path)]:
        yield (
            f"Commands do not see the user's own {listed(hidden)}. Call read_file or list_files on "
            "a path to ask the user for it; commands can then read it too."
        )
    unwritten = (line for line in lines if _NOT_WRITTEN.search(line))
    if any(not _GIT_REFUSED.search(line) for line in unwritten):
        yield "Outside the workspace only $TMPDIR and ~ take writes. Write in the workspace."


def was_refused_by_git(command: str, output: str, *, failed: bool) -> bool:
    lines = (line[:1000] for line in output[-EXAMINED:].splitlines())
    # Some versions of git fail to stash without a word.
    return any(map(_GIT_REFUSED.search, lines)) or bool(failed and _GIT_STASH.search(command))


def about_network(output: str) -> Iterator[str]:
    if _NO_NETWORK.search(output[-EXAMINED:]):
        yield "This command had no network. If it needs it, set `network`, which asks the user."


def about_variables(
    command: str, output: str, passed: Collection[str], *, failed: bool
) -> Iterator[str]:
    used = set(re.findall(r"\$\{?(\w+)", command)) - set(re.findall(r"(\w+)=", command))
    if failed:
        used.update(re.findall(r"\b[A-Z0-9]+_\w+", output[-EXAMINED:]))
    if withheld := sorted(used.intersection(os.environ).difference(passed, ["_", "OLDPWD"])):
        yield (
            f"Commands do not get the user's {listed(withheld)}. "
            "The user can pass variables on with the setting shell_variables."
        )


def _is_a_place(path: Path) -> bool:
    """Not a slash that stands alone, a device, or the folder that is known to be private."""
    is_special = path.parts[1:2] in (("dev",), ("proc",))
    return not is_special and str(path) not in ("/", "/tmp", "/var/tmp")
