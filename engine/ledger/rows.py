"""Turns the engine's records into rows and back."""

import json
from collections.abc import Hashable
from functools import cache
from typing import Any, TypeVar, cast, get_args

from pydantic import TypeAdapter
from pydantic_core import from_json

from engine.ledger.connection import Row
from engine.records.events import Event

T = TypeVar("T")

EVENT_TYPES: dict[str, type[Event]] = {kind.__name__: kind for kind in get_args(Event)}
JSON_COLUMNS = frozenset(
    {
        "agent_usage",
        "byproducts",
        "changes",
        "images",
        "judge_usage",
        "options",
        "permission",
        "probabilities",
        "usage",
    }
)

to_json = json.JSONEncoder(default=vars, ensure_ascii=False, separators=(",", ":")).encode


def to_row(fields: Row) -> Row:
    return {name: to_json(v) if name in JSON_COLUMNS else v for name, v in fields.items()}


def from_row(row: Row) -> Row:
    return row | {name: from_json(row[name]) for name in JSON_COLUMNS.intersection(row)}


def build(kind: type[T], fields: Row) -> T:
    """A record from plain values. Columns that it has no field for are passed over."""
    record: T = _adapter(cast(Hashable, kind)).validate_python(fields)
    return record


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
