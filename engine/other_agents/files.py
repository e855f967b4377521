"""Follows what a turn did to files, as far as its transcript shows."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from engine.base.redaction import Redactor
from engine.judging.checks import may_edit, relative_to
from engine.judging.command_lines import Step, steps_of
from engine.other_agents.entries import FileEdit
from engine.records.runs import ChangeAction, FileChange
from engine.workspace.diff import LONGEST_DIFF
from engine.workspace.patch import Patch, hunks_of


@dataclass
class _File:
    """A file that the turn has edited. A text is None if the transcript does not show it."""

    first_path: str
    is_new: bool
    original: str | None
    text: str | None
    replacements: list[tuple[str, str]] = field(default_factory=list)
    is_deleted: bool = False
    is_rewritten: bool = False
    """A command has changed it since an edit tool did."""


class TurnFiles:
    """The files that a turn has written so far, by their paths from `root`."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._files: dict[str, _File] = {}

    @property
    def written(self) -> Mapping[str, bool]:
        return {path: file.is_new for path, file in self._files.items() if not file.is_deleted}

    def read(self, path: str) -> tuple[str, bool]:
        file = self._files.get(path)
        is_known = file and not (file.is_deleted or file.is_rewritten)
        return (file.text or "", True) if file and is_known else ("", False)

    def original(self, path: str) -> str:
        return (self._files[path].original or "") if path in self._files else ""

    def apply(self, edit: FileEdit) -> str:
        """Returns the file's path."""
        path = self._path(edit.path)
        original = "" if edit.created else edit.before
        file = self._files.setdefault(path, _File(path, edit.created, original, original))
        if edit.before is not None:
            file.text, file.is_rewritten = edit.before, False
        for old, new in edit.replacements:
            is_found = file.text is not None and bool(old) and old in file.text
            file.text = file.text.replace(old, new, 1) if file.text and is_found else None
        file.replacements += edit.replacements
        if edit.after is not None:
            file.text, file.is_rewritten = edit.after, False
            if not edit.replacements:
                file.replacements = [(file.original or "", edit.after)]
        file.is_deleted = edit.deleted
        if edit.moved_to:
            self._files[self._path(edit.moved_to)] = self._files.pop(path)
        return path

    def run(self, command: str) -> list[str]:
        """Take in a command that succeeded. Returns the paths that it plainly wrote or removed."""
        paths = []
        for step in steps_of(command):
            for path in (self._path(step.path(name)) for name in _names_written(step)):
                paths.append(path)
                if file := self._files.get(path):
                    file.is_deleted, file.is_rewritten = step.program == "rm", True
        return paths

    def changes(self, redact: Redactor) -> list[FileChange]:
        changes = (
            _change(path, file, redact)
            for path, file in sorted(self._files.items())
            if not (file.is_new and file.is_deleted)
        )
        return [one for one in changes if one.diff or one.action != "modified"]

    def _path(self, name: str) -> str:
        return relative_to(self.root, posixpath.normpath(name))


def _names_written(step: Step) -> Iterator[str]:
    operands = [word for word in step.words[1:] if not word.startswith("-")]
    if step.output_file and not step.output_file.endswith((".log", ".out")):
        yield step.output_file
    if step.program == "rm":
        yield from operands
    elif step.program == "sed" and may_edit(step):
        yield from operands[1:]
    elif step.program in ("cp", "mv"):
        yield from operands[-1:]


def _change(path: str, file: _File, redact: Redactor) -> FileChange:
    action: ChangeAction = "added" if file.is_new else "modified"
    if file.is_deleted:
        action, lines = "deleted", list(_diff(file.original or "", "", path, redact))
    elif file.original is not None and file.text is not None:
        lines = list(_diff(file.original, file.text, path, redact))
    else:
        passages = (_diff(old, new, path, redact) for old, new in file.replacements)
        # A passage's place in its file is not known.
        lines = ["@@" if line[0] == "@" else line for passage in passages for line in passage]
    is_moved = action == "modified" and file.first_path != path
    diff = "\n".join(lines)
    return FileChange(
        redact(path),
        "moved" if is_moved else action,
        diff[:LONGEST_DIFF],
        note="a command changed it afterwards" if file.is_rewritten and not file.is_deleted else "",
        whole=len(diff) <= LONGEST_DIFF,
        lines_added=sum(line[0] == "+" for line in lines),
        lines_removed=sum(line[0] == "-" for line in lines),
        moved_from=redact(file.first_path) if is_moved else None,
    )


def _diff(old: str, new: str, path: str, redact: Redactor) -> Iterator[str]:
    """Lines are matched as they are and shown redacted, so a changed secret shows as a change."""
    before, after = (text.encode("utf-8", "backslashreplace") for text in (old, new))
    old_lines, new_lines = (redact(text, path).split("\n") for text in (old, new))
    for hunk in hunks_of(Patch(before, after, before)):
        yield hunk.header
        for old_index, new_index in hunk.rows():
            if old_index is not None:
                yield ("-" if new_index is None else " ") + old_lines[old_index].rstrip("\r")
            elif new_index is not None:
                yield "+" + new_lines[new_index].rstrip("\r")
