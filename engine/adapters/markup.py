"""Markup that local models let into their text: thoughts, and tool calls that nobody parsed."""

import re
from collections.abc import Collection
from typing import Any

from engine.adapters.wire import at, objects_at, parse, text_at
from engine.records.model import OnText

_OPEN, _CLOSE = "<think>", "</think>"
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_CALL_MARK = re.compile(
    r"<tool_call>|<function[= ]|<function_calls>|<invoke name=|\[TOOL_CALLS]|\[TOOL_REQUEST]"
    r"|<[|｜](tool.call|python_tag|DSML)|<\|channel\|>commentary to="
)


class VisibleText:
    """Passes text on as it arrives, without `<think>` blocks.

    A block starts a line and is outside code. Anywhere else the tag is being talked about.
    """

    def __init__(self, on_text: OnText) -> None:
        self.thinking = False
        self._on_text = on_text
        self._shown: list[str] = []
        self._held = ""
        self._line_is_blank = True
        self._backticks = 0

    def add(self, piece: str) -> None:
        text, start = self._held + piece, 0
        while True:
            tag = _CLOSE if self.thinking else _OPEN
            found = text.find(tag, start)
            if found < 0:
                break
            self._show(text[start:found])
            if self.thinking or (self._line_is_blank and self._backticks % 2 == 0):
                self.thinking = not self.thinking
            else:
                self._show(tag)
            start = found + len(tag)
        # Hold back an ending that may turn out to be the start of the tag.
        end = text.rfind("<", start)
        if end < 0 or not tag.startswith(text[end:]):
            end = len(text)
        self._show(text[start:end])
        self._held = text[end:]

    def finish(self) -> str:
        self._show(self._held)
        text = "".join(self._shown)
        # Some templates open the block in the prompt, so that only its end is seen.
        before, closed, after = text.partition(_CLOSE)
        ends_line = before.endswith("\n") or after.startswith("\n")
        if closed and ends_line and _OPEN not in before and before.count("`") % 2 == 0:
            return after.lstrip("\n")
        return text

    def _show(self, text: str) -> None:
        if not self._shown:
            text = text.lstrip("\r\n")
        if text and not self.thinking:
            _, new_line, last_line = text.rpartition("\n")
            self._line_is_blank = (self._line_is_blank or bool(new_line)) and not last_line.strip()
            self._backticks += text.count("`")
            self._shown.append(text)
            self._on_text(text)


def is_leaked_call(text: str, tools: Collection[str]) -> bool:
    """Whether the text is an attempt to call a tool, and not an answer that quotes one."""
    if not tools:
        return False
    prose = "\n" + _CODE.sub("code", text)
    for mark in _CALL_MARK.finditer(prose):
        following = prose[mark.end() : mark.end() + 80]
        if prose[mark.start() - 1] == "\n" or any(tool in following for tool in tools):
            return True
    text = text.strip()
    unfenced = text.removeprefix("```").removeprefix("json").removesuffix("```")
    lead_in, _, last = text.rpartition("\n{")
    # After a colon, JSON is being shown to the reader.
    trailing = "" if lead_in.rstrip().endswith(":") else "{" + last
    return _is_call(parse(unfenced), tools) or _is_call(parse(trailing), tools)


def _is_call(value: Any, tools: Collection[str]) -> bool:
    for item in objects_at(value) or objects_at(value, "tool_calls") or [value]:
        call = at(item, "function") or item
        has_arguments = any(at(call, name) is not None for name in ("arguments", "parameters"))
        if text_at(call, "name") in tools and has_arguments and not at(call, "description"):
            return True
    return False
