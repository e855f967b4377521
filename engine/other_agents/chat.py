"""Reads Chat Completions messages."""

import re
from collections.abc import Iterator

from engine.other_agents.entries import (
    Called,
    Entry,
    Instructed,
    Replied,
    Returned,
    Row,
    Said,
    parsed_arguments,
    texts_of,
)

# The format has no field for a failure, but most command tools print the exit code.
_FAILED = re.compile(r"^\[?(?:exit code|process exited with code):? [1-9]", re.I | re.MULTILINE)


def read_row(message: Row) -> Iterator[Entry]:
    text = "\n".join(texts_of(message.get("content")))
    match message["role"]:
        case "system" | "developer":
            yield Instructed(text)
        case "user":
            yield Said(text)
        case "assistant":
            if text:
                yield Replied(text)
            for call in message.get("tool_calls") or ():
                function = call["function"]
                arguments = parsed_arguments(function["arguments"])
                yield Called(str(call["id"]), str(function["name"]), arguments)
        case "tool":
            failed = _FAILED.search(text)
            yield Returned(str(message["tool_call_id"]), text, "failed" if failed else "ok")
        case role:
            raise ValueError(f"the role {role!r} is unknown")
