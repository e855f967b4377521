"""Whether a URL was given to the agent. One that it made up could carry data out."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import httpx

from engine.records.observations import Observation
from engine.tools.traits import Traits

LONGEST_URL = 2048

_REST = r"[^\s<>\"`\\“”‘’«»。、，]"
_URL = re.compile(rf"https?://{_REST}{{1,{LONGEST_URL}}}", re.IGNORECASE)
_WITHOUT_SCHEME = re.compile(
    rf"(?<![\w@./=%-])(?:[\w-]++\.)+\w[\w-]++(?::\d+)?(?:[/?]{_REST}*)?(?![\w@])"
)
_LOCALHOST = re.compile(rf"(?<![\w@./-])(?:localhost|127\.0\.0\.1|\[::1\]):\d+(?:[/?]{_REST}*)?")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_CLOSERS = {")": "(", "]": "[", "}": "{"}


def is_supplied(
    url: httpx.URL,
    user_texts: Sequence[str],
    observations: Sequence[Observation],
    tool_traits: Mapping[str, Traits],
) -> bool:
    """Whether the user or a tool gave this whole URL before the agent wrote it."""
    wanted = _identity(url)
    supplied = _urls(_with_schemes("\n".join(user_texts)), url)
    if wanted in supplied:
        return True
    invented: set[str] = set()
    for seen in observations:
        # Searching for a site by its name does not make up its front page.
        written = _with_schemes(_unescaped(seen.arguments), domains=seen.source != "listing")
        invented |= _urls(written, url) - supplied
        if wanted in invented:
            return False
        # Once the agent has made up a URL at this host, a tool could have added data to it.
        if invented and seen.source not in ("page", "listing", "input"):
            continue
        supplied |= _urls(_independent_text(seen, tool_traits), url) - invented
        if wanted in supplied:
            return True
    return False


def is_typed_loopback(url: httpx.URL, messages: Sequence[str]) -> bool:
    """Whether this is a URL on the user's own computer that they wrote in a message."""
    text = "\n".join(messages)
    bare = (f"http://{found}" for found in _LOCALHOST.findall(text))
    typed = _urls(" ".join([_with_schemes(text), *bare]), url)
    return _LOOPBACK.fullmatch(url.host) is not None and _identity(url) in typed


def _independent_text(seen: Observation, tool_traits: Mapping[str, Traits]) -> str:
    """The part of an observation that the agent cannot have written itself."""
    if seen.source == "input":
        return seen.output
    # A tool that only an earlier run of the thread had may have been a command.
    if seen.source in ("draft", "hook", "recall") or seen.tool not in tool_traits:
        return ""
    return tool_traits[seen.tool].independent_text(seen)


def _identity(url: httpx.URL) -> str:
    """All of a URL that reaches the server."""
    port = url.port or (443 if url.scheme == "https" else 80)
    return ascii((url.scheme, url.userinfo, url.raw_host, port, url.raw_path))


def _urls(text: str, at: httpx.URL) -> set[str]:
    """The whole URLs in a text that are at the same host as `at`."""
    hosts = (at.host, at.raw_host.decode())
    found = set()
    for written in _written_urls(text.replace("\\/", "/")):
        if any(host in written.lower() for host in hosts):
            with suppress(httpx.InvalidURL, ValueError):
                if (url := httpx.URL(written)).raw_host == at.raw_host:
                    found.add(_identity(url))
    return found


def _written_urls(text: str) -> Iterator[str]:
    """Each URL with and without the punctuation after it, which may belong to the sentence."""
    position = 0
    while match := _URL.search(text, position):
        written = match[0][: _end(match[0], before=text[max(match.start() - 1, 0) : match.start()])]
        position = match.start() + len(written)
        for form in {written, written.replace("&amp;", "&")}:
            yield from {form, form.rstrip(".,;:!?'*")}


def _end(written: str, before: str) -> int:
    """A URL ends at a bracket that it did not open, or at the separator that came before it."""
    depth = dict.fromkeys(_CLOSERS.values(), 0)
    for sign in re.finditer(r"[][(){},;|']", written):
        if sign[0] in depth:
            depth[sign[0]] += 1
        elif opener := _CLOSERS.get(sign[0]):
            if not depth[opener]:
                return sign.start()
            depth[opener] -= 1
        elif sign[0] == before:
            return sign.start()
    return len(written)


def _with_schemes(text: str, *, domains: bool = True) -> str:
    """The text, and then each `example.com` or `example.com/prices` in it as a whole URL."""
    names = _WITHOUT_SCHEME.findall(_URL.sub(" ", text))
    urls = (f"http://{n} https://{n}" for n in names if domains or "/" in n or "?" in n)
    return " ".join([text, *urls])


def _unescaped(arguments: str) -> str:
    with suppress(ValueError, RecursionError):
        arguments = json.dumps(json.loads(arguments), ensure_ascii=False)
    return re.sub(r"\\[nrt]", " ", arguments)
