"""Reads a length of time as people type it."""

import re

from engine.base.errors import UsageError
from engine.base.text import shorten

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(r"(\d{1,9}) ?([smhdw])", re.IGNORECASE)


def parse_duration(text: str) -> int:
    """Seconds, from a number and one of s, m, h, d and w."""
    match = _DURATION.fullmatch(text.strip())
    if match is None:
        raise UsageError(
            f"'{shorten(text, 40)}' is not a duration. Write one like 15m, 12h or 30d."
        )
    if match[2] == "M":
        raise UsageError(f"'{match[0]}' could mean minutes or months. Write 15m, or 30d.")
    return int(match[1]) * _SECONDS[match[2].lower()]
