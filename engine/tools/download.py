"""One bounded GET, which asks before it reaches a place that needs permission."""

import asyncio
import gzip
import io
import ipaddress
import socket
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import httpx

from engine.base.text import byte_size, shorten
from engine.records.permissions import Permission
from engine.tools.provenance import is_supplied, is_typed_loopback
from engine.tools.tool import ToolContext

SECONDS = 45
CONNECT_SECONDS = 8
LARGEST_BODY = 20_000_000
MOST_REDIRECTS = 10

_TRANSLATED_IPV4 = ipaddress.ip_network("64:ff9b::/96")
_PROTOCOL_USE = ipaddress.ip_network("192.0.0.0/24")  # global to Python before 3.11.10


class DownloadFailed(Exception):
    """A URL could not be read. It is no `ToolError`, so catching it cannot hide a refusal."""


@dataclass(frozen=True)
class Download:
    """A response that was read whole, and where it came from."""

    url: str
    """Where the redirects ended."""
    response: httpx.Response
    is_private: bool


async def download(context: ToolContext, address: str) -> Download:
    gate = _Gate(context)
    try:
        url = _checked(httpx.URL(address if "://" in address else f"https://{address}"))
        gate.ask_if_invented(url)
        async with asyncio.timeout(SECONDS):
            for _ in range(MOST_REDIRECTS + 1):
                addresses = await gate.addresses(url)
                response = await _get(url, addresses, _headers(context.settings.web_contact))
                if not response.has_redirect_location:
                    return Download(str(url), response, not all(map(is_public, addresses)))
                url = _checked(url.join(response.headers["location"]))
    except (TimeoutError, httpx.TimeoutException):
        raise DownloadFailed("The server took too long.") from None
    except (httpx.InvalidURL, UnicodeError) as error:
        raise DownloadFailed(f"The URL is not valid ({error}).") from None
    except httpx.HTTPError as error:
        cause = shorten(str(error) or type(error).__name__, 200)
        raise DownloadFailed(f"The connection failed ({cause}).") from None
    raise DownloadFailed(f"It redirects more than {MOST_REDIRECTS} times.")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _TRANSLATED_IPV4 else None
        if ip.is_site_local:
            return False
        ip = inner or ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or ip in _PROTOCOL_USE)


async def look_up(host: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError:
        raise DownloadFailed(f"{host} was not found. Check the name and the network.") from None
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class _Gate:
    """Asks at most once for each site in one download."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._allowed: set[str] = set()

    def ask_if_invented(self, url: httpx.URL) -> None:
        """Asked before the name is looked up, since a look-up alone can carry data out."""
        context = self._context
        if is_typed_loopback(url, context.user_messages):
            self._allowed.add(_origin(url))
            return
        if is_supplied(url, context.user_texts, context.observations, context.tool_traits):
            return
        try:
            place = "" if is_public(url.host) else f" {_private(url.host)}"
        except ValueError:
            place = " The name has not been looked up, and may lead to a private address."
        self._ask(url, f"Neither you nor a tool gave this URL, so it could carry data out.{place}")

    async def addresses(self, url: httpx.URL) -> list[str]:
        addresses = await look_up(url.raw_host.decode())
        if private := [address for address in addresses if not is_public(address)]:
            self._ask(url, _private(private[0]))
        return addresses

    def _ask(self, url: httpx.URL, reason: str) -> None:
        origin = _origin(url)
        if origin not in self._allowed:
            question = self._context.redact(f"Fetch this from {origin}?\n{url}\n{reason}")
            self._context.require(Permission("fetch", origin, question))
            self._allowed.add(origin)


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _private(address: str) -> str:
    return f"{address} is a private address: this computer or its network."


def _checked(url: httpx.URL) -> httpx.URL:
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 80) < 2**16:
        raise DownloadFailed("Only http and https URLs with a host and a valid port are fetched.")
    return url.copy_with(fragment=None)


def _headers(contact: str | None) -> dict[str, str]:
    about = f"geode-tui; {contact}" if contact else "geode-tui"
    return {"User-Agent": f"Mozilla/5.0 (compatible; {about})", "Accept-Encoding": "gzip"}


async def _get(url: httpx.URL, addresses: Sequence[str], headers: dict[str, str]) -> httpx.Response:
    """Connects to an address that was checked, never to the name, whose answer could change."""
    async with httpx.AsyncClient(
        transport=await asyncio.to_thread(httpx.AsyncHTTPTransport),  # loads certificates
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        trust_env=False,  # a proxy would look the name up again
    ) as client:
        try:
            async with client.stream(
                "GET",
                url.copy_with(host=addresses[0]),
                headers={"Host": url.netloc.decode(), **headers},
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as response:
                return response if response.has_redirect_location else await _read(response)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            if len(addresses) == 1:
                raise
    return await _get(url, addresses[1:], headers)


async def _read(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        hint = ""
        if response.status_code in (403, 429):
            hint = " Some sites, such as Wikipedia, want the user's `web_contact` setting."
        raise DownloadFailed(f"The server answered HTTP {status.strip()}.{hint}")
    _check_size(int(response.headers.get("content-length", 0)))
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        _check_size(len(received))
    body = bytes(received)
    # Unpacked here, since httpx sets no limit and accepts a stream that stops halfway.
    if response.headers.get("content-encoding", "identity").lower() not in ("identity", ""):
        body = await asyncio.to_thread(_unpacked, body)
        _check_size(len(body))
    headers = [pair for pair in response.headers.raw if pair[0].lower() == b"content-type"]
    return httpx.Response(response.status_code, headers=headers, content=body)


def _unpacked(body: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(body)) as file:
            return file.read(LARGEST_BODY + 1)
    except (OSError, EOFError, zlib.error):
        raise DownloadFailed("Its compression is damaged, or is not gzip.") from None


def _check_size(size: int) -> None:
    if size > LARGEST_BODY:
        raise DownloadFailed(f"It is larger than {byte_size(LARGEST_BODY)}.")
