"""A spreadsheet's date, time or duration, which is stored as a number of days."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

from engine.tools.documents.format_codes import TIME_CODE, literal, plain, with_exact

_SECONDS_IN = {"h": 3600, "m": 60, "n": 60, "s": 1}
_DAY = 86_400
_LAST_DAY = 2_957_003  # the year 9999, in either date system
_LONGEST_DURATION = 1000
"""Days. A larger number in a time format is a date."""


def formatted_time(days: Decimal, tokens: tuple[str, ...], from_1904: bool) -> str:
    codes = _with_minutes_told_apart(tokens)
    has_date = any(code[0] in "ymd" and TIME_CODE.fullmatch(code) for code in codes)
    is_elapsed = any(code[0] == "[" for code in codes)
    if abs(days) > _LAST_DAY or (has_date and days < (0 if from_1904 else 1)):
        return plain(days)
    seconds = (abs(days) * _DAY).quantize(Decimal("0.001"))
    decimals = codes.count("0")
    rounded = seconds.quantize(Decimal(1).scaleb(-min(decimals, 3)), ROUND_HALF_UP)
    moment = _moment(rounded, from_1904)
    fraction = iter(f"{rounded % 1:.{decimals}f}"[2:])
    is_twelve_hour = "am/pm" in codes or "a/p" in codes
    shown = "".join(
        next(fraction) if code == "0" else _time_field(code, moment, int(rounded), is_twelve_hour)
        for code in codes
    ).strip()
    sign = "-" if days < 0 else ""
    shown = shown if shown.startswith(("-", "(")) else sign + shown
    if has_date or (not is_elapsed and days > _LONGEST_DURATION):
        exact = _iso(_moment(seconds, from_1904))
        padded = re.sub(r" (\d:)", r" 0\1", shown)
        says_it_all = padded in (exact, f"{exact}:00", f"{exact} 00:00", f"{exact} 00:00:00")
        return shown if says_it_all else f"{shown} [{exact}]"
    letters = [code.strip("[")[0] for code in codes]
    units = [_SECONDS_IN[letter] for letter in letters if letter in _SECONDS_IN]
    wraps_at = {3600: _DAY, 60: 3600, 1: 60}[max(units, default=1)]
    loses_the_end = seconds % min(units, default=1) if not decimals else seconds != rounded
    if loses_the_end or (not is_elapsed and seconds >= wraps_at):
        return with_exact(shown, sign + _duration(seconds))
    return shown


def _with_minutes_told_apart(tokens: tuple[str, ...]) -> list[str]:
    """After hours or before seconds, "m" means minutes and not a month. It becomes "n"."""
    codes = list(tokens)
    fields = [index for index, token in enumerate(tokens) if TIME_CODE.fullmatch(token)]
    letters = ["", *(tokens[index].strip("[")[0] for index in fields), ""]
    for order, index in enumerate(fields):
        if tokens[index] in ("m", "mm") and (letters[order] == "h" or letters[order + 2] == "s"):
            codes[index] = tokens[index].replace("m", "n")
    return codes


def _moment(seconds: Decimal, from_1904: bool) -> datetime:
    if from_1904:
        start = datetime(1904, 1, 1)
    else:  # Excel counts a 29 February 1900 that never was
        start = datetime(1899, 12, 30 if seconds >= 60 * _DAY else 31)
    return start + timedelta(milliseconds=int(seconds * 1000))


def _time_field(code: str, moment: datetime, seconds: int, is_twelve_hour: bool) -> str:
    if code in ("am/pm", "a/p"):
        half = "AM" if moment.hour < 12 else "PM"
        return half if code == "am/pm" else half[0]
    if code[0] == "[":
        return str(seconds // _SECONDS_IN[code[1]]).zfill(len(code) - 2)
    if code[0] == "y":
        return f"{moment:%Y}" if len(code) > 2 else f"{moment:%y}"
    if code[0] == "m" and len(code) > 2:
        return f"{moment:%B}"[: {3: 3, 5: 1}.get(len(code))]
    if code[0] == "d" and len(code) > 2:
        return f"{moment:%A}"[: 3 if len(code) == 3 else None]
    hour = (moment.hour - 1) % 12 + 1 if is_twelve_hour else moment.hour
    fields = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}
    return str(fields[code[0]]).zfill(len(code[:2])) if code[0] in fields else literal((code,))


def _iso(moment: datetime) -> str:
    if moment.microsecond:
        return moment.isoformat(" ", "milliseconds")
    return moment.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def _duration(seconds: Decimal) -> str:
    minutes, rest = divmod(seconds, 60)
    return f"{minutes // 60:f}:{minutes % 60:02f}:{'0' if rest < 10 else ''}{plain(rest)}"
