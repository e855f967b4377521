"""Has a child process read a document, and remembers the result.

A small file can keep a parser busy for hours or fill the memory. Unlike a thread, a process can
be limited and stopped, and what its libraries log stays off the screen.
"""

import asyncio
import hashlib
import json
import os
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from engine.base.errors import ToolError
from engine.base.redaction import is_secret_variable
from engine.tools.documents import DocumentFormat, converter
from engine.tools.documents.parts import Document, Part, ReadRequest

BYTES_KEPT = 60_000_000
STRETCH = 500_000
"""Characters: a few seconds of work."""

_replies: dict[tuple[bytes, ReadRequest], bytes] = {}
"""By the document's hash, least recently used first. A refusal is kept like any other reply."""
_replies_lock = threading.Lock()  # searches run in threads


async def convert(data: bytes, request: ReadRequest) -> Document:
    """The document's text, not yet redacted."""
    key = hashlib.sha256(data).digest(), request
    output = _replies.get(key) or await _run_converter(data, request)
    _remember(key, output)
    reply = json.loads(output)
    if "error" in reply:
        raise ToolError(reply["error"])
    parts = [Part(**fields) for fields in reply.pop("parts")]
    return Document(parts, **reply)


def parts_to_search(data: bytes, kind: DocumentFormat, seconds: float) -> list[Part]:
    """All of a document, for a caller in a thread. After `seconds` it raises `TimeoutError`."""
    return asyncio.run(asyncio.wait_for(_all_parts(data, kind), seconds))


async def _all_parts(data: bytes, kind: DocumentFormat) -> list[Part]:
    """A long PDF is read in stretches, so that a search that ran out of time gets further next."""
    request = ReadRequest(kind, enough=STRETCH if kind == "pdf" else None)
    document = await convert(data, request)
    parts = document.parts
    while len(parts) < document.page_count:
        parts += (await convert(data, replace(request, pages=f"{len(parts) + 1}-"))).parts
    return parts


def _remember(key: tuple[bytes, ReadRequest], output: bytes) -> None:
    with _replies_lock:
        _replies.pop(key, None)
        _replies[key] = output
        while len(_replies) > 1 and sum(map(len, _replies.values())) > BYTES_KEPT:
            del _replies[next(iter(_replies))]


async def _run_converter(data: bytes, request: ReadRequest) -> bytes:
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", converter.__name__, json.dumps(asdict(request))),
        cwd=Path(__file__).parents[3],  # so that no other `engine` is found first
        env={
            name: value for name, value in os.environ.items() if not is_secret_variable(name, value)
        },
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(data), converter.SECONDS)
    except TimeoutError:
        raise ToolError(
            f"It takes over {converter.SECONDS} seconds to read. Use a smaller part."
        ) from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.communicate()
    if child.returncode:
        raise ToolError("Its reader crashed.")
    return output
