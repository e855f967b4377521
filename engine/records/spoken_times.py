"""Reads a repeating time in English, such as "every weekday at 8am"."""

import re

from engine.base.errors import UsageError
from engine.base.text import shorten

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_UNITS = {
    "s": ("second", "sec"),
    "m": ("minute", "min"),
    "h": ("hour", "hr", "hourly"),
    "d": ("day", "daily"),
    "w": ("week", "weekly"),
}
_EVERY_DAY = ("", "day", "daily", "nightly", "everyday")
_DAY_SETS = {"weekday": "mon-fri", "workday": "mon-fri", "weekend": "sat,sun"}
_PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_HALVES = {"morning": "am", "afternoon": "pm", "evening": "pm", "night": "pm"}
_FILLERS = re.compile(r"\b(?:every|each|on|the|of|in)\b")
_CLOCK = r"(?:\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d|noon|midnight)"
_BARE_HOUR = r"\d\d?(?![\d:a-z])"
_TIMES = re.compile(
    rf"(?:\bat (?:{_CLOCK}|{_BARE_HOUR})|\b{_CLOCK})(?:(?:,| and|, and) (?:{_CLOCK}|{_BARE_HOUR}))*"
)
_EXAMPLES = "Write one like 'every weekday at 8am', 'every month on the 1st at 9:00' or 'every 2h'."


def interval(text: str) -> str | None:
    """Such as `2h` for "every 2 hours". None if the text is not an interval in words."""
    match = re.fullmatch(r"(?:every |each )?(?:an? |(\d+) ?)?([a-z]+?)s?", text.lower())
    for letter, names in _UNITS.items():
        if match and match[2] in names:
            return f"{match[1] or 1}{letter}"
    return None


def weekday_number(word: str) -> int | None:
    """From 0 for Monday. The name may be plural, or cut to three letters or more."""
    stem = word.removesuffix("s")
    named = (n for n, name in enumerate(WEEKDAYS) if len(stem) > 2 and name.startswith(stem))
    return next(named, None)


def as_cron(text: str) -> str:
    """Refuses what it cannot read whole, or what could mean two things."""
    words = re.sub(r"([ap])\.m\.?", r"\1m", text.lower()).rstrip(".")
    times = _TIMES.search(words)
    days = _FILLERS.sub(" ", words.replace(times[0], " ", 1) if times else words)
    half = None
    if part_of_day := re.search(rf"\b({'|'.join(_HALVES)})s?\b", days):
        half, days = _HALVES[part_of_day[1]], days.replace(part_of_day[0], " ")
    fields = _day_fields(" ".join(days.split()).strip(" ,"))
    if fields is None:
        raise UsageError(f"'{shorten(text, 60)}' is not a repeating time. {_EXAMPLES}")
    if times is None:
        raise UsageError(f"At what time? Write, say, '{shorten(text, 60)} at 8am'.")
    clocks = [_clock(each, half) for each in re.findall(rf"{_CLOCK}|\d+", times[0])]
    minutes = {minute for _, minute in clocks}
    if len(minutes) > 1:
        raise UsageError("Times in one schedule need the same minutes. Add a schedule for each.")
    hours = ",".join(map(str, sorted({hour for hour, _ in clocks})))
    return f"{minutes.pop()} {hours} {fields}"


def _clock(text: str, half: str | None) -> tuple[int, int]:
    """`half` is the `am` or `pm` that a word such as "evening" implies."""
    if text in ("noon", "midnight"):
        return (12 if text == "noon" else 0), 0
    hour, *rest = map(int, re.findall(r"\d+", text))
    minute = rest[0] if rest else 0
    said = text[-2:] if text.endswith("m") else None
    if hour > 23 or minute > 59 or (said and not 1 <= hour <= 12):
        raise UsageError(f"{text} is not a time of day.")
    is_24_hour = not 1 <= hour <= 12 or text.startswith("0")
    if said:
        return hour % 12 + 12 * (said == "pm"), minute
    if is_24_hour or (rest and not half):
        return hour, minute
    if half == "am" and hour < 12:
        return hour, minute
    if half == "pm" and 5 <= hour < 12:  # "at 2" at night is no afternoon hour
        return hour + 12, minute
    raise UsageError(f"Is that {text}am or {text}pm? Write which.")


def _day_fields(days: str) -> str | None:
    """The last three fields of a cron expression."""
    if days in _EVERY_DAY:
        return "* * *"
    if named := _DAY_SETS.get(days.removesuffix("s")):
        return f"* * {named}"
    in_month = re.sub(r"\bmonth(?:ly)?\b", "", days).strip()
    if in_month != days:
        return _days_of_month(in_month)
    terms = []
    for term in re.split(r", and |, ?| and ", re.sub(r"^week(?:ly)? ", "", days)):
        ends = [weekday_number(end) for end in re.split(r" to | through | ?- ?", term)]
        if None in ends or len(ends) > 2:
            return None
        terms.append("-".join(WEEKDAYS[end][:3] for end in ends if end is not None))
    return f"* * {','.join(terms)}"


def _days_of_month(days: str) -> str | None:
    if named := {"first": "1", "last": "L"}.get(days.removesuffix(" day")):
        return f"{named} * *"
    place, _, day = days.partition(" ")
    if (weekday := weekday_number(day)) is not None and place in (*_PLACES, "last"):
        return f"* * {weekday + 1}{'L' if place == 'last' else f'#{_PLACES[place]}'}"
    dates = [re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)?", d) for d in re.split(", ?| and ", days)]
    numbers = [date[1] for date in dates if date]
    return f"{','.join(numbers)} * *" if len(numbers) == len(dates) else None
