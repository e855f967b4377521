"""Cron expressions: checking one, stepping through its times, and saying what it means."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from itertools import groupby

from cronsim import CronSim, CronSimError

from engine.base.errors import UsageError
from engine.base.text import shorten

MOST_TIMES_LISTED = 8
FIELDS = {
    "minute": range(60),
    "hour": range(24),
    "day-of-month": range(1, 32),
    "month": range(1, 13),
    "day-of-week": range(7),
}
SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}

_WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_NAMED_VALUES = {
    "month": {name[:3].lower(): number for number, name in enumerate(_MONTHS, 1)},
    "day-of-week": {name[:3].lower(): number for number, name in enumerate(_WEEKDAYS)},
}
_RANGE = re.compile(r"([0-9]{1,2}|[a-z]{3})-([0-9]{1,2}|[a-z]{3})(?:/([1-9][0-9]?))?")


def checked(expression: str) -> str:
    """The five fields of what a person typed."""
    expression = SHORTHANDS.get(expression.lower(), expression)
    fields = expression.split()
    if len(fields) != len(FIELDS):
        raise UsageError(
            f"A cron expression has 5 fields ({', '.join(FIELDS)}), not {len(fields)}."
        )
    try:
        times(expression, datetime.now())
    except CronSimError as error:
        name = str(error).removeprefix("Bad ")
        value = dict(zip(FIELDS, fields, strict=True)).get(name, expression)
        raise UsageError(
            f"The {name} field of the cron expression is wrong: {shorten(value, 40)}"
        ) from None
    return expression


def times(expression: str, after: datetime) -> CronSim:
    """An iterator over the times that an expression names."""
    fields = [
        ",".join(_unwrapped(term, name) for term in field.split(","))
        for name, field in zip(FIELDS, expression.lower().split(), strict=True)
    ]
    return CronSim(" ".join(fields), after)


def _unwrapped(term: str, field: str) -> str:
    """A range that goes past the field's end, such as `sat-sun` or `22-2`, as a list."""
    if not (match := _RANGE.fullmatch(term)):
        return term
    names, values = _NAMED_VALUES.get(field, {}), FIELDS[field]
    first, last = (int(end) if end.isdigit() else names.get(end, -1) for end in match.group(1, 2))
    is_sunday_as_7 = field == "day-of-week" and first == 7
    if first <= last or last not in values or not (first in values or is_sunday_as_7):
        return term
    wrapped = [*range(first, values.stop), *range(values.start, last + 1)]
    return ",".join(map(str, wrapped[:: int(match[3] or 1)]))


def describe(expression: str) -> str:
    """Told from the values that the fields come to, since `*/45` is not "every 45 minutes"."""
    parsed = times(expression, datetime.now())
    when = _time_of_day(sorted(parsed.minutes), sorted(parsed.hours))
    days = _days(parsed)
    if len(parsed.months) < len(_MONTHS):
        months = _listed(parsed.months, lambda month: _MONTHS[month - 1])
        return f"{when} {days or 'every day'}, in {months}"
    if not days and len(parsed.hours) < 24:
        days = "every day"
    return f"{when} {days}".rstrip()


def _time_of_day(minutes: Sequence[int], hours: Sequence[int]) -> str:
    if len(minutes) * len(hours) <= MOST_TIMES_LISTED:
        return f"At {_joined([f'{h:02}:{m:02}' for h in hours for m in minutes])}"
    step = 60 // len(minutes)
    if len(minutes) > 1 and list(minutes) == list(range(0, 60, step)):
        every = "Every minute" if step == 1 else f"Every {step} minutes"
        spans = [f"from {run[0]:02}:00 to {run[-1]:02}:{minutes[-1]}" for run in _runs(hours)]
        return every if len(hours) == 24 else f"{every} {_joined(spans)}"
    at = f"At minute{'s' * (len(minutes) > 1)} {_listed(minutes, str)}"
    if len(hours) == 24:
        return f"{at} of every hour"
    return f"{at} of hour{'s' * (len(hours) > 1)} {_listed(hours, str)}"


def _days(parsed: CronSim) -> str:
    """Empty for every day. If neither day field starts with a star, either one is enough."""
    dates, weekdays = _dates(parsed.days), _weekdays(parsed.weekdays)
    if dates and weekdays:
        return f"on {dates}{' if it is ' if parsed.day_and else ' and also on '}{weekdays}"
    if parsed.day_and and (dates or weekdays):
        return f"on {dates or weekdays}"
    return ""


def _dates(days: Collection[int]) -> str:
    numbered = [day for day in days if day > 0]
    if len(numbered) == 31:
        return ""
    named = {CronSim.LAST: "last day", CronSim.LAST_WEEKDAY: "last weekday"}
    parts = [*_ranges(numbered, _ordinal), *(named[day] for day in named if day in days)]
    return f"the {_joined(parts)} of the month"


def _weekdays(weekdays: Collection[int | tuple[int, int]]) -> str:
    weekly = {day % 7 or 7 for day in weekdays if isinstance(day, int)}  # Sunday comes last
    if len(weekly) == 7:
        return ""
    monthly = [
        f"the {'last' if nth == CronSim.LAST else _ordinal(nth)} {_WEEKDAYS[day % 7]} of the month"
        for day, nth in sorted(day for day in weekdays if isinstance(day, tuple))
    ]
    return _joined([*_ranges(weekly, lambda day: _WEEKDAYS[day % 7]), *monthly])


def _ordinal(number: int) -> str:
    ending = "th" if 11 <= number <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _listed(values: Collection[int], name: Callable[[int], str]) -> str:
    return _joined(_ranges(values, name))


def _ranges(values: Collection[int], name: Callable[[int], str]) -> list[str]:
    parts: list[str] = []
    for run in _runs(values):
        parts += [f"{name(run[0])} through {name(run[-1])}"] if len(run) > 2 else map(name, run)
    return parts


def _runs(values: Collection[int]) -> list[list[int]]:
    """The values in order, in groups that follow one another."""
    groups = groupby(enumerate(sorted(values)), key=lambda pair: pair[1] - pair[0])
    return [[value for _, value in group] for _, group in groups]


def _joined(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
