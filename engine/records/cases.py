"""What a review leaves behind for later tasks."""

from typing import Any, Literal, NamedTuple

from engine.base.text import shorten
from engine.records.runs import iso_time

# How far a correction reaches: to its thread and closely similar tasks, or to every task.
PARTICULAR, STANDING = 0, 2

NO_ROOM = "there was no room for"
"""Starts the last of a briefing's titles if corrections were left out."""

LessonState = Literal["none", "due", "proposed", "accepted", "ignored"]
"""`due` means that the model has yet to be asked. A person's own wording is `accepted`."""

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
    lesson: str = ""
    """The correction as the model or the person reworded it. Runs get it only once accepted."""
    lesson_state: LessonState = "none"

    @property
    def standing(self) -> bool:
        return self.reach > PARTICULAR

    @property
    def worked(self) -> bool:
        return self.outcome in ("approved", "right")

    @property
    def correction(self) -> str:
        """What runs are told."""
        return self.accepted_lesson or self.note or self.edit

    @property
    def accepted_lesson(self) -> str:
        return self.lesson if self.lesson_state == "accepted" else ""

    @property
    def proposal(self) -> str:
        """The lesson that waits for the person's answer, if one does."""
        return self.lesson if self.lesson_state == "proposed" else ""

    @property
    def title(self) -> str:
        """One line that tells a person which case this is."""
        task = f"“{shorten(self.task, 60)}”"
        if self.correction:
            return f"{shorten(self.correction, 100)} (from {task})"
        return f"Your review of {task}"

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if name != "reach"}
        return fields | {"at": iso_time(self.at), "standing": self.standing}
