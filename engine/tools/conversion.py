"""Turns documents into text in a child process.

A small file can keep a parser busy for hours or fill the memory. Unlike a thread, a process can
be limited and stopped, and what its libraries log stays off the screen.
"""

import asyncio
import os
import resource
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

from engine.base.errors import ToolError
from engine.base.redaction import is_secret_variable
from engine.base.text import byte_size, shorten, well_formed

DocumentFormat = Literal["pdf", "xlsx", "html"]

SECONDS = 60
MOST_MEMORY = 2_000_000_000
LONGEST_TEXT = 50_000_000


async def to_text(data: bytes, kind: DocumentFormat, *options: str) -> str:
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", __name__, kind, *options),
        cwd=Path(__file__).parents[2],  # so that no other `engine` is found first
        env={
            name: value for name, value in os.environ.items() if not is_secret_variable(name, value)
        },
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(data), SECONDS)
    except TimeoutError:
        raise ToolError(f"It takes over {SECONDS} seconds to read. Use a smaller part.") from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.communicate()
    text = output.decode(errors="replace")
    if child.returncode:
        raise ToolError(text if child.returncode > 0 and text else "Its reader crashed.")
    return text


def _convert(data: bytes, kind: str, *options: str) -> str:
    from engine.tools.pdfs import pdf_text
    from engine.tools.spreadsheets import workbook_text
    from engine.tools.webpages import html_text

    try:
        if kind == "html":
            text = html_text(data, options[0], whole="whole" in options)
        else:
            text = pdf_text(data) if kind == "pdf" else workbook_text(data)
    except ToolError:
        raise
    except MemoryError:
        raise ToolError(f"It needs over {byte_size(MOST_MEMORY)} of memory to read.") from None
    except Exception as error:  # noqa: BLE001 - parsers raise anything at a damaged file
        cause = shorten(str(error) or type(error).__name__, 200)
        raise ToolError(f"It is damaged, or is not {kind.upper()} ({cause}).") from None
    if len(text) > LONGEST_TEXT:
        raise ToolError(f"It holds over {byte_size(LONGEST_TEXT)} of text. Use a smaller part.")
    return text


def _main() -> int:
    # The limit on time ends a child whose parent was killed. macOS refuses the one on memory.
    for limit, most in ((resource.RLIMIT_CPU, 2 * SECONDS), (resource.RLIMIT_AS, MOST_MEMORY)):
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (most, most))
    try:
        text, status = _convert(sys.stdin.buffer.read(), *sys.argv[1:]), 0
    except ToolError as error:
        text, status = str(error), 1
    sys.stdout.buffer.write(well_formed(text).encode())
    return status


if __name__ == "__main__":
    sys.exit(_main())
