"""Events, cut out of a stream of bytes."""

from typing import NamedTuple


class ServerSentEvent(NamedTuple):
    """One event of a `text/event-stream`. `name` is empty unless the server gave one."""

    name: str
    data: str


class EventSplitter:
    """Takes a stream in chunks of any size, and gives back its events.

    It works on bytes, since `str.splitlines` would also split a JSON string at U+2028.
    """

    def __init__(self) -> None:
        self._line = bytearray()
        self._after_cr = False
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> list[ServerSentEvent]:
        # A CRLF may be split between two chunks.
        fresh = chunk.removeprefix(b"\n") if self._after_cr else chunk
        lines = fresh.splitlines(keepends=True)
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for piece in lines:
            self._line += piece
            if piece.endswith((b"\r", b"\n")) and (event := self._end_line()):
                events.append(event)
        return events

    def finish(self) -> list[ServerSentEvent]:
        """The last event, from a server that sends no blank line after it."""
        return self.feed(b"\r\r")

    def _end_line(self) -> ServerSentEvent | None:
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
            event = ServerSentEvent(self._name, "\n".join(self._data).strip())
            self._name, self._data = "", []
            return event if event.data or event.name == "error" else None
        return None


class LineSplitter:
    """The same for a stream with one JSON object on each line, as Ollama sends."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, chunk: bytes) -> list[ServerSentEvent]:
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        texts = (line.decode("utf-8", "replace").strip() for line in lines)
        return [ServerSentEvent("", text) for text in texts if text]

    def finish(self) -> list[ServerSentEvent]:
        return self.feed(b"\n")


Splitter = EventSplitter | LineSplitter
