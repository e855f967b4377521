"""Reading JSON that a server sent. A field that is missing or of the wrong type reads as empty."""

import json
from typing import Any

from engine.base.text import well_formed

Json = dict[str, Any]


def parse(text: str) -> Any:
    """The JSON value, or None if the text is not JSON."""
    try:
        return json.loads(text, parse_constant=lambda name: None)
    except (ValueError, RecursionError):
        return None


def at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *path: str) -> str:
    found = at(value, *path)
    return well_formed(found) if isinstance(found, str) else ""


def object_at(value: Any, *path: str) -> Json:
    found = at(value, *path)
    return found if isinstance(found, dict) else {}


def objects_at(value: Any, *path: str) -> list[Json]:
    found = at(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def amount_at(value: Any, *path: str) -> float | None:
    """A number that could be a count or a price."""
    found = at(value, *path)
    return float(found) if type(found) in (int, float) and 0 <= found < 1e12 else None


def count_at(value: Any, *path: str) -> int:
    return int(amount_at(value, *path) or 0)
