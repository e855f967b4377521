"""Turns the engine's records into rows and back.

pydantic is imported on first use, since listing runs does without it.
"""

import json
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast, get_args

from engine.base.errors import UsageError
from engine.base.text import shorten
from engine.ledger.connection import DAMAGE, Columns
from engine.records.events import Event

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


class StoredApart(NamedTuple):
    """A large field of an event, which is stored in a table of its own."""

    field: str
    table: str


PARTS = {
    "Observed": StoredApart("observation", "observations"),
    "Judged": StoredApart("verdict", "verdicts"),
}
EVENT_TYPES: dict[str, type[Event]] = {kind.__name__: kind for kind in get_args(Event)}
JSON_COLUMNS = frozenset(
    {
        "agent_usage",
        "byproducts",
        "cautions",
        "changes",
        "claims",
        "git_commit",
        "images",
        "judge_usage",
        "options",
        "permission",
        "probabilities",
        "scripts",
        "usage",
    }
)

to_json = json.JSONEncoder(
    default=vars, ensure_ascii=False, allow_nan=False, separators=(",", ":")
).encode


def from_json(text: str) -> Any:
    import pydantic_core

    return pydantic_core.from_json(text)


def to_row(fields: Columns) -> Columns:
    return {name: to_json(v) if name in JSON_COLUMNS else v for name, v in fields.items()}


def from_row(row: Columns) -> Columns:
    return row | {name: from_json(row[name]) for name in JSON_COLUMNS.intersection(row)}


def build(kind: type[T], fields: Columns) -> T:
    """A record from plain values. Columns that it has no field for are passed over."""
    record: T = _adapter(cast(Hashable, kind)).validate_python(fields)
    return record


def decode_event(kind: str, data: str, part: Columns | None) -> Event:
    fields = from_json(data)
    if part:
        fields[PARTS[kind].field] = from_row(part)
    return build(EVENT_TYPES[kind], fields)


def readable(rows: Iterable[Columns], decode: Callable[[Columns], T]) -> list[T]:
    """The records of those rows that are not damaged."""
    records = []
    for row in rows:
        with suppress(*DAMAGE):
            records.append(decode(row))
    return records


def refusal(what: str, error: Exception) -> UsageError:
    """For a value that was not written, since it could not have been read back."""
    from pydantic import ValidationError

    if not isinstance(error, ValidationError):
        return UsageError(f"Cannot record {what}: {shorten(str(error), 200)}.")
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    given = shorten(repr(problem["input"]), 60)
    return UsageError(f"Cannot record {what}, whose {field} is {given}. {problem['msg']}.")


@cache
def _adapter(kind: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
