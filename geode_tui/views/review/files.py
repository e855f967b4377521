"""Changed files by name: in the list of files, above each diff, and as a size."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from rich.cells import cell_len, set_cell_size

from engine.base.text import count
from engine.records.runs import FileChange
from geode_tui.views.rows import Row, Span, literal, row

_LETTERS = {
    "added": ("A", "good"),
    "modified": ("M", "warn"),
    "deleted": ("D", "bad"),
    "moved": ("R", "accent"),
}
_WORDS = {"added": "new", "deleted": "deleted", "moved": "renamed"}


def line_counts(changes: Iterable[FileChange]) -> list[Span]:
    taken = [change for change in changes if not change.left_out]
    added = sum(change.lines_added for change in taken)
    removed = sum(change.lines_removed for change in taken)
    return [(f" +{added:,}" if added else "", "good"), (f" −{removed:,}" if removed else "", "bad")]


def size_of(changes: Sequence[FileChange]) -> list[Span]:
    taken = sum(not change.left_out for change in changes)
    some = "" if taken == len(changes) else f"{taken:,} of "
    return [(some + count(len(changes), "file"), ""), *line_counts(changes)]


def file_title(change: FileChange) -> list[Span]:
    return [
        ("[ ] left out  " if change.left_out else "", "strong warn"),
        (f"{change.moved_from} → " if change.moved_from else "", "strong"),
        (change.path, "title"),
        (f"  {_WORDS[change.action]}" if change.action in _WORDS else "", "dim"),
        (" ", ""),
        *line_counts([change]),
    ]


def file_row(change: FileChange, box: str, comments: int, width: int) -> Row:
    """`box` shows how much of the file is taken. A long path loses its start, not its name."""
    letter, letter_role = _LETTERS[change.action]
    lead = [(box, "dim" if box == "[x] " else "strong warn"), (f"{letter} ", letter_role)]
    facts = [(" conflict", "strong bad")] if change.conflict else line_counts([change])
    facts.insert(0, (f" ✎{comments}" if comments else "", "accent"))
    room = width - cell_len(row(*lead, *facts).text)
    path = PurePosixPath(literal(change.path))
    folder, name = str(path).removesuffix(path.name), path.name
    if change.moved_from:
        was = PurePosixPath(literal(change.moved_from))
        folder = f"{folder}{was.name} → " if was.parent == path.parent else f"{was} → {folder}"
    spare = room - cell_len(name)
    if cell_len(folder) > spare:
        folder = f"…{folder[len(folder) - spare + 1 :]}" if spare > 0 else ""
    name_role = "dim struck" if change.left_out else ""
    return spread([*lead, (folder, "dim"), (name, name_role)], facts, width)


def spread(left: Sequence[Span], right: Sequence[Span], width: int) -> Row:
    """One line with text at each end. If they meet, the left gives way."""
    ending, fitted = row(*right), []
    room = max(width - cell_len(ending.text), 1)
    start = row(*left)
    is_cut = cell_len(start.text) > room
    room -= is_cut
    for text, roles in start.spans:
        piece = text if cell_len(text) <= room else set_cell_size(text, room)
        fitted.append((piece, roles))
        room -= cell_len(piece)
    return row(*fitted, ("…" if is_cut else " " * room, "dim"), *ending.spans, clip=True)
