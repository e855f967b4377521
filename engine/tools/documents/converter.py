"""The child process that reads one document. It imports little, since every read waits for it.

The request is its argument and the document its input. It writes JSON: a `Document`, or `error`.
"""

import json
import resource
import sys
from contextlib import suppress
from dataclasses import asdict
from importlib import import_module

from engine.base.errors import ToolError
from engine.base.text import byte_size, shorten
from engine.tools.documents.parts import Document, ReadRequest

SECONDS = 60
MOST_MEMORY = 2_000_000_000
LONGEST_TEXT = 50_000_000
DEEPEST_CALLS = 20_000
"""A web page whose tags are never closed nests them thousands deep."""

_READERS = {
    "pdf": "pdfs",
    "xlsx": "xlsx",
    "xls": "xls",
    "ods": "ods",
    "docx": "word",
    "pptx": "slides",
    "odt": "opendocument",
    "odp": "opendocument",
    "ipynb": "notebooks",
    "html": "webpages",
}


def read_document(data: bytes, request: ReadRequest) -> Document:
    reader = import_module(f"engine.tools.documents.{_READERS[request.format]}")
    try:
        document: Document = reader.read(data, request)
    except ToolError:
        raise
    except MemoryError:
        raise ToolError(f"It needs over {byte_size(MOST_MEMORY)} of memory to read.") from None
    except Exception as error:  # noqa: BLE001 - parsers raise anything at a damaged file
        cause = shorten(str(error) or type(error).__name__, 200)
        raise ToolError(f"It is damaged, or is not {request.format.upper()} ({cause}).") from None
    if sum(len(part.text) for part in document.parts) > LONGEST_TEXT:
        raise ToolError(f"It holds over {byte_size(LONGEST_TEXT)} of text. Use a smaller part.")
    return document


def _main() -> None:
    # The limit on time ends a child whose parent was killed. macOS refuses the one on memory.
    for limit, most in ((resource.RLIMIT_CPU, 2 * SECONDS), (resource.RLIMIT_AS, MOST_MEMORY)):
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (most, most))
    sys.setrecursionlimit(DEEPEST_CALLS)
    request = ReadRequest(**json.loads(sys.argv[1]))
    try:
        reply = asdict(read_document(sys.stdin.buffer.read(), request))
    except ToolError as error:
        reply = {"error": str(error)}
    sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))


if __name__ == "__main__":
    _main()
