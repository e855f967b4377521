"""What any page may tell the workbench. A widget's own messages are nested in its class."""

from dataclasses import dataclass

from textual.message import Message


@dataclass
class RunChosen(Message):
    """The person wants to see this run's thread in the conversation."""

    run_id: str


@dataclass
class TextReturned(Message):
    """What the person typed could not be used. It goes to the task box, so that it is not lost."""

    text: str
