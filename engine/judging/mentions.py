"""Finds checkable things in text, and gives each the same key however it is spelled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["url", "quotation", "date", "path", "number"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_DATE = (
    r"(?<![^\W_]|\.)(?:\d{4}[-/]\d\d?[-/]\d\d?(?!\d)|\d\d?[/.-]\d\d?[/.-]\d{4}\b"
    rf"|{_MONTH} {_DAY}(?!:)(?:,? \d{{4}}\b)?|{_DAY}[ -](?:of )?{_MONTH}(?:,?[ -]\d{{4}}\b)?)"
)
_TIME = r"(?<![\d:.])\d\d?(?::\d\d(?::\d\d)?(?: ?[apAP][mM]\b)?| ?[apAP][mM]\b)"
_NUMBER = r"(?<![\w.])(?:(?<![\w)%-])[-−])?(?:\d+(?:,\d+)*+(?:\.\d+)*+|\.\d+)"
_EXTENSIONS = (
    "cfg|cpp|css|csv|docx|go|html|ini|java|jpe?g|js|jsonl?|lock|log|md|pdf|png|py|rb|rs|rst|sh|sql"
    "|svg|toml|tsv|tsx?|txt|xlsx|xml|ya?ml|zip"
)
_PATH = (
    r"(?<![\w./@~<-])(?:(?:~|\.\.?)?(?:/[\w.-]{1,99}+){2,40}"
    r"|(?:[\w.-]{1,99}+/){1,40}[\w.-]{1,99}\.[A-Za-z]\w{0,5}\b"
    rf"|[\w.-]{{1,99}}\.(?:{_EXTENSIONS})\b)"
)
_URL = r"https?://(?:[^\s<>\"'`()\[\]]|\([^\s()]{0,99}\))+"
# The names and values of JSON are not quotations; the figures in them are still claims.
_QUOTATION = r"(?<![\w\"=])(?<!\": )\"[^\s\":,][^\"\n]{2,400}(?<!\s)\"(?![\w:])|“[^”\n]{3,400}”"
_LIST_NUMBER = r"^[ \t#>*]{0,12}\d{1,3}[.)](?= )"

_FIGURES = rf"(?P<date>{_DATE})|(?P<time>{_TIME})|(?P<number>{_NUMBER})"
_IN_CLAIMS = re.compile(
    rf"{_LIST_NUMBER}|(?P<url>{_URL})|(?P<quotation>{_QUOTATION})|(?P<path>{_PATH})|{_FIGURES}",
    re.MULTILINE,
)
_IN_EVIDENCE = re.compile(rf"(?=[-−.\dADFJMNOS])(?:{_FIGURES})")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?")


@dataclass(frozen=True)
class Mention:
    kind: Kind
    text: str
    start: int
    keys: tuple[str, ...]
    """For a number or date, each way to read it. For the rest, the text to look for."""


def mentions(text: str) -> Iterator[Mention]:
    """What an answer says that could be looked up."""
    for match in _IN_CLAIMS.finditer(text):
        found, start = match[0], match.start()
        match match.lastgroup:
            case "url":
                found = found.rstrip(".,;:!?*_")
                yield Mention("url", found, start, (found.rstrip("/"),))
            case "quotation":
                yield Mention("quotation", found, start, (found[1:-1].strip(" .,;…"),))
            case "path":
                found = found.rstrip(".")
                yield Mention("path", found, start, (found.removeprefix("./"),))
            case "date":
                yield Mention("date", found.rstrip("."), start, tuple(_date_keys(found)))
            case "time":
                yield Mention("number", found, start, (_time_key(found),))
            case "number" if "," in found and not _GROUPED.fullmatch(found):
                for part in re.finditer(r"[^,]+", found):
                    yield Mention("number", part[0], start + part.start(), (_number_key(part[0]),))
            case "number":
                yield Mention("number", found, start, (_number_key(found),))


def figures(text: str) -> Iterator[tuple[str, int]]:
    """The key of every number, date and time that a text shows, with where it stands."""
    for match in _IN_EVIDENCE.finditer(text):
        found = match[0]
        if match.lastgroup == "date":
            dates = list(_date_keys(found))
            keys = [*dates, *(f"?{key[4:]}" for key in dates if key[0] != "?")]
            keys += re.findall(r"\d{4}", found)
        elif match.lastgroup == "time":
            keys = [_time_key(found)]
        else:
            keys = list(_number_keys(found, text, match.start(), match.end()))
        yield from ((key, match.start()) for key in keys)


def _number_keys(found: str, text: str, start: int, end: int) -> Iterator[str]:
    """`12,345` is one number in a sentence, and may be two in a row of comma-separated values."""
    grouped = "," not in found or _GROUPED.fullmatch(found)
    in_a_row = text[start - 1 : start] == "," or (
        text[end : end + 1] == "," and text[end + 1 : end + 2].strip()
    )
    readings = [found] if grouped else []
    if "," in found and (in_a_row or not grouped):
        readings += found.split(",")
    for key in map(_number_key, readings):
        yield key
        if key[0] == "-":  # "fell by 5" may rest on -5
            yield key[1:]


def _number_key(found: str) -> str:
    digits = found.lstrip("-−").replace(",", "")
    if digits.count(".") > 1:
        return digits
    whole, _, fraction = digits.partition(".")
    sign = "-" if found[0] in "-−" else ""
    return f"{sign}{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")


def _time_key(found: str) -> str:
    hour, minute, second = [*map(int, re.findall(r"\d+", found)), 0, 0][:3]
    if (half := found[-2:].lower()) in ("am", "pm"):
        hour = hour % 12 + 12 * (half == "pm")
    return f"{hour}:{minute}:{second}"


def _date_keys(found: str) -> Iterator[str]:
    """`YEAR-MONTH-DAY`, with `?` for a missing year. 01/02/2024 has two readings."""
    numbers = [int(number) for number in re.findall(r"\d+", found)]
    if month := re.search("[A-Z][a-z]{2}", found):
        year = f"{numbers[1]:04}" if len(numbers) > 1 else "?"
        yield f"{year}-{_MONTHS.index(month[0].lower()) + 1}-{numbers[0]}"
    elif found[:4].isdigit():
        yield f"{numbers[0]:04}-{numbers[1]}-{numbers[2]}"
    else:
        first, second, last = numbers
        yield from (f"{last:04}-{m}-{d}" for m, d in [(first, second), (second, first)])
