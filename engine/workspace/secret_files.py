"""Shows the redactor a workspace's files of secrets, so that it knows their values anywhere."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from engine.base.errors import ToolError
from engine.base.redaction import Redactor
from engine.base.secrets.files import kind_of_file
from engine.base.text import as_utf8, decode
from engine.workspace.draft import Draft

MOST_NAMES_SEEN = 2_000
LARGEST_FILE = 1_000_000
NOT_THE_USERS = {"node_modules", "__pycache__", "venv", "site-packages", "target", "vendor"}
HIDDEN_BUT_THE_USERS = {".streamlit", ".devcontainer", ".secrets", ".envs"}

_PATH_IN_A_COMMAND = re.compile(r"[\w./~-]+")
_PRINTS_ONE_FILE = re.compile(
    r"(?:(?:cat|head|tail)(?: -[\w-]+| \d+)* |git show [\w~^/-]*:)(?P<path>[\w./~-]+)"
)
_GIT_DIFF = re.compile(r"^(?=diff --git )", re.MULTILINE)


def learn_secrets(draft: Draft, redact: Redactor) -> None:
    """Read the files of secrets nearest the top of the workspace, and those that the run wrote."""
    _read(draft, redact, [".env", *_shallowest_files(draft), *draft.changes])


def redact_output(output: str, command: str, draft: Draft, redact: Redactor) -> str:
    """What a command printed, without the secrets of the files that it named or wrote."""
    named = _PATH_IN_A_COMMAND.findall(command)
    _read(draft, redact, [".env", *named, *draft.changes, *draft.byproduct_times])
    if one_file := _PRINTS_ONE_FILE.fullmatch(command.strip()):
        return redact(output, one_file["path"])
    # Old versions in git's history have values that no file has now.
    for diff in _GIT_DIFF.split(output)[1:]:
        header, _, hunks = diff.partition("\n@@")
        if kind_of_file(path := header.partition("\n")[0]).holds_secrets:
            redact.spans(hunks.partition("\ncommit ")[0], path)
    return redact(output)


def _read(draft: Draft, redact: Redactor, paths: Iterable[str]) -> None:
    for path in dict.fromkeys(paths):
        if kind_of_file(path).holds_secrets:
            with suppress(ToolError, OSError):  # then no tool can read it either
                relative = os.path.relpath(draft.root / path, draft.root)
                if relative.startswith("../") or draft.is_protected(relative):
                    continue
                is_link = draft.kind(relative) == "link"
                source = draft.root / relative if is_link else draft.source(relative)
                if source.is_file() and source.stat().st_size <= LARGEST_FILE:
                    redact.spans(decode(as_utf8(source.read_bytes())), relative)


def _shallowest_files(draft: Draft) -> Iterator[str]:
    """Ignore rules play no part, since files of secrets are the ones that git ignores."""
    folders, names_left = deque([""]), MOST_NAMES_SEEN
    while folders and names_left:
        folder = folders.popleft()
        with suppress(OSError), os.scandir(draft.root / folder) as entries:
            for entry in islice(entries, names_left):
                names_left -= 1
                if not entry.is_dir(follow_symlinks=False):
                    yield folder + entry.name
                elif _is_the_users(entry.name):
                    folders.append(f"{folder}{entry.name}/")


def _is_the_users(folder: str) -> bool:
    return folder in HIDDEN_BUT_THE_USERS or not (folder[0] == "." or folder in NOT_THE_USERS)
