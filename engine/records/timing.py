"""When a schedule is due."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from engine.base.durations import parse_duration
from engine.base.errors import UsageError
from engine.base.text import shorten
from engine.records import cron, spoken_times

TimingKind = Literal["cron", "every", "at"]

LONGEST_INTERVAL = 366 * 86_400
FURTHEST_YEARS = 50

_CLOCK_TIME = re.compile(
    r"(?:on )?(?:([a-z]{3,}|\d{4}-\d\d-\d\d) )?(?:at )?(\d\d?)(?::(\d\d))? ?([ap]m)?", re.IGNORECASE
)
_SHORT_INTERVAL = re.compile(r"(?:every )?(\d+ ?[a-z])", re.IGNORECASE)
_REPEATS = re.compile(
    r"\b(every\w*|each|(dai|night|week|month)ly|\w+days|weekends|month)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Timing:
    """When a schedule runs: a cron expression, an interval or one moment, in a time zone."""

    kind: TimingKind
    spec: str
    zone: str

    @classmethod
    def parse(cls, kind: TimingKind, text: str, zone: str | None, now: float) -> "Timing":
        """Check what a person typed. `zone` is this machine's unless it is given."""
        zone, text = _zone_name(zone), " ".join(text.split())
        if kind == "every":
            kind, text = _repeating(text)
        if kind == "every" and not 0 < parse_duration(text) <= LONGEST_INTERVAL:
            raise UsageError("An interval must be between 1s and 366d.")
        if kind == "cron":
            text = cron.checked(text)
        if kind == "at":
            today = datetime.fromtimestamp(now, ZoneInfo(zone))
            if abs((moment := _moment(text, today)).year - today.year) > FURTHEST_YEARS:
                raise UsageError(f"{text} is more than {FURTHEST_YEARS} years away.")
            text = moment.isoformat()
        if not (timing := cls(kind, text, zone)).upcoming(now, 1):
            raise UsageError(f"{text} {'is in the past' if kind == 'at' else 'never comes'}.")
        return timing

    @classmethod
    def guess(cls, text: str, zone: str | None, now: float) -> "Timing":
        """For one box that takes any of the three kinds."""
        text = " ".join(text.split())
        if "*" in text or text[:1] == "@":
            return cls.parse("cron", text, zone, now)
        if _SHORT_INTERVAL.fullmatch(text) or _REPEATS.search(text) or spoken_times.interval(text):
            return cls.parse("every", text, zone, now)
        is_cron = len(text.split()) > 4 and text[0].isdigit()
        return cls.parse("cron" if is_cron else "at", text, zone, now)

    def upcoming(self, after: float, count: int, anchor: float | None = None) -> list[float]:
        """Due times strictly after a moment. An interval keeps step with `anchor`."""
        return list(islice(self._times(after, after if anchor is None else anchor), count))

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, ZoneInfo(self.zone))

    def show(self, moment: float) -> str:
        local = self.local(moment)
        return f"{local:%a %Y-%m-%d %H:%M}{f':{local:%S}' if local.second else ''} {local:%Z}"

    @property
    def description(self) -> str:
        if self.kind == "cron":
            return cron.describe(self.spec)
        if self.kind == "every":
            return f"Every {self.spec}"
        return f"Once, {self.show(datetime.fromisoformat(self.spec).timestamp())}"

    def _times(self, after: float, anchor: float) -> Iterator[float]:
        if self.kind == "cron":
            # In an hour that the clocks repeat, cronsim can offer a time that has already passed.
            moments = (moment.timestamp() for moment in cron.times(self.spec, self.local(after)))
            yield from (moment for moment in moments if moment > after)
        elif self.kind == "every":
            step = parse_duration(self.spec)
            moment = anchor + (after - anchor) // step * step
            while True:
                yield (moment := moment + step)
        elif (moment := datetime.fromisoformat(self.spec).timestamp()) > after:
            yield moment


def _repeating(text: str) -> tuple[TimingKind, str]:
    """An interval, or a cron expression for words that name days and times."""
    if short := _SHORT_INTERVAL.fullmatch(text):
        return "every", short[1]
    if interval := spoken_times.interval(text):
        return "every", interval
    if " " not in text and not _REPEATS.search(text):
        return "every", text  # it is then refused as an interval
    return "cron", spoken_times.as_cron(text)


def _zone_name(typed: str | None) -> str:
    if typed is None:
        import tzlocal

        with suppress(LookupError, ValueError):
            return _zone_name(tzlocal.get_localzone_name() or "UTC")
        raise UsageError("This machine's time zone has no name. Pass one, such as Europe/Paris.")
    with suppress(LookupError, OSError, ValueError):
        return ZoneInfo(typed.strip()).key
    if name := next((z for z in available_timezones() if z.lower() == typed.strip().lower()), None):
        return name
    raise UsageError(f"'{shorten(typed, 40)}' is not a time zone. Write one like Europe/Paris.")


def _moment(text: str, now: datetime) -> datetime:
    if text.lower().startswith("in "):
        seconds = parse_duration(spoken_times.interval(text[3:]) or text[3:])
        seconds = min(seconds, 2 * FURTHEST_YEARS * LONGEST_INTERVAL)  # or the date overflows
        return datetime.fromtimestamp(int(now.timestamp()) + seconds, now.tzinfo)
    with suppress(ValueError):
        in_figures = text.lower().replace("noon", "12pm")
        clock = _CLOCK_TIME.fullmatch(in_figures.removeprefix("at "))
        if clock is None:
            moment = datetime.fromisoformat(text.upper())
            return moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
        day, hour, minute, half = (part and part.lower() for part in clock.groups())
        hours = int(hour) % 12 + 12 * (half == "pm") if half and int(hour) <= 12 else int(hour)
        named = {None: now.date(), "today": now.date(), "tomorrow": now.date() + timedelta(1)}
        days_to_next = 1 if day is None else 0
        if day and (weekday := spoken_times.weekday_number(day)) is not None:
            named[day], days_to_next = now.date() + timedelta((weekday - now.weekday()) % 7), 7
        on = named.get(day) or date.fromisoformat(day)
        moment = datetime.combine(on, time(hours, int(minute or 0)), now.tzinfo)
        if minute or half:  # a bare "8" could be morning or evening
            return moment + timedelta(days_to_next if moment <= now else 0)
    raise UsageError(
        f"'{shorten(text, 40)}' is not a time. Write 08:00, tomorrow 8am or 2030-01-31 08:00."
    )
