"""HTTP to one server: one attempt, bounded in size and in silence."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

from engine.adapters.clients import ClientPool
from engine.adapters.faults import Unreachable, is_web_page, reported_error, transport_fault
from engine.adapters.servers import ModelServer
from engine.adapters.sse import ServerSentEvent, Splitter
from engine.adapters.wire import Json, at, parse
from engine.base.errors import ModelError, TransientError
from engine.base.text import byte_size, decode

if TYPE_CHECKING:
    import httpx

LARGEST_DOCUMENT = 8_000_000
LARGEST_STREAM = 64_000_000
CLOSING_GRACE = 0.25
ANTHROPIC_VERSION = "2023-06-01"

OnEvent = Callable[[Json | None], bool]
"""Takes an event, or None for `[DONE]`, and says whether that was the last."""


class Endpoint:
    """An HTTP connection to one model server. Every failure comes out as a `ModelError`."""

    def __init__(self, server: ModelServer, timeout: float | None) -> None:
        """`timeout` is the longest silence."""
        self.server = server
        self._timeout = timeout
        self._headers = {
            "content-type": "application/json",
            "user-agent": "geode-tui",
            **_protocol_headers(server),
            **{name.lower(): value for name, value in server.extra_headers},
            "accept-encoding": "identity",  # a compressed reply could unpack past the size limit
        }
        self._clients = ClientPool(server.url, has_key=bool(server.secrets))
        self._has_answered = False

    async def fetch(self, path: str, body: str | None = None) -> str:
        """GET a document, or POST `body` for one."""
        async with self._exchange(path, body) as (response, _):
            return self._checked(await self._read(response))

    async def stream(self, path: str, body: Json, splitter: Splitter, on_event: OnEvent) -> None:
        import httpx

        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        async with self._exchange(path, text) as (response, deadline):
            chunks = response.aiter_raw()
            await self._follow(chunks, splitter, deadline, on_event)
            deadline.reschedule(None)
            if response.headers.get("server") == "llama.cpp":
                return  # it offers keep-alive, but drops the connection at the next request
            # Only a response that was read to its end leaves the connection fit for reuse.
            with suppress(TimeoutError, httpx.HTTPError):
                async with asyncio.timeout(CLOSING_GRACE):
                    async for _ in chunks:
                        pass

    async def aclose(self) -> None:
        await self._clients.aclose()

    @asynccontextmanager
    async def _exchange(
        self, path: str, body: str | None
    ) -> AsyncIterator[tuple["httpx.Response", asyncio.Timeout]]:
        import httpx

        method = "GET" if body is None else "POST"
        # "replace" is for lone surrogates, which servers refuse even as escapes.
        content = None if body is None else body.encode(errors="replace")
        url = self.server.url.rstrip("/") + path
        try:
            async with (
                self._clients.borrow() as client,
                asyncio.timeout(self._timeout) as deadline,
                client.stream(method, url, content=content, headers=self._headers) as response,
            ):
                self._has_answered = True
                if not response.is_success:
                    said = await self._read(response)
                    raise reported_error(self.server, response.status_code, response.headers, said)
                if response.headers.get("content-encoding", "identity").lower() != "identity":
                    raise ModelError(
                        f"{self.server.subject} compressed its reply, though asked not to. "
                        "Turn compression off there, or in the proxy before it."
                    )
                yield response, deadline
        except TimeoutError:
            raise TransientError(
                f"{self.server.subject} sent nothing for {self._timeout:g} s. "
                "If the model is that slow, raise model_timeout."
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            fault = transport_fault(self.server, error)
            # A server that has answered before has the right address, and may come back.
            if isinstance(fault, Unreachable) and self._has_answered:
                fault = TransientError(str(fault))
            raise fault from None

    async def _read(self, response: "httpx.Response") -> str:
        data = bytearray()
        async for chunk in response.aiter_raw():
            data += chunk
            self._limit(len(data), LARGEST_DOCUMENT)
        return decode(bytes(data))

    async def _follow(
        self,
        chunks: AsyncIterator[bytes],
        splitter: Splitter,
        deadline: asyncio.Timeout,
        on_event: OnEvent,
    ) -> None:
        since_event = bytearray()
        total = 0
        began = False
        async for chunk in chunks:
            total += len(chunk)
            since_event += chunk
            self._limit(total, LARGEST_STREAM)
            self._limit(len(since_event), LARGEST_DOCUMENT)
            # Only events extend the deadline: a proxy sends keep-alive comments for a dead model.
            if events := splitter.feed(chunk):
                began = True
                since_event.clear()
                if self._timeout:
                    deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)
                if any(on_event(self._payload(event)) for event in events):
                    return
        last_events = splitter.finish()
        for event in last_events:
            if on_event(self._payload(event)):
                return
        if not (began or last_events):  # a server may ignore `stream` and send one document
            document = parse(self._checked(decode(bytes(since_event))))
            if isinstance(document, dict):
                on_event(document)

    def _payload(self, event: ServerSentEvent) -> Json | None:
        if event.data == "[DONE]":
            return None
        payload = parse(event.data)
        if event.name == "error" or _reports_failure(payload):
            raise reported_error(self.server, 200, {}, event.data)
        if not isinstance(payload, dict):
            message = f"{self.server.subject} sent a garbled reply."
            raise TransientError(message, body=self.server.record(event.data))
        return payload

    def _checked(self, document: str) -> str:
        if is_web_page(document):
            message = f"{self.server.subject} answered with a web page. Check the base URL."
            raise ModelError(message, body=self.server.record(document))
        if _reports_failure(parse(document)):
            raise reported_error(self.server, 200, {}, document)
        return document

    def _limit(self, size: int, largest: int) -> None:
        if size > largest:
            raise ModelError(
                f"{self.server.subject} sent over {byte_size(largest)}, which no reply takes. "
                "Check the base URL."
            )


def _protocol_headers(server: ModelServer) -> dict[str, str]:
    api = server.provider.chat
    if api and api.protocol == "messages":
        return {"x-api-key": server.key or "", "anthropic-version": ANTHROPIC_VERSION}
    return {"authorization": f"Bearer {server.key}"} if server.key else {}


def _reports_failure(payload: Any) -> bool:
    return bool(at(payload, "error")) or at(payload, "type") in ("error", "response.failed")
