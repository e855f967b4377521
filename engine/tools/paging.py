"""Shows a long text a page at a time."""

from collections.abc import Hashable
from itertools import islice

from engine.base.errors import ToolError
from engine.base.text import LINE_NUMBER_MARK

FOOTER_ROOM = 200
TEXTS_KEPT = 4


class RecentTexts(dict[Hashable, tuple[str, str]]):
    """A cache of texts that were slow to get, each with the line that all its pages show."""

    def keep(self, key: Hashable, text: str, label: str) -> None:
        self.pop(key, None)
        self[key] = text, label
        if len(self) > TEXTS_KEPT:
            del self[next(iter(self))]


def page(
    text: str,
    characters: int,
    line: int = 1,
    column: int = 1,
    lines: int | None = None,
    *,
    numbered: bool = False,
) -> str:
    """The text from a line onward, verbatim, with a last line that says how to go on.

    A text that fits on one page comes back unchanged, unless it is `numbered`. Redact it first.
    """
    if line < 1 or column < 1 or (lines is not None and lines < 1):
        raise ToolError("Lines and columns count from 1.")
    if (line, column, lines) == (1, 1, None) and len(text) <= characters and not numbered:
        return text
    every_line = text.removesuffix("\n").split("\n")
    total = len(every_line)
    if line > total:
        raise ToolError(f"There is no line {line}: the text has {total:,}.")
    length = len(every_line[line - 1])
    if column > length + 1:
        raise ToolError(f"There is no column {column}: line {line} has {length:,}.")
    every_line[line - 1] = every_line[line - 1][column - 1 :]
    room = max(characters - FOOTER_ROOM, FOOTER_ROOM)
    shown: list[str] = []
    for number, content in enumerate(
        islice(every_line, line - 1, lines and line - 1 + lines), line
    ):
        label = f"{number}{LINE_NUMBER_MARK}" if numbered else ""
        room -= len(label)
        if len(content) > room and shown:
            break
        if len(content) > room:
            return (
                f"{label}{content[:room]}\n[Part of line {line} of {total}. "
                f"Go on with line={line}, column={column + room}.]"
            )
        shown.append(label + content)
        room -= len(content) + 1
    last = line + len(shown) - 1
    if (line, column, last) == (1, 1, total):
        return "\n".join(shown) + "\n" * text.endswith("\n")
    onward = f" Go on with line={last + 1}." if last < total else ""
    start = f", from column {column}" if column > 1 else ""
    return "\n".join([*shown, f"[Lines {line}-{last} of {total}{start}.{onward}]"])
