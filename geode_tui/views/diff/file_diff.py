"""All that is shown of one changed file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from engine.records.runs import FileChange
from engine.workspace.comments import Comment
from engine.workspace.patch import Hunk
from geode_tui.views.rows import Highlight, Row


class Version(Protocol):
    """The old or the new text of a file."""

    def line(self, index: int) -> str: ...

    def __len__(self) -> int: ...


class Compared(Protocol):
    """Two versions and the hunks between them, from a draft, the ledger or a preview."""

    @property
    def hunks(self) -> Sequence[Hunk]: ...

    @property
    def old(self) -> Version: ...

    @property
    def new(self) -> Version: ...


@dataclass(frozen=True)
class FileDiff:
    """A change with its lines, and with what the reviewer and the judge have made of them."""

    change: FileChange
    compared: Compared
    has_every_line: bool = False
    """Whether lines outside the hunks can be shown."""
    can_choose_hunks: bool = False
    is_source: bool = True
    """False for text that was drawn from a document, whose lines are not the file's own."""
    left_out_hunks: Collection[str] = ()
    remark: str = ""
    picture: Sequence[Row] = ()
    comments: Sequence[Comment] = ()
    marks: Mapping[str, Sequence[Highlight]] = field(default_factory=dict)
    """The claims on added lines, by each line's text."""
    doubts: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """The evidence to show under a line with a doubtful claim, by the line's text."""

    def is_left_out(self, hunk: int) -> bool:
        return self.compared.hunks[hunk].id in self.left_out_hunks
