"""Around an agent's command: notes what it read, and says which of its effects will not last."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice

from engine.base.errors import ToolError
from engine.base.text import decode, is_binary, listed
from engine.tools.tool import ToolContext
from engine.workspace.entries import is_folder
from engine.workspace.paths import name_of, parent
from engine.workspace.wrap_up import discarded_byproducts

WILL_NOT_LAST = "Ignored, so what you did there will not last"
MOST_NAMES = 100
LARGEST_READ = 1_000_000

_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s;&|<>()'"]+)""")


class CommandEffects:
    """Make one just before a command runs, and call `notes` when it has ended."""

    def __init__(self, context: ToolContext, command: str) -> None:
        self._context, self._draft, self._command = context, context.draft, command
        self._changes = self._draft.changes
        self._discarded = discarded_byproducts(self._draft)
        self._draft.notices.clear()

    def notes(self, output: str) -> list[str]:
        """What the agent must be told, besides the command's output."""
        fits_a_page = len(output) <= self._context.page_characters  # or some of it is not seen
        self._note_readings(output if fits_a_page else "")
        notes = [*self._draft.notices, *self._drop_stray_folders()]
        discarded = discarded_byproducts(self._draft)
        if new := sorted(set(discarded) - set(self._discarded)):
            notes.append(
                f"{WILL_NOT_LAST}: {listed(new)}. Later commands still see it. "
                "If the user asked for it, call keep_ignored."
            )
        return [self._context.redact(note) for note in notes]

    def _note_readings(self, output: str) -> None:
        """A file that the command names, and of which it printed a line, has been read.

        With no line printed it may have been copied, as in `sort a > /tmp/a`. Its version is noted
        all the same, so that the copy cannot come back over a later edit.
        """
        draft, printed = self._draft, {line.strip() for line in output.split("\n")} - {""}
        for name in islice(self._names(), MOST_NAMES):
            with suppress(ToolError, OSError):
                path = draft.resolve(name)
                if draft.source(path).stat().st_size > LARGEST_READ:
                    continue
                if is_binary(data := draft.source(path).read_bytes()):
                    continue
                lines = [line.strip() for line in decode(data).split("\n") if line.strip()]
                if not printed.isdisjoint(lines) or (lines and f"{lines[0]}\n" in output):
                    draft.saw(path, data, self._context.redact(decode(data), path), output)
                elif not draft.is_own(path) and draft.is_known(path):
                    draft.readings.note(path, draft.version(path))

    def _names(self) -> Iterator[str]:
        """Each word of the command as a path, after any `cd`, with its `*` filled in."""
        folder, previous = "", ""
        for word in ("".join(parts) for parts in _WORD.findall(self._command)):
            name = posixpath.join(folder, word)
            if previous == "cd":
                folder = name
            elif "*" in name_of(name):
                with suppress(ToolError, OSError):
                    paths = self._draft.children(self._draft.resolve(parent(name)))
                    yield from (path for path in paths if fnmatch(name_of(path), name_of(name)))
            else:
                yield name
            previous = word

    def _drop_stray_folders(self) -> Iterator[str]:
        """Test plugins and the like leave empty hidden folders, which nobody asked for."""
        draft = self._draft
        strays = [
            path
            for path, change in draft.changes.items()
            if path not in self._changes
            and change.before is None
            and is_folder(change.after)
            and name_of(path).startswith(".")
            and name_of(path) not in self._command
            and not (change.after and change.after.origin)
            and not draft.children(path)
        ]
        for path in strays:
            draft.remove(path)
        if strays:
            yield f"Not kept, being empty: {listed([f'{path}/' for path in strays])}."
