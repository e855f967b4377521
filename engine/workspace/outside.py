"""Which files and folders outside the workspace a run may read."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from engine.workspace.draft import Draft
from engine.workspace.protected import program_data
from engine.workspace.store import read_json, write_json

ALLOWED = "readable.json"
LONGEST_PATH = 400
MOST_PATHS = 500

_START = re.compile(r"(?:(?<![\w/.~:<*$})-])|(?<=file://))(?:~|\$HOME|\$\{HOME\}|\.\.)?/(?!/)")
_END = re.compile(r"""[\s"'`,;:!?)\]}>|&*”’。、，]|\.(?!\w)|$""")
_HOME_VARIABLE = re.compile(r"^\$\{?HOME\}?")
# Processes' variables and devices are here, and no files.
_NOT_FILES = (Path("/dev"), Path("/proc"), Path("/sys"))
# "Save it in /tmp" does not hand over what every other program has put there.
_TOO_WIDE = ("/", "/run", "/tmp", "/var/run", "/var/tmp")


def paths_in(text: str, workspace: Path) -> Iterator[Path]:
    """The existing paths that a text spells out from `/`, `~` or `..`, with their links kept.

    A path may hold spaces and signs, so the longest reading that exists is taken.
    """
    for start in list(_START.finditer(text))[:MOST_PATHS]:
        rest = text[start.start() : start.start() + LONGEST_PATH].partition("\n")[0]
        readings = (rest[: end.start()] for end in reversed(list(_END.finditer(rest))))
        spellings = (s for r in readings for s in {r, re.sub(r"\\(.)", r"\1", r), unquote(r)})
        places = (absolute(spelling, workspace) for spelling in spellings if spelling)
        if place := next(filter(os.path.exists, places), None):
            yield place


def absolute(path: str, workspace: Path) -> Path:
    return Path(os.path.normpath(workspace / os.path.expanduser(_HOME_VARIABLE.sub("~", path))))


def readable_paths(
    draft: Draft, messages: Iterable[str], from_settings: Iterable[str]
) -> list[Path]:
    """What the user has named in a message or in the settings, or has allowed in this run."""
    # A link in the workspace is not the user's word for wherever it leads.
    named = [
        place
        for message in messages
        for place in paths_in(message, draft.root)
        if not place.is_relative_to(draft.root) or not _has_link(place)
    ]
    places = [*named, *(absolute(path, draft.root) for path in from_settings), *_allowed(draft)]
    return [place for place in dict.fromkeys(places) if not why_closed(draft, place)]


def allow(draft: Draft, place: Path) -> None:
    """Keep the user's consent for the rest of the run, for its commands too."""
    write_json(draft.store, ALLOWED, [*map(str, _allowed(draft)), str(place)])


def why_closed(draft: Draft, place: Path) -> str:
    """Why no consent opens a path; empty if consent does."""
    real = Path(os.path.realpath(place))
    if is_at_or_below(real, always_hidden(draft)):
        return "holds credentials or geode-tui's state"
    if is_at_or_below(real, _NOT_FILES):
        return "shows processes or devices, not files"
    if real in program_data(real) or any(str(real) == os.path.realpath(p) for p in _TOO_WIDE):
        return "holds the files of many programs, so name a path inside it"
    return ""


def always_hidden(draft: Draft) -> list[Path]:
    """The protected paths that stay hidden even if the user names them."""
    nameable = program_data(draft.root)
    return [place for place in (*draft.protected, draft.store) if place not in nameable]


def is_at_or_below(path: Path, folders: Iterable[Path]) -> bool:
    """Compared without case, because some file systems do."""
    return f"{path}/".lower().startswith(tuple(f"{folder}/".lower() for folder in folders))


def _has_link(place: Path) -> bool:
    return os.path.realpath(place) != str(place)


def _allowed(draft: Draft) -> list[Path]:
    return [Path(path) for path in read_json(draft.store, ALLOWED) or ()]
