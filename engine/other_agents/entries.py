"""What the readers find in a transcript, whatever its format. None of it is redacted yet."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.records.observations import CallResult

Row = dict[str, Any]
"""One JSON object of a transcript."""

COMMAND_TOOLS = frozenset(
    {"Bash", "bash", "exec_command", "run_shell", "shell", "shell_command", "write_stdin"}
)
LEFT_OUT = "[… an image or other attachment is left out …]"


@dataclass(frozen=True)
class Said:
    """The user's own words. In the middle of the agent's work, they are a correction."""

    text: str


@dataclass(frozen=True)
class Instructed:
    """A system message, which the judge takes as rules."""

    text: str


@dataclass(frozen=True)
class Prompted:
    """The agent was at rest, so the user's next words begin a turn."""


@dataclass(frozen=True)
class Replied:
    """The agent's words. If no call follows them, they are its answer."""

    text: str


@dataclass(frozen=True)
class SentBack:
    """A Stop hook, ours or another, made the agent go on."""


@dataclass(frozen=True)
class Located:
    """The folder that the agent works in."""

    folder: str


@dataclass(frozen=True)
class Called:
    """The agent called a tool."""

    call_id: str
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Returned:
    """What a call showed."""

    call_id: str
    output: str
    result: CallResult = "ok"
    process: str = ""
    """If a command is still running, the `session_id` by which later calls refer to it."""
    lacks_exit_code: bool = False
    """In a format that gives one whenever a command has run. It may have been refused."""


@dataclass(frozen=True)
class FileEdit:
    """What an edit tool did to one file, as far as the transcript shows it."""

    path: str
    before: str | None = None
    after: str | None = None
    replacements: tuple[tuple[str, str], ...] = ()
    """Each old passage and its new text, where `after` is not known."""
    created: bool = False
    deleted: bool = False
    moved_to: str | None = None


@dataclass(frozen=True)
class Edited:
    """What a call did to files, in the program's own record of it."""

    call_id: str
    edits: tuple[FileEdit, ...]


Entry = Said | Instructed | Prompted | Replied | SentBack | Located | Called | Returned | Edited


def texts_of(content: Any) -> list[str]:
    """A message's content is text, or a list of parts of which some are text."""
    if content is None or isinstance(content, str):
        return [content] if content else []
    return [str(part.get("text", LEFT_OUT)) for part in content]


def parsed_arguments(arguments: Any) -> dict[str, Any]:
    """A call's arguments are JSON text as a model wrote it, which may be broken."""
    with suppress(ValueError, TypeError):
        arguments = json.loads(arguments)
    return arguments if isinstance(arguments, dict) else {"input": arguments}
