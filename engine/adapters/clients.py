"""HTTP clients for one server, made when they are first needed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import ip_address
from ssl import PROTOCOL_TLS_CLIENT, SSLContext
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from engine.base.errors import ModelError

if TYPE_CHECKING:
    import httpx

CONNECT_TIMEOUT = 15.0


class ClientPool:
    """A pool of HTTP clients: each call borrows one, and a later call reuses its connection.

    httpx's own pool offers one idle connection to all waiting calls, and makes the losers retry.
    """

    def __init__(self, url: str, has_key: bool) -> None:
        parts = urlsplit(url)
        self._plain = parts.scheme == "http"
        # A proxy can read a plain HTTP request, so one that carries a key bypasses it.
        self._direct = is_this_machine(parts.hostname or "") or (self._plain and has_key)
        self._tls: SSLContext | None = None
        self._loading = asyncio.Lock()
        self._all: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator["httpx.AsyncClient"]:
        client = self._idle.pop() if self._idle else await self._new()
        try:
            yield client
        finally:
            if not client.is_closed:
                self._idle.append(client)

    async def aclose(self) -> None:
        while self._all:
            self._idle.clear()
            await self._all.pop().aclose()

    async def _new(self) -> "httpx.AsyncClient":
        import httpx

        try:
            client = httpx.AsyncClient(
                verify=await self._tls_context(),
                trust_env=not self._direct,
                timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
                # Local servers close an idle connection after 5 s, so stop using it before then.
                limits=httpx.Limits(keepalive_expiry=4 if self._plain else 30),
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise ModelError(
                f"Cannot set up a connection ({type(error).__name__}). "
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None
        self._all.append(client)
        return client

    async def _tls_context(self) -> SSLContext:
        """Loading the authorities is slow, so plain HTTP gets a context that trusts nobody."""
        import httpx

        async with self._loading:
            if self._tls is None and self._plain:
                self._tls = SSLContext(PROTOCOL_TLS_CLIENT)
            elif self._tls is None:
                self._tls = await asyncio.to_thread(httpx.create_ssl_context)
            return self._tls


def is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
