"""Reads a filter from what a person types."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

from engine.base.durations import parse_duration
from engine.base.errors import UsageError
from engine.base.files import typed_path
from engine.base.text import shorten
from engine.ledger.reader import Filter
from engine.records.runs import Status
from engine.records.verdicts import OUTCOMES

FIELDS = ("status", "verdict", "judge", "workspace", "since", "until")

_TERM = re.compile(rf'(?<!\S)({"|".join(FIELDS)}):(?:"([^"]+)"|(\S+))', re.IGNORECASE)


def parse_query(query: str, here: Path) -> Filter:
    """Words with terms such as `status:held`. A term that cannot be read counts as words."""
    values: dict[str, str] = {}

    def take(term: re.Match[str]) -> str:
        with suppress(UsageError):
            value = {term[1].lower(): term[2] or term[3]}
            make_filter("", value, here)
            values.update(value)
            return ""
        return term[0]

    return make_filter(_TERM.sub(take, query), values, here)


def make_filter(text: str, values: Mapping[str, str | None], here: Path) -> Filter:
    status, verdict, judge, workspace, since, until = map(values.get, FIELDS)
    names = tuple(Status)
    return Filter(
        text,
        [Status(_one_of(names, name, "status")) for name in status.split(",")] if status else (),
        _one_of(OUTCOMES, verdict, "verdict") if verdict else None,
        judge,
        str(here if workspace == "here" else typed_path(workspace, here)) if workspace else None,
        _moment(since) if since else None,
        _moment(until, end_of_day=True) if until else None,
    )


def _one_of(names: tuple[str, ...], typed: str, noun: str) -> str:
    wanted = typed.strip().lower()
    found = [name for name in names if name.startswith(wanted) or name.endswith(f"_{wanted}")]
    if len(found) != 1:
        raise UsageError(f"'{shorten(typed, 40)}' is not a {noun}. Use one of {', '.join(names)}.")
    return found[0]


def _moment(typed: str, *, end_of_day: bool = False) -> float:
    with suppress(UsageError):
        return time.time() - parse_duration(typed)
    today = date.today()
    named = {"today": today, "yesterday": today - timedelta(1)}
    text = str(named.get(typed.strip().lower(), typed.strip().replace("/", "-")))
    try:
        whole_day = end_of_day and len(text) <= len("2000-01-01")
        return (datetime.fromisoformat(text) + timedelta(whole_day)).timestamp()
    except (ValueError, OverflowError):
        raise UsageError(
            f"'{shorten(typed, 40)}' is not a date. Write YYYY-MM-DD, today, or an age such as 7d."
        ) from None
