"""Reads the edits in a diff, and in the arguments of an edit tool."""

import re
from collections.abc import Iterator
from typing import Any

from engine.other_agents.entries import FileEdit

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to: (.+)")


def replacements_in(hunks: str) -> tuple[tuple[str, str], ...]:
    """The old and the new text of each hunk."""
    pairs = []
    for hunk in re.split(r"^@@.*", hunks, flags=re.MULTILINE):
        lines = hunk.split("\n")
        old = "".join(f"{line[1:]}\n" for line in lines if line.startswith((" ", "-")))
        new = "".join(f"{line[1:]}\n" for line in lines if line.startswith((" ", "+")))
        if old != new:
            pairs.append((old, new))
    return tuple(pairs)


def edits_asked_for(tool: str, arguments: dict[str, Any], output: str) -> tuple[FileEdit, ...]:
    """What a call that did not fail says of its edits, where the program kept no record of them."""
    match tool, arguments:
        case "Write" | "write_file", {"path": str(path), "content": str(content)}:
            return (FileEdit(path, after=content, created="created" in output.lower()),)
        case "Edit" | "edit_file", {"path": str(path), "old": str(old), "new": str(new)}:
            return (FileEdit(path, replacements=((old, new),)),)
    if "Success. Updated the following files" in output:
        return tuple(_edits_in_patch(str(arguments.get("input") or arguments.get("command"))))
    return ()


def _edits_in_patch(patch: str) -> Iterator[FileEdit]:
    """The format of Codex's `apply_patch`."""
    _, *parts = _FILE.split(patch.partition("\n*** End Patch")[0])
    for action, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        replacements = replacements_in(body)
        if action == "Add":
            yield FileEdit(path, after="".join(new for _, new in replacements), created=True)
        elif action == "Delete":
            yield FileEdit(path, deleted=True)
        else:
            move = _MOVE.match(body)
            yield FileEdit(path, replacements=replacements, moved_to=move[1] if move else None)
