"""What went wrong with a call, as one sentence with its remedy."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from engine.adapters.wire import at, count_at, objects_at, parse, text_at
from engine.base.errors import ContextOverflow, ModelError, PassingFault, UsageError
from engine.base.text import shorten

LONGEST_BODY = 20_000

_NO_MONEY = re.compile(
    r"insufficient_quota|billing_(hard_limit_reached|error)|credit.balance"
    r"|(spend|usage)_limit_(exceeded|reached)"
)
_OVERFLOW = re.compile(
    r"context_length_exceeded|maximum context length|reduce the length of the messages"
    r"|exceeded max context length|input token count|prompt is too long|max_tokens_exceeded"
    r"|exceed_context_size|request_too_large|context (length|size|window) of only"
    r"|(exceeds?|greater than) (the )?(available |model's )?context|context the overflows"
    r"|many-image requests|too many images|context size has been exceeded"
)
_OVER_ANY_MINUTE = "request too large for"
"""OpenAI's 429 for one request that is larger than the account's allowance for a minute."""
_BAD_KEY = re.compile(r"authentication_error|invalid_api_key|api key not valid|valid api key")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|unknown model|not a valid model|not_found_error model:"
    r"|model\b.{0,120}(not found|not exist)"
)
_FAULT_OF_REQUEST = re.compile(
    r"invalid_|permission_error|not_found|_policy|image_|_image|data_residency"
)


class Rejected(ModelError):
    """The server found fault with the request's contents."""


class Unreachable(ModelError):
    """No connection could be made."""


@dataclass(frozen=True)
class Service:
    """A server, and what to tell a person when it lets them down."""

    name: str
    url: str
    key: str | None = field(default=None, repr=False)
    key_source: str = "its key"
    if_unreachable: str = "Check the address and your connection."
    if_unknown_model: str = "Check the model's name."

    def __post_init__(self) -> None:
        # HTTP libraries quote a bad header, key and all, in their errors.
        if self.key and not re.fullmatch(r"[!-~]+", self.key):
            raise UsageError(f"{self.key_source} has a character that no key has. Copy it again.")
        with suppress(ValueError):
            parts = urlsplit(self.url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return
        raise UsageError(f"{self.subject} has a bad address. Write it as http://HOST:PORT/PATH.")

    @property
    def subject(self) -> str:
        """The name, to start a sentence with."""
        return self.name[:1].upper() + self.name[1:]

    @property
    def address(self) -> str:
        """The host and port, without any password in the URL."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def hide_key(self, text: str) -> str:
        # A stand-in such as "x" is no secret, and would be found in every other word.
        return text.replace(self.key, "[key]") if self.key and len(self.key) > 4 else text

    def record(self, body: str) -> str:
        return self.hide_key(body)[:LONGEST_BODY]

    def quote(self, words: str) -> str:
        return f" ({shorten(self.hide_key(words), 300).rstrip('.')})" if words.strip() else ""


def is_web_page(body: str) -> bool:
    return re.match(r"\s*<[!?a-zA-Z]", body) is not None


def refusal(service: Service, status: int, headers: Mapping[str, str], body: str) -> ModelError:
    """The error for a response that reports a failure, which it may do under HTTP 200."""
    words, labels, inner_status = _read(body)
    if status == 200 and 400 <= inner_status < 600:
        status = inner_status
    signs = f"{labels} {words[:2000]}".lower()
    name, subject = service.name, service.subject
    said, record = service.quote(words), service.record(body)
    code = "" if status == 200 else f" with HTTP {status}"

    if status == 402 or _NO_MONEY.search(signs):
        return ModelError(f"The account at {name} has no credit{said}. Add some.", body=record)
    if status == 413 or _OVER_ANY_MINUTE in signs or (status != 429 and _OVERFLOW.search(signs)):
        message = f"The request is too long for the model at {name}{said}."
        return ContextOverflow(message, body=record)
    if status == 403 and is_web_page(body):
        cause = f"A firewall in front of {name} blocked the request{code}"
        remedy = "Text that looks like a command can cause that; try another network or provider."
        return ModelError(f"{cause}. {remedy}", body=record)
    if status == 401 or _BAD_KEY.search(signs):
        # The server's words are left out, since they tend to quote a part of the key.
        cause = "refused the key" if service.key else "needs a key"
        return ModelError(f"{subject} {cause}{code}. Check {service.key_source}.", body=record)
    if _UNKNOWN_MODEL.search(signs):
        message = f"{subject} does not have that model{said}. {service.if_unknown_model}"
        return ModelError(message, body=record)
    if _may_pass(status, headers, signs):
        cause = "is limiting the rate of requests" if status == 429 else "failed"
        message = f"{subject} {cause}{code}{said}."
        return PassingFault(message, body=record, wait=_wait_hint(headers))
    if 300 <= status < 400:
        message = f"{subject} redirects{code}, which is never followed. Check the base URL."
        return ModelError(message, body=record)
    remedy = " Check the base URL and the model's name." if status in (404, 405) else ""
    if status == 501 or "support tool" in signs:
        remedy = " Choose a model that can do this."
    kind = Rejected if status in (200, 400, 422) else ModelError
    return kind(f"{subject} refused the request{code}{said}.{remedy}", body=record)


def transport_fault(service: Service, error: Exception) -> ModelError:
    import httpx

    said = service.quote(str(error))
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        remedy = "Name its authority in SSL_CERT_FILE." if untrusted else service.if_unreachable
        return Unreachable(f"Cannot reach {service.name} at {service.address}{said}. {remedy}")
    if isinstance(error, httpx.InvalidURL | UnicodeError):
        return ModelError(f"{service.subject} has a bad address{said}. Check the base URL.")
    return PassingFault(f"The connection to {service.name} broke before the reply was whole.")


def _read(body: str) -> tuple[str, str, int]:
    """An error's words for people, its labels for programs, and the status that it names."""
    document = parse(body)
    if document is None:
        return "" if is_web_page(body) else body, "", 0
    if isinstance(document, list) and document:
        document = document[0]
    error = at(document, "error") or at(document, "response", "error") or at(document, "detail")
    error = error or document
    if problems := objects_at(error) or objects_at(error, "message", "detail"):
        return "; ".join(map(_problem, problems)), "", 0
    # OpenRouter wraps what its upstream said.
    parts = text_at(error), text_at(error, "message"), text_at(error, "metadata", "raw")
    labels = (text_at(error, name) for name in ("code", "error_type", "type"))
    words = ": ".join(_without_echo(part) for part in parts if part and not is_web_page(part))
    return words, " ".join(labels), count_at(error, "code")


def _problem(problem: Any) -> str:
    place = at(problem, "loc")
    path = ".".join(map(str, place)) if isinstance(place, list) else ""
    return f"{path}: {text_at(problem, 'msg')}".removeprefix(": ")


def _without_echo(words: str) -> str:
    """A validation error that was passed on as text may quote the whole request."""
    return re.split(r""",?\s*\\?["']input\\?["']\s*:""", words, maxsplit=1)[0]


def _may_pass(status: int, headers: Mapping[str, str], signs: str) -> bool:
    if headers.get("x-should-retry") in ("true", "false"):
        return headers["x-should-retry"] == "true"
    if status == 200:
        return not _FAULT_OF_REQUEST.search(signs)
    return status in (408, 409, 429) or (status >= 500 and status != 501)


def _wait_hint(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError, OverflowError):
        return None
