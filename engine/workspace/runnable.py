"""What a command could run that is not in its own words, so that a standing "always" can lapse.

Nothing can tell which files `make deploy` will run. So every file that the agent has written
counts, apart from documents and data, and so does each script that the command names.
"""

import hashlib
import json
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path, PurePath

from engine.base.errors import ToolError
from engine.workspace.draft import Draft
from engine.workspace.leftovers import PRIVATE_HOME, private_files
from engine.workspace.stage.snapshot import stamp_of
from engine.workspace.store import STAGE, read_json, write_json

DOWNLOADED = "downloaded.json"

_DATA = (".csv", ".docx", ".gif", ".jpeg", ".jpg", ".log", ".md", ".pdf", ".png", ".tsv", ".xlsx")
_SCRIPTS = (".bash", ".cjs", ".js", ".mjs", ".php", ".pl", ".py", ".r", ".rb", ".sh", ".ts", ".zsh")
_TOOL_CACHES = ("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|([^\s"';&|<>()`=]+)""")

Versions = dict[str, str]
"""For each file, something that changes whenever it does."""


def runnable_files(draft: Draft, command: str) -> Versions:
    """The scripts that a command names, and whatever else the agent wrote that it could run."""
    downloaded = _downloaded(draft)
    written = written_files(draft, command)
    own = {path: version for path, version in written.items() if downloaded.get(path) != version}
    return own | dict(_named_scripts(draft, command))


def fingerprint(versions: Versions) -> str:
    text = json.dumps(versions, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest() if versions else ""


def written_files(draft: Draft, command: str) -> Versions:
    """All that this run has written, without the data and scratch files that go unnamed."""
    names = {PurePath(word).name for word in _words(command)}
    versions = {}
    for path, change in draft.changes.items():
        name = PurePath(path).name
        is_data = name.lower().endswith(_DATA) and name not in names
        if change.after and change.after.kind != "folder" and not is_data:
            versions[path] = change.after.content
    for path, place in private_files(draft):
        # Settings such as ~/.curlrc and ~/.config/pip/pip.conf steer a command too.
        is_setting = place.parent.name == PRIVATE_HOME or path.startswith(("~/.config", "~/.local"))
        if place.name in names or (is_setting and "/telemetry/" not in path):
            versions[path] = _digest(place)
    return versions | dict(_byproduct_files(draft))


def remember_downloads(draft: Draft, command: str, before: Versions) -> None:
    """What a command wrote with the user's permission, as an install does, is not the agent's."""
    new = dict(written_files(draft, command).items() - before.items())
    if new:
        write_json(draft.store, DOWNLOADED, _downloaded(draft) | new)


def _downloaded(draft: Draft) -> Versions:
    return dict(read_json(draft.store, DOWNLOADED) or {})


def _named_scripts(draft: Draft, command: str) -> Iterator[tuple[str, str]]:
    """These count whoever wrote them, since an earlier run's work is now in the workspace."""
    words = _words(command)
    folders = ["", *(f"{word}/" for before, word in pairwise(words) if before == "cd")]
    for name in {folder + word for folder in folders for word in words}:
        with suppress(ToolError, OSError):
            path = draft.resolve(name)
            source = draft.source(path)
            if path.lower().endswith(_SCRIPTS) or _starts_as_a_script(source):
                yield path, _digest(source)


def _byproduct_files(draft: Draft) -> Iterator[tuple[str, str]]:
    """Such as a program in `.venv/bin`, which comes first on PATH."""
    pending = [name.rstrip("/") for name in draft.byproducts()]
    while pending and (draft.store / STAGE).exists():
        tree, path = draft.stage_manager.stage.tree, pending.pop()
        status = tree.status(path)
        if status is None or PurePath(path).name in _TOOL_CACHES:
            continue
        if stat.S_ISDIR(status.st_mode):
            pending += tree.children(path)
        elif stamp_of(status) != tree.noted(path) and not path.lower().endswith(_DATA):
            yield path, str(status.st_ctime_ns)


def _words(command: str) -> list[str]:
    return ["".join(groups) for groups in _WORD.findall(command)]


def _starts_as_a_script(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(2) == b"#!"


def _digest(file: Path) -> str:
    with suppress(OSError), file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
    return "unreadable"
