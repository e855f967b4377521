"""A reviewer's comments on a held draft. They are kept with it until it is sent back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.base.text import shorten
from engine.workspace.store import COMMENTS, read_json, write_json

LONGEST_QUOTATION = 200


@dataclass(frozen=True)
class Comment:
    """What a reviewer has to say about a line, or about a whole file."""

    path: str
    text: str
    line: int = 0
    """Counted from 1, in the drafted file. It is 0 for the whole file."""
    on_removed_line: bool = False
    """Then `line` counts in the file as it was."""
    quotation: str = ""
    """The line, redacted. It still tells the agent the place if the numbers have moved."""

    @property
    def place(self) -> tuple[str, int, bool]:
        return self.path, self.line, self.on_removed_line


def load_comments(store: Path) -> list[Comment]:
    return [Comment(**fields) for fields in read_json(store, COMMENTS) or ()]


def save_comment(store: Path, comment: Comment) -> None:
    """It replaces any other comment at its place. One with no text only removes that."""
    comments = [other for other in load_comments(store) if other.place != comment.place]
    if comment.text:
        comments.append(comment)
    write_json(store, COMMENTS, sorted(comments, key=lambda each: each.place))


def drop_comments(store: Path) -> None:
    (store / COMMENTS).unlink(missing_ok=True)


def with_comments(note: str, comments: Sequence[Comment]) -> str:
    """A send-back note, followed by each comment under the line that it is about."""
    parts = [note] if note.strip() else []
    for comment in comments:
        place = f"{comment.path}:{comment.line}" if comment.line else comment.path
        removed = " (a line that you removed)" if comment.on_removed_line else ""
        line = shorten(comment.quotation, LONGEST_QUOTATION)
        quotation = f"> {line}\n" if line else ""
        parts.append(f"On {place}{removed}:\n{quotation}{comment.text}")
    return "\n\n".join(parts)
