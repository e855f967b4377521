"""Reads many files as a table with one row for each."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from engine.base.errors import ToolError, UsageError
from engine.base.files import explain
from engine.base.redaction import Redactor
from engine.base.text import byte_size, well_formed
from engine.tools.decide.tables import MOST_ROWS, InputRow, Table, strict_text
from engine.tools.documents import readable_format
from engine.tools.documents.conversion import convert
from engine.tools.documents.parts import ReadRequest
from engine.tools.reading import LARGEST_FILE

LONGEST_TEXT = 1_000_000
"""Characters. No judge takes more."""
MOST_TEXT_IN_ALL = 200_000_000


async def read_files(files: Mapping[str, Path], redact: Redactor, encoding: str | None) -> Table:
    """`files` gives the place of each name's bytes. One that cannot be read is marked."""
    if len(files) > MOST_ROWS:
        raise UsageError(f"That is over {MOST_ROWS:,} files. Choose fewer.")
    rows, total = [], 0
    for raw_name, place in files.items():
        name = well_formed(raw_name)
        try:
            text = await asyncio.to_thread(redact, await _text(name, place, encoding), name)
        except ToolError as error:
            rows.append(InputRow(name, {"file": name}, problem=redact(str(error))))
            continue
        rows.append(InputRow(name, {"file": name}, text))
        total += len(text)
        if total > MOST_TEXT_IN_ALL:
            raise UsageError(f"The files hold over {byte_size(MOST_TEXT_IN_ALL)}. Choose fewer.")
    return Table(["file"], rows, noun="file")


async def _text(name: str, place: Path, encoding: str | None) -> str:
    try:
        if place.stat().st_size > LARGEST_FILE:
            raise ToolError(f"It is over {byte_size(LARGEST_FILE)}.")
        data = await asyncio.to_thread(place.read_bytes)
    except OSError as error:
        raise ToolError(explain(error)) from None
    if kind := readable_format(name, data):
        parts = (await convert(data, ReadRequest(kind))).parts
        if parts and all(part.is_unread for part in parts):
            raise ToolError("It is a scan with no text.")
        text = "\n".join(part.text for part in parts)
    else:
        text = strict_text(data, encoding)
    if len(text) > LONGEST_TEXT:
        raise ToolError(f"It has over {LONGEST_TEXT:,} characters.")
    return text
