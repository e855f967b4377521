"""Reads the rows of a Claude Code transcript."""

from collections.abc import Iterator
from typing import Any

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
    texts_of,
)
from engine.other_agents.patches import replacements_in
from engine.records.observations import CallResult

_NOT_THE_USERS = ("<system-reminder>", "<local-command-", "<bash-", "[Request interrupted")
_NOTIFICATION = "<task-notification>"


def read_row(row: Row) -> Iterator[Entry]:
    if row.get("isSidechain") or row.get("isCompactSummary"):
        return
    match row:
        case {"type": "assistant", "message": {"content": content}}:
            yield from _from_the_agent(content)
        case {"type": "user", "message": {"content": [{"type": "tool_result"}, *_] as blocks}}:
            for block in blocks:
                if block["type"] == "tool_result":
                    yield from _result(block, row.get("toolUseResult"))
        case {"type": "user", "message": {"content": content}}:
            yield from _prompt(row, content, is_at_rest=True)
        case {"attachment": {"type": "queued_command", "prompt": content}}:
            yield from _prompt(row, content, is_at_rest=False)


def _from_the_agent(content: Any) -> Iterator[Entry]:
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    for block in content:
        if block["type"] == "text":
            yield Replied(str(block["text"]))
        elif block["type"] == "tool_use":
            yield Called(str(block["id"]), str(block["name"]), dict(block["input"]))


def _prompt(row: Row, content: Any, *, is_at_rest: bool) -> Iterator[Entry]:
    text = "\n".join(part for part in texts_of(content) if not part.startswith(_NOT_THE_USERS))
    if text.startswith("Stop hook feedback"):
        yield SentBack()
    elif text.startswith(_NOTIFICATION):  # how a command in the background ended
        call_id = str(row.get("uuid", text))
        yield from (Called(call_id, "notification", {}), Returned(call_id, text))
    elif text and not row.get("isMeta"):
        if is_at_rest:
            yield from (Located(str(row.get("cwd", ""))), Prompted())
        yield Said(text)


def _result(block: Row, details: Any) -> Iterator[Entry]:
    call_id, output = str(block["tool_use_id"]), "\n".join(texts_of(block.get("content")))
    result: CallResult = "failed" if block.get("is_error") else "ok"
    if result == "ok" and isinstance(details, dict):
        if details.get("backgroundTaskId") or details.get("interrupted"):
            result = "unknown"
        elif output.startswith("<persisted-output>") and details.get("stdout"):
            # The block has only a short preview.
            output = f"{details['stdout']}\n[… the rest may be left out …]"
        elif "filePath" in details and "structuredPatch" in details:
            yield Edited(call_id, (_edit(details),))
    yield Returned(call_id, output, result)


def _edit(details: Row) -> FileEdit:
    path, before = str(details["filePath"]), details.get("originalFile")
    if details.get("type") == "create":
        return FileEdit(path, after=details["content"], created=True)
    hunks = ("\n".join(["@@", *hunk["lines"]]) for hunk in details["structuredPatch"])
    after = details.get("content")
    if before and details.get("oldString") and details["oldString"] in before:
        times = -1 if details.get("replaceAll") else 1
        after = before.replace(details["oldString"], details["newString"], times)
    return FileEdit(path, before, after, replacements_in("\n".join(hunks)))
