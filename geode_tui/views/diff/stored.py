"""Reads the diff that the ledger keeps of a file, into the form that a live draft has."""

import re
from collections.abc import Iterable

from engine.workspace.patch import Edit, Hunk
from geode_tui.views.rows import Highlight, by_line

_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class KnownLines(dict[int, str]):
    """The lines of one version of a file that a diff shows, by their index."""

    def line(self, index: int) -> str:
        return self.get(index, "")


class StoredComparison:
    """The hunks of a unified diff. It has no lines besides theirs, and they have no ids."""

    def __init__(self, diff: str) -> None:
        self.old, self.new = KnownLines(), KnownLines()
        parts = re.split(r"^(@@ .*)\n?", diff, flags=re.MULTILINE)
        self.hunks = [
            self._read_hunk(found, body.split("\n"))
            for header, body in zip(parts[1::2], parts[2::2], strict=True)
            if (found := _HEADER.match(header))
        ]

    def _read_hunk(self, header: re.Match[str], lines: list[str]) -> Hunk:
        # A side with no lines is numbered by the line before it.
        old = old_start = int(header[1]) - (header[2] != "0")
        new = new_start = int(header[3]) - (header[4] != "0")
        edits = []
        removed = added = 0
        for line in [*lines, " "]:  # the last ends an edit that no context follows
            if line.startswith("-"):
                self.old[old + removed] = line[1:]
                removed += 1
            elif line.startswith("+"):
                self.new[new + added] = line[1:]
                added += 1
            elif line.startswith(" "):
                if removed or added:
                    edits.append(Edit(old, old + removed, [b""] * added))
                old, new = old + removed + 1, new + added + 1
                self.old[old - 1] = self.new[new - 1] = line[1:]
                removed = added = 0
        return Hunk("", tuple(edits), range(old_start, old - 1), range(new_start, new - 1))


def marks_by_text(diff: str, marks: Iterable[Highlight]) -> dict[str, list[Highlight]]:
    """Marks at offsets in a stored diff, moved to the added lines that they cover.

    A line is known by its text, since a merge or an edit can change its number.
    """
    in_order = sorted(marks)
    return {
        line[1:]: [(max(start - 1, 0), end - 1, role) for start, end, role in own]
        for line, own in (by_line(diff, in_order) if in_order else ())
        if own and line.startswith("+")
    }
