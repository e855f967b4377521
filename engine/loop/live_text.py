"""Passes on a model's text as it is written, without ever showing part of a secret."""

import time
from collections.abc import Callable

from engine.records.events import Progress

SECONDS_BETWEEN_REPORTS = 1 / 30
LONGEST_TAIL = 4000


class LiveText:
    """Reports a model's text to listeners while it is being written.

    Text is redacted a line at a time, and the word in progress is held back.
    """

    def __init__(
        self, run_id: str, redact: Callable[[str], str], report: Callable[[Progress], None]
    ) -> None:
        self._run_id = run_id
        self._redact = redact
        self._report = report
        self.restart()

    def restart(self) -> None:
        self._unsent = ""
        self._last_report = 0.0
        self._report(Progress(self._run_id, "thinking"))

    def add(self, text: str) -> None:
        self._unsent += text
        if (now := time.monotonic()) - self._last_report < SECONDS_BETWEEN_REPORTS:
            return
        self._last_report = now
        if self._unsent.count("PRIVATE KEY") % 2 and "-----BEGIN" in self._unsent:
            return  # a key spans lines, and can be recognised only whole
        *lines, tail = self._unsent.split("\n")
        if lines:
            lines = self._redact("\n".join(lines)).split("\n")
        self._unsent = tail
        whole_words = self._redact(tail[: tail.rfind(" ") + 1])
        self._report(Progress(self._run_id, "writing", tuple(lines), whole_words[-LONGEST_TAIL:]))
