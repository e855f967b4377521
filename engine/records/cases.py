"""What a review leaves behind for later tasks."""

from typing import Any, Literal, NamedTuple

from engine.base.text import shorten
from engine.records.runs import iso_time

# How far a correction reaches: to similar tasks, to all while there is room, to all before others.
PARTICULAR, GENERAL, RULE = range(3)

ReviewOutcome = Literal["approved", "right", "revised", "rejected", "unwanted", "undone", "wrong"]


class Case(NamedTuple):
    """One decision of a reviewer on one task, with what they said or changed."""

    id: int
    run_id: str
    at: float
    outcome: ReviewOutcome
    reach: int
    workspace: str
    task: str
    note: str
    """The reviewer's own words, whole."""
    edit: str
    """What the reviewer changed or left out before approving."""
    answer: str

    @property
    def standing(self) -> bool:
        return self.reach > PARTICULAR

    @property
    def worked(self) -> bool:
        return self.outcome in ("approved", "right")

    @property
    def correction(self) -> str:
        return self.note or self.edit

    @property
    def title(self) -> str:
        said = f"{shorten(self.correction, 100)} · " if self.correction else ""
        return f"{said}{self.outcome}: {shorten(self.task, 60)}"

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if name != "reach"}
        return fields | {"at": iso_time(self.at), "standing": self.standing}
