"""Reads the rows of a Codex transcript."""

import json
import re
from collections.abc import Iterator

from engine.other_agents.entries import (
    Called,
    Edited,
    Entry,
    FileEdit,
    Located,
    Prompted,
    Replied,
    Returned,
    Row,
    Said,
    SentBack,
    parsed_arguments,
    texts_of,
)
from engine.other_agents.patches import replacements_in

# Codex puts its own notes in user messages, each in a tag with an underscore in its name.
_NOT_THE_USERS = re.compile(
    r"\s*(?:<([a-z]+_\w+|skill)[ >].*</\1>\s*|# AGENTS\.md instructions.*)", re.DOTALL
)
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines): .*\n"
    r"|(?:Process exited with code|Exit code:) (?P<code>-?\d+)\n"
    r"|Process running with session ID (?P<process>\d+)\n)+(?:Output:\n?)?"
)


def read_row(row: Row) -> Iterator[Entry]:
    match row:
        case {"type": "turn_context" | "session_meta", "payload": {"cwd": folder}}:
            yield Located(str(folder))
        case {"type": "event_msg", "payload": {"type": "task_started" | "turn_aborted"}}:
            yield Prompted()
        case {"payload": {"item": {"type": "FileChange", "status": "completed"} as item}}:
            edits = (_edit(path, change) for path, change in item["changes"].items())
            yield Edited(str(item["id"]), tuple(edits))
        case {"type": "response_item", "payload": payload}:
            yield from _item(payload)


def _item(item: Row) -> Iterator[Entry]:
    match item:
        case {"type": "message", "role": "assistant", "content": content}:
            yield Replied("".join(texts_of(content)))
        case {"type": "message", "role": "user", "content": content}:
            parts = texts_of(content)
            about = item.get("internal_chat_message_metadata_passthrough") or {}
            if about.get("content_item_kinds") == ["user.text"]:  # whatever it looks like
                yield Said("\n".join(parts))
            elif any(part.startswith("<hook_prompt") for part in parts):
                yield SentBack()
            elif own := [part for part in parts if not _NOT_THE_USERS.fullmatch(part)]:
                yield Said("\n".join(own))
        case {"type": "function_call", "call_id": call_id, "name": name}:
            yield Called(str(call_id), str(name), parsed_arguments(item["arguments"]))
        case {"type": "custom_tool_call", "call_id": call_id, "name": name}:
            yield Called(str(call_id), str(name), {"input": item["input"]})
        case {"type": "function_call_output" | "custom_tool_call_output", "call_id": call_id}:
            yield _returned(str(call_id), "\n".join(texts_of(item["output"])))
        case {"type": "web_search_call", "action": action}:
            call_id = str(item.get("id") or json.dumps(action))
            yield Called(call_id, "web_search", dict(action))
            yield Returned(call_id, "[… what the search found is left out …]")


def _returned(call_id: str, output: str) -> Returned:
    header = _HEADER.match(output)
    if header is None:
        return Returned(call_id, output, lacks_exit_code=True)
    output = output[header.end() :]
    if header["process"]:
        return Returned(call_id, output, "unknown", header["process"])
    if header["code"] is None:
        return _returned(call_id, output)  # a patch's result has a second header
    if header["code"] != "0":
        return Returned(call_id, f"Exit code {header['code'].lstrip('-')}\n{output}", "failed")
    return Returned(call_id, output)


def _edit(path: str, change: Row) -> FileEdit:
    if change["type"] == "add":
        return FileEdit(path, after=change.get("content"), created=True)
    if change["type"] == "delete":
        return FileEdit(path, before=change.get("content"), deleted=True)
    replacements = replacements_in(change["unified_diff"])
    return FileEdit(path, replacements=replacements, moved_to=change.get("move_path"))
