"""The last lines of a running command, for a person to watch."""

import re
import time
from collections.abc import Callable

from engine.base.text import decode

SECONDS_BETWEEN_REPORTS = 0.25
MOST_LINES = 8
LONGEST_LINE = 400
KEPT_BYTES = 32_000
"""Far more than is shown, so that a secret of many lines is redacted whole."""

_OPEN_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY(?!.*-----END)", re.DOTALL)


class LiveOutput:
    """Reports a command's latest finished lines, redacted, a few times a second at most.

    An unfinished line is held back, since part of a secret cannot be recognised.
    """

    def __init__(
        self, redact: Callable[[str], str], report: Callable[[tuple[str, ...]], None]
    ) -> None:
        self._redact, self._report = redact, report
        self._recent = b""
        self._has_news = False
        self._last_report = time.monotonic()

    def add(self, data: bytes) -> None:
        """Take more output. Call it with none, too, so that the last lines are not left waiting."""
        if data:
            self._recent, self._has_news = (self._recent + data)[-KEPT_BYTES:], True
        if self._has_news and time.monotonic() - self._last_report >= SECONDS_BETWEEN_REPORTS:
            if lines := self._last_lines():
                self._report(lines)
            self._has_news, self._last_report = False, time.monotonic()

    def _last_lines(self) -> tuple[str, ...]:
        text = decode(self._recent).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
        if len(self._recent) == KEPT_BYTES:
            text = text.partition("\n")[2]  # the cut went through this line
        finished = _OPEN_KEY.split(text.rpartition("\n")[0])[0]
        lines = [line for line in self._redact(finished).split("\n") if line.strip()]
        return tuple(line[:LONGEST_LINE] for line in lines[-MOST_LINES:])
