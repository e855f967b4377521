"""HTTP to one service: one attempt, bounded in size and in silence."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

from engine.adapters.clients import Clients
from engine.adapters.faults import Service, Unreachable, is_web_page, refusal, transport_fault
from engine.adapters.sse import Event, EventSplitter
from engine.adapters.wire import Json, at, parse
from engine.base.errors import ModelError, PassingFault
from engine.base.text import byte_size, decode

if TYPE_CHECKING:
    import httpx

LARGEST_DOCUMENT = 8_000_000
LARGEST_STREAM = 64_000_000
CLOSING_GRACE = 0.25

OnEvent = Callable[[Json | None], bool]
"""Takes an event, or None for `[DONE]`, and says whether that was the last."""


class Endpoint:
    def __init__(
        self, service: Service, timeout: float | None, headers: Mapping[str, str] | None = None
    ) -> None:
        """`headers` take the place of the usual way to send the key."""
        self.service = service
        self._timeout = timeout
        bearer = {"Authorization": f"Bearer {service.key}"} if service.key else {}
        self._headers = {
            "Content-Type": "application/json",
            "Accept-Encoding": "identity",  # a packed reply could outgrow any limit in one step
            "User-Agent": "geode-tui",
            **(headers or bearer),
        }
        self._clients = Clients(service.url, has_key=bool(service.key))
        self._has_answered = False

    async def fetch(self, path: str, body: str | None = None) -> str:
        """GET a document, or POST `body` for one."""
        async with self._exchange(path, body) as (response, _):
            return self._checked(await self._read(response))

    async def stream(self, path: str, body: Json, on_event: OnEvent) -> None:
        import httpx

        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        async with self._exchange(path, text) as (response, deadline):
            chunks = response.aiter_raw()
            await self._follow(chunks, deadline, on_event)
            deadline.reschedule(None)
            if response.headers.get("server") == "llama.cpp":
                return  # it promises keep-alive, then hangs up under the next request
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

        # "replace" is for lone surrogates, which servers refuse even as escapes.
        method, content = ("GET", None) if body is None else ("POST", body.encode(errors="replace"))
        url = self.service.url.rstrip("/") + path
        try:
            async with (
                self._clients.borrow() as client,
                asyncio.timeout(self._timeout) as deadline,
                client.stream(method, url, content=content, headers=self._headers) as response,
            ):
                self._has_answered = True
                if not response.is_success:
                    said = await self._read(response)
                    raise refusal(self.service, response.status_code, response.headers, said)
                if response.headers.get("content-encoding", "identity").lower() != "identity":
                    raise ModelError(
                        f"{self.service.subject} compressed its reply, though asked not to. "
                        "Turn compression off there, or in the proxy before it."
                    )
                yield response, deadline
        except TimeoutError:
            raise PassingFault(
                f"{self.service.subject} sent nothing for {self._timeout:g} s. "
                "If the model is that slow, raise model_timeout."
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            fault = transport_fault(self.service, error)
            if isinstance(fault, Unreachable) and self._has_answered:  # so the address is right
                fault = PassingFault(str(fault))
            raise fault from None

    async def _read(self, response: "httpx.Response") -> str:
        data = bytearray()
        async for chunk in response.aiter_raw():
            data += chunk
            self._limit(len(data), LARGEST_DOCUMENT)
        return decode(bytes(data))

    async def _follow(
        self, chunks: AsyncIterator[bytes], deadline: asyncio.Timeout, on_event: OnEvent
    ) -> None:
        splitter, since_event, total, began = EventSplitter(), bytearray(), 0, False
        async for chunk in chunks:
            total += len(chunk)
            since_event += chunk
            self._limit(total, LARGEST_STREAM)
            self._limit(len(since_event), LARGEST_DOCUMENT)
            # Comments do not put off the deadline: a proxy sends them for a dead model too.
            if events := splitter.feed(chunk):
                began = True
                since_event.clear()
                if self._timeout:
                    deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)
                if any(on_event(self._payload(event)) for event in events):
                    return
        if (events := splitter.finish()) or began:
            any(on_event(self._payload(event)) for event in events)
        # A server may ignore `stream` and send one document.
        elif isinstance(document := parse(self._checked(decode(bytes(since_event)))), dict):
            on_event(document)

    def _payload(self, event: Event) -> Json | None:
        if event.data == "[DONE]":
            return None
        payload = parse(event.data)
        if event.name == "error" or _reports_failure(payload):
            raise refusal(self.service, 200, {}, event.data)
        if not isinstance(payload, dict):
            message = f"{self.service.subject} sent a garbled reply."
            raise PassingFault(message, body=self.service.record(event.data))
        return payload

    def _checked(self, document: str) -> str:
        if is_web_page(document):
            message = f"{self.service.subject} answered with a web page. Check the base URL."
            raise ModelError(message, body=self.service.record(document))
        if _reports_failure(parse(document)):
            raise refusal(self.service, 200, {}, document)
        return document

    def _limit(self, size: int, largest: int) -> None:
        if size > largest:
            raise ModelError(
                f"{self.service.subject} sent over {byte_size(largest)}, which no reply takes. "
                "Check the base URL."
            )


def _reports_failure(payload: Any) -> bool:
    return bool(at(payload, "error")) or at(payload, "type") in ("error", "response.failed")
