"""A real HTTP server on loopback that answers from a script."""

import json
import socket
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from itertools import count
from socketserver import ThreadingTCPServer

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
_call_numbers = count(1)


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    port: int
    """The client's port, which tells one connection from another."""

    @property
    def json(self):
        return json.loads(self.body) if self.body else None


@dataclass
class Raw:
    """A response as it goes on the wire.

    `body` is bytes, text or JSON. `chunks` are streamed instead; among them a number is a pause
    in seconds and a `threading.Event` is waited for, as is `delay` before the first byte.
    `drop` cuts the connection after the chunks or, with none, before any response.
    """

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    chunks: object = None
    delay: object = 0
    drop: bool = False


@dataclass
class Call:
    name: str
    arguments: str


def call(name, /, **arguments):
    return Call(name, json.dumps(arguments))


def event(data):
    return f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


def sse(*events, **options):
    """A stream with one `data:` event for each argument."""
    return Raw(chunks=[event(data) for data in events], **options)


def delta(finish=None, **fields):
    """One Chat Completions chunk."""
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def streamed(reply, finish=None, usage=USAGE):
    """A whole Chat Completions stream of a text, a call, or a list of these."""
    parts = reply if isinstance(reply, list) else [reply]
    texts = [part for part in parts if isinstance(part, str)]
    calls = [part for part in parts if isinstance(part, Call)]
    chunks = [delta(content=piece) for text in texts for piece in _halves(text)]
    for index, made in enumerate(calls):
        opening = {"id": f"call_{next(_call_numbers)}", "function": {"name": made.name}}
        pieces = [{"function": {"arguments": piece}} for piece in _halves(made.arguments)]
        chunks += [delta(tool_calls=[{"index": index, **piece}]) for piece in [opening, *pieces]]
    chunks.append(delta(finish or ("tool_calls" if calls else "stop")))
    return sse(*chunks, {"model": "scripted", "choices": [], "usage": usage}, "[DONE]")


def ollama_lines(reply, **last):
    """The same as Ollama's own API writes it. `last` changes the final line."""
    messages = [
        {"tool_calls": [{"function": {"name": part.name, "arguments": json.loads(part.arguments)}}]}
        if isinstance(part, Call)
        else {"content": part}
        for part in (reply if isinstance(reply, list) else [reply])
    ]
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 10}
    lines = [*({"message": message, "done": False} for message in messages), end | last]
    return Raw(chunks=[piece for line in lines for piece in _halves(json.dumps(line) + "\n")])


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class ScriptedServer:
    """Each queue gives its replies in order, and after them `then` for ever.

    A reply is a `Raw`, a dict (a JSON body), anything that `streamed` takes, or a function
    from the `Request` to one of these.
    """

    def __init__(self):
        self.requests = []
        self.details_requests = []
        """A decision model's second calls, which race the first and so are kept apart."""
        self.closed = threading.Event()
        self.connections = set()
        self._queues = defaultdict(deque)
        self._afterwards = {}
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.script = self
        self.url = f"http://127.0.0.1:{self._listener.server_address[1]}"
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def chat(self, *replies, then=None):
        """For chat requests that offer tools: the agent's."""
        self.on("chat", *replies, then=then)

    def judge(self, *replies, then=None):
        """For chat requests without tools: the LLM judge's."""
        self.on("judge", *replies, then=then)

    def systemone(self, *replies, then=None):
        self.on("systemone", *replies, then=then)

    def on(self, path, *replies, then=None):
        """For any other path, such as `/api/show`."""
        self._queues[path].extend(replies)
        if then is not None:
            self._afterwards[path] = then

    def answer(self, request):
        queue = _queue_for(request)
        (self.details_requests if queue == "details" else self.requests).append(request)
        try:
            reply = self._queues[queue].popleft()
        except IndexError:
            reply = self._afterwards.get(queue, Raw(418, f"The script has no reply for {queue}"))
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, dict):
            return Raw(body=reply)
        if isinstance(reply, Raw):
            return reply
        return ollama_lines(reply) if request.path == "/api/chat" else streamed(reply)

    def close(self):
        if self.closed.is_set():
            return
        self.closed.set()
        socket.create_connection(self._listener.server_address).close()  # wakes `_serve`
        self._thread.join()
        self._listener.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _serve(self):
        while not self.closed.is_set():
            self._listener.handle_request()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()


def _queue_for(request):
    if request.path.endswith(("/systemone", "/decisions")) and b'"completion"' in request.body:
        return "details"
    if request.path.endswith("/systemone"):
        return "systemone"
    if request.path.endswith(("/chat/completions", "/responses", "/messages", "/api/chat")):
        return "chat" if request.json.get("tools") else "judge"
    return request.path.partition("?")[0]


class _Listener(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.script.connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.script.connections.discard(self.connection)

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError("the client left")
        request = Request(self.command, self.path, self.headers, body, self.client_address[1])
        reply = self.server.script.answer(request)
        self._wait(reply.delay)
        if reply.chunks is not None:
            self._stream(reply)
        elif not reply.drop:
            self._send(reply)
        self.close_connection |= reply.drop

    do_GET = do_HEAD = do_POST

    def _send(self, reply):
        is_json = not isinstance(reply.body, str | bytes)
        body = _bytes(json.dumps(reply.body) if is_json else reply.body)
        kind = "application/json" if is_json else "text/plain"
        self._begin(reply, {"Content-Type": kind, "Content-Length": len(body)})
        if self.command != "HEAD":
            self.wfile.write(body)

    def _stream(self, reply):
        self._begin(reply, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for chunk in reply.chunks:
            if not isinstance(chunk, str | bytes):
                self._wait(chunk)
            elif data := _bytes(chunk):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if not reply.drop:
            self.wfile.write(b"0\r\n\r\n")

    def _begin(self, reply, usual_headers):
        self.send_response_only(reply.status)
        for name, value in (usual_headers | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def _wait(self, pause):
        closed = self.server.script.closed
        if isinstance(pause, threading.Event):
            while not (pause.wait(0.05) or closed.is_set()):
                pass
        elif pause:
            closed.wait(pause)

    def log_message(self, *arguments):
        pass


def _bytes(data):
    return data.encode() if isinstance(data, str) else data
