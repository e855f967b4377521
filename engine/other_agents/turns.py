"""Finds a transcript's last turn, reading backwards so that a long session costs no more."""

import json
import mmap
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.base.errors import UsageError
from engine.base.files import explain
from engine.base.text import shorten
from engine.other_agents import entries
from engine.other_agents.agents import RowReader
from engine.other_agents.entries import COMMAND_TOOLS, Entry, FileEdit
from engine.other_agents.patches import edits_asked_for
from engine.records.observations import CallResult

MOST_EARLIER_TURNS = 5
EARLIER_BYTES = 1_000_000
"""How much of the transcript before the last turn is read, for context."""

MALFORMED = (ValueError, RecursionError, LookupError, TypeError, AttributeError)

# The redactor, the screens and the reader of checks know arguments by our own tools' names.
_OUR_NAMES = {"cmd": "command", "file_path": "path", "old_string": "old", "new_string": "new"}


class BadTranscript(UsageError):
    """A transcript cannot be read. `problem` is a clause."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"The transcript cannot be read: {problem.rstrip('.')}.")


@dataclass
class Call:
    """A call of a tool, with what came of it."""

    id: str
    tool: str
    arguments: dict[str, Any]
    output: str = "The transcript has no result for this call."
    result: CallResult = "unknown"
    edits: tuple[FileEdit, ...] = ()

    @property
    def command(self) -> str:
        return str(self.arguments.get("command", "")) if self.tool in COMMAND_TOOLS else ""


@dataclass
class Turn:
    """A request and all that the agent did about it."""

    messages: list[str] = field(default_factory=list)
    """The request, and then the user's corrections."""
    calls: list[Call] = field(default_factory=list)
    answer: str = ""
    was_sent_back: bool = False
    folder: str = ""
    instructions: str = ""
    earlier: list["Turn"] = field(default_factory=list)
    """The few turns before it, oldest first. The first may lack its start."""


def read_last_turn(path: Path, read_row: RowReader) -> Turn:
    """From a file of JSON lines."""
    try:
        if not path.is_file() or not path.stat().st_size:
            raise BadTranscript(f"{path} is missing or empty")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return last_turn(lines_backwards(data), read_row)
    except OSError as error:
        raise BadTranscript(f"{path}: {explain(error)}") from None


def lines_backwards(data: bytes | mmap.mmap) -> Iterator[tuple[Any, int]]:
    """Each line's JSON and size, last first. A last line that is half written is passed over."""
    end = len(data)
    while end > 0:
        start = data.rfind(b"\n", 0, end) + 1
        line = data[start:end]
        if line.strip():
            try:
                yield json.loads(line.decode("utf-8-sig", "replace")), len(line)
            except ValueError:
                if end < len(data):
                    number = data[:start].count(b"\n") + 1
                    raise ValueError(f"line {number:,} is not JSON") from None
        end = start - 1


def last_turn(rows_backwards: Iterable[tuple[Any, int]], read_row: RowReader) -> Turn:
    """Each row comes with its size."""
    found: list[Entry] = []
    turns_found = earlier_bytes = 0
    try:
        for row, size in rows_backwards:
            for entry in reversed(list(read_row(row))):
                turns_found += _begins_a_turn(entry, found)
                found.append(entry)
            earlier_bytes += size if turns_found else 0
            if turns_found > MOST_EARLIER_TURNS or earlier_bytes > EARLIER_BYTES:
                break
    except MALFORMED as error:
        if not turns_found:  # otherwise only context is lost
            detail = str(error) if isinstance(error, ValueError) else f"unexpected row ({error!r})"
            raise BadTranscript(shorten(detail, 200)) from None
    *earlier, turn = _turns(found[::-1])
    if not turn.messages:
        raise BadTranscript("it has no request from the user")
    turn.earlier = [each for each in earlier if each.calls or each.answer][-MOST_EARLIER_TURNS:]
    return turn


def _begins_a_turn(entry: Entry, later_backwards: Sequence[Entry]) -> bool:
    """Whether the agent rests at this entry, and the user speaks next."""
    if not isinstance(entry, entries.Replied | entries.Prompted):
        return False
    aside = entries.Located | entries.Instructed
    following = next((one for one in reversed(later_backwards) if not isinstance(one, aside)), None)
    return isinstance(following, entries.Said)


def _turns(found: Sequence[Entry]) -> list[Turn]:
    turns, is_at_rest = [Turn()], False
    folder, instructions = "", []
    calls: dict[str, Call] = {}
    running: dict[str, str] = {}
    for entry in found:
        turn = turns[-1]
        match entry:
            case entries.Located():
                folder = entry.folder
            case entries.Instructed(text):
                instructions.append(text)
            case entries.Prompted():
                is_at_rest = True
            case entries.Said(text):
                if is_at_rest:
                    turns.append(Turn())
                turns[-1].messages.append(text)
                turns[-1].folder = turns[-1].folder or folder
                is_at_rest = False
            case entries.Replied(text):
                turn.answer = f"{turn.answer}\n\n{text}".strip()
                is_at_rest = True
            case entries.SentBack():
                turn.answer, turn.was_sent_back, is_at_rest = "", True, False
            case entries.Called(call_id, tool, arguments):
                calls[call_id] = Call(call_id, tool, _as_ours(tool, arguments, running))
                turn.calls.append(calls[call_id])
                turn.answer, is_at_rest = "", False
            case entries.Edited(call_id, edits) if turn.calls:
                # A tool that runs other tools has one call for several records.
                calls.get(call_id, turn.calls[-1]).edits += edits
            case entries.Returned(call_id, output, result, process) if call_id in calls:
                call = calls[call_id]
                call.output, call.result = output, result
                if entry.lacks_exit_code and call.command:
                    call.result = "unknown"
                if process:
                    running[process] = call.command
                if result == "ok" and not call.edits:
                    call.edits = edits_asked_for(call.tool, call.arguments, output)
    turns[-1].instructions = "\n\n".join(instructions)
    return turns


def _as_ours(tool: str, arguments: dict[str, Any], running: dict[str, str]) -> dict[str, Any]:
    """`running` has the command of each process that outlived its call."""
    ours = {_OUR_NAMES.get(name, name): value for name, value in arguments.items()}
    if tool not in COMMAND_TOOLS:
        return ours
    if isinstance(ours.get("command"), list):
        ours["command"] = shlex.join(map(str, ours["command"]))
    if command := running.get(str(ours.get("session_id"))):
        ours["command"] = command
    return ours
