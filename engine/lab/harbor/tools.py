"""Tools that act inside a Harbor environment. They need only `exec` and the usual Unix commands."""

import base64
import math
import posixpath
from shlex import quote
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.base.redaction import MARKER
from engine.base.text import as_utf8, byte_size, count, decode, is_binary, shorten
from engine.tools.arithmetic import calculate
from engine.tools.editing import edited, hidden_text_note, rewritten
from engine.tools.paging import page
from engine.tools.tool import Tool, ToolContext, ToolResult, tool

if TYPE_CHECKING:
    from harbor.environments.base import BaseEnvironment

LARGEST_FILE = 5_000_000
PIECE = 48_000
"""Bytes written by one command. Linux takes an argument of up to 128 KiB."""


class EnvironmentTools:
    """The agent's shell and file tools for one Harbor environment.

    Nothing is drafted, because the environment is itself a copy that is thrown away.
    """

    def __init__(self, environment: "BaseEnvironment") -> None:
        self._environment = environment
        self._commands: set[str] = set()

    @property
    def tools(self) -> list[Tool]:
        files = [tool(self.read_file), tool(self.write_file), tool(self.edit_file)]
        return [tool(self.run_shell), *files, calculate]

    async def run_shell(self, context: ToolContext, command: str) -> ToolResult:
        """Run a shell command. Each starts afresh in the working directory."""
        if MARKER in command:
            raise ToolError(f"Refused: {MARKER} stands for a real value. Do without it.")
        if command not in self._commands:
            self._commands.add(command)
            _note_progress(context)
        seconds = math.ceil(context.settings.shell_timeout)
        done = await self._environment.exec(command, timeout_sec=seconds)
        lines = [text.removesuffix("\n") for text in (done.stdout, done.stderr) if text]
        text = "\n".join([*lines, f"[Exit code {done.return_code}]"])
        return ToolResult(text, failed=done.return_code != 0, source="effect")

    async def read_file(
        self, context: ToolContext, path: str, line: int = 1, column: int = 1
    ) -> str:
        """Read a text file. A long one comes in pages: `line` is where to start."""
        if is_binary(data := as_utf8(await self._read(context, path))):
            raise ToolError(f"{path} is not text. Use run_shell to look into it.")
        text = context.redact(decode(data), path)
        return page(text, context.page_characters, line, column) or "[The file is empty.]"

    async def write_file(self, context: ToolContext, path: str, content: str) -> ToolResult:
        """Create a file, or replace all of one. Missing folders are made."""
        old = await self._read(context, path, or_empty=True)
        new = rewritten(old, content, context.redact, path)
        await self._write(context, path, old, new)
        return ToolResult(f"Wrote {path} ({count(len(new), 'byte')}).", source="effect")

    async def edit_file(
        self,
        context: ToolContext,
        path: str,
        old: str,
        new: str,
        replace_all: bool = False,
        encoding: str | None = None,
    ) -> ToolResult:
        """Replace the exact text `old` with `new`. It must occur once, unless `replace_all`."""
        if not old:
            raise ToolError("`old` is empty. Give the text to replace, or use write_file.")
        before = await self._read(context, path)
        after, found = edited(before, old, new, replace_all, context.redact, path, encoding)
        await self._write(context, path, before, after)
        note = hidden_text_note(before, context.redact, path, encoding) if replace_all else ""
        text = f"Edited {path} ({count(found.count, 'replacement')}).{note}"
        return ToolResult(text, source="effect", replacements=found)

    async def _read(self, context: ToolContext, path: str, *, or_empty: bool = False) -> bytes:
        name = quote(path)
        # The first `head` fails if the file cannot be read, which the pipeline would hide.
        command = f"head -c 1 < {name} > /dev/null && head -c {LARGEST_FILE + 1} < {name} | base64"
        if or_empty:
            command = f"if [ -e {name} ]; then {command}; fi"
        data = base64.b64decode(await self._run(context, command, f"Cannot read {path}"))
        if len(data) > LARGEST_FILE:
            raise ToolError(f"{path} is over {byte_size(LARGEST_FILE)}. Use run_shell on it.")
        return data

    async def _write(self, context: ToolContext, path: str, old: bytes, new: bytes) -> None:
        name, failure = quote(path), f"Cannot write {path}"
        folder = quote(posixpath.dirname(path) or ".")
        await self._run(context, f"mkdir -p -- {folder} && : > {name}", failure)
        for start in range(0, len(new), PIECE):
            piece = base64.b64encode(new[start : start + PIECE]).decode()
            await self._run(context, f"printf %s {piece} | base64 -d >> {name}", failure)
        if new != old:
            _note_progress(context)

    async def _run(self, context: ToolContext, command: str, failure: str) -> str:
        seconds = math.ceil(context.settings.shell_timeout)
        done = await self._environment.exec(command, timeout_sec=seconds)
        if done.return_code != 0:
            raise ToolError(f"{failure}: {shorten(done.stderr or done.stdout or '', 300)}")
        return str(done.stdout or "")


def _note_progress(context: ToolContext) -> None:
    """The repeat guard watches the draft, which stays empty here. Without this it would stop an
    agent that runs the same tests after each of several edits.
    """
    context.draft.revision += 1
