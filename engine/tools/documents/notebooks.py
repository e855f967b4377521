"""Jupyter notebooks: each cell's source and the outputs that were saved with it."""

import json
import re
from typing import Any

from engine.base.errors import ToolError
from engine.base.text import count
from engine.tools.documents.parts import Document, Part, ReadRequest

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_INLINE_DATA = re.compile(r"(data:[\w/+.-]+;base64,)[A-Za-z0-9+/=]{100,}")
_AS_JSON = 'For the JSON that edit_file changes, read it with encoding="utf-8".'


def read(data: bytes, request: ReadRequest) -> Document:
    try:
        notebook = json.loads(data)
        # Before version 4, cells were in worksheets.
        cells = [
            cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]
        ]
    except (ValueError, KeyError, AttributeError) as error:
        raise ToolError(f"It is not a valid notebook ({error}). {_AS_JSON}") from None
    parts = [Part(_cell(cell, number), f"cell {number}") for number, cell in enumerate(cells, 1)]
    heading = f"[A notebook of {count(len(cells), 'cell')}, with its saved outputs. {_AS_JSON}]"
    return Document(parts, heading)


def _cell(cell: dict[str, Any], number: int) -> str:
    kind = cell["cell_type"]
    if kind == "code":
        order = cell.get("execution_count") or cell.get("prompt_number")
        kind += f", run as [{order}]" if order else ", not run"
    source = _joined(cell.get("source") or cell.get("input", ""))
    lines = [f"[Cell {number}: {kind}]", _INLINE_DATA.sub(r"\1…", source)]
    for output in cell.get("outputs", []):
        label = "[Error]" if "ename" in output else "[Output]"
        lines += [label, _as_a_terminal_shows(_output(output))]
    return "\n".join(filter(None, lines))


def _output(output: dict[str, Any]) -> str:
    if "ename" in output:
        return "\n".join(output.get("traceback") or [f"{output['ename']}: {output['evalue']}"])
    if "data" not in output:
        return _joined(output.get("text", ""))
    forms = output["data"]
    text = _joined(forms.get("text/markdown") or forms.get("text/plain", ""))
    if any(media_type.startswith("image/") for media_type in forms):
        return f"[Image] {text}"
    # An object with no plain form prints as its class, such as <IPython.core.display.HTML object>.
    if "text/html" in forms and re.fullmatch(r"(<.*>)?", text):
        from engine.tools.documents.html_text import fragment_text

        return fragment_text(_joined(forms["text/html"])) or text
    return text or f"[Not shown: {', '.join(forms)}]"


def _as_a_terminal_shows(text: str) -> str:
    """Without colours, and with only the last state of a progress bar."""
    lines = _COLOUR.sub("", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()


def _joined(text: str | list[str]) -> str:
    return "".join(text).rstrip("\n")
