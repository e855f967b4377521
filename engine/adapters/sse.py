"""Server-sent events, cut out of a stream of bytes."""

from typing import NamedTuple


class Event(NamedTuple):
    name: str
    data: str


class EventSplitter:
    """Works on bytes, since `str.splitlines` would also tear a JSON string at U+2028."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._after_cr = False
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> list[Event]:
        lines = (chunk.removeprefix(b"\n") if self._after_cr else chunk).splitlines(keepends=True)
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for piece in lines:
            self._line += piece
            if piece.endswith((b"\r", b"\n")) and (event := self._end_line()):
                events.append(event)
        return events

    def finish(self) -> list[Event]:
        """The last event, from a server that sends no blank line after it."""
        return self.feed(b"\r\r")

    def _end_line(self) -> Event | None:
        line = self._line.decode("utf-8-sig", "replace").rstrip("\r\n")
        self._line.clear()
        field, _, value = line.partition(":")
        if field == "event":
            self._name = value.strip()
        elif field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "error":  # older llama.cpp, which then ends the stream as if all were well
            self._name, self._data = field, [value]
        elif not line:
            event = Event(self._name, "\n".join(self._data).strip())
            self._name, self._data = "", []
            return event if event.data or event.name == "error" else None
        return None
