"""What any page may tell the workbench. A widget's own messages are nested in its class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.message import Message

if TYPE_CHECKING:
    from engine.records.verdicts import Verdict


@dataclass
class RunChosen(Message):
    """The person wants to see this run's thread in the conversation."""

    run_id: str


@dataclass
class TextReturned(Message):
    """What the person typed could not be used. It goes to the task box, so that it is not lost."""

    text: str


@dataclass
class VerdictsShown(Message):
    """The run in view on a page has these verdicts, which the sidebar then shows."""

    page: str
    verdicts: "Sequence[Verdict]"
