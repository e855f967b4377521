"""What went wrong with a call, as one sentence with its remedy."""

import re
import time
from collections.abc import Mapping
from typing import Any

from engine.adapters.servers import ModelServer
from engine.adapters.wire import at, count_at, objects_at, parse, text_at
from engine.base.errors import ContextOverflow, ModelError, RateLimited, TransientError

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
_OVER_MINUTE_ALLOWANCE = "request too large for"
"""OpenAI's 429 for one request that is larger than the account's allowance for a minute."""
_BAD_KEY = re.compile(r"authentication_error|invalid_api_key|api key not valid|valid api key")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|unknown model|not a valid model|not_found_error model:"
    r"|model\b.{0,120}(not found|not exist)"
)
_BAD_TOOL_CALL = re.compile(r"tool_use_failed|tool call validation failed|error parsing tool call")
"""Groq and Ollama check the model's call themselves. Another attempt may write a valid one."""
_FAULT_OF_REQUEST = re.compile(
    r"invalid_|permission_error|not_found|_policy|image_|_image|data_residency"
)


class RequestRejected(ModelError):
    """The server found fault with the request's contents."""


class Unreachable(ModelError):
    """No connection could be made."""


def is_web_page(body: str) -> bool:
    return re.match(r"\s*<[!?a-zA-Z]", body) is not None


def server_words(error: ModelError) -> str:
    """What the server itself said about a failure, without our sentence around it."""
    words, _, _ = _read_error(error.body)
    return words


def reported_error(
    server: ModelServer, status: int, headers: Mapping[str, str], body: str
) -> ModelError:
    """The error for a response that reports a failure, which it may do under HTTP 200."""
    words, labels, inner_status = _read_error(body)
    if status == 200 and 400 <= inner_status < 600:
        status = inner_status
    clues = f"{labels} {words[:2000]}".lower()
    name, subject = server.name, server.subject
    said, record = server.quote(words), server.record(body)
    code = "" if status == 200 else f" with HTTP {status}"

    if status == 402 or _NO_MONEY.search(clues):
        return ModelError(f"The account at {name} has no credit{said}. Add some.", body=record)
    if _is_too_long(status, clues):
        message = f"The request is too long for the model at {name}{said}."
        return ContextOverflow(message, body=record)
    if status == 403 and is_web_page(body):
        cause = f"A firewall in front of {name} blocked the request{code}"
        remedy = "Text that looks like a command can cause that; try another network or provider."
        return ModelError(f"{cause}. {remedy}", body=record)
    if status == 401 or _BAD_KEY.search(clues):
        # The server's words are left out, since they tend to quote a part of the key.
        cause = "refused the key" if server.key else "needs a key"
        return ModelError(f"{subject} {cause}{code}. Check {server.key_source}.", body=record)
    if _BAD_TOOL_CALL.search(clues):
        return TransientError(
            f"The model wrote a tool call that {name} refused{said}.", body=record
        )
    if _UNKNOWN_MODEL.search(clues):
        message = f"{subject} does not have that model{said}. {server.if_unknown_model}"
        return ModelError(message, body=record)
    if _is_worth_retrying(status, headers, clues):
        cause = "is limiting the rate of requests" if status == 429 else "failed"
        message = f"{subject} {cause}{code}{said}."
        fault = RateLimited if status in (429, 529) else TransientError
        return fault(message, body=record, wait=_wait_hint(headers))
    if 300 <= status < 400:
        message = f"{subject} redirects{code}, which is never followed. Check the base URL."
        return ModelError(message, body=record)
    remedy = " Check the base URL and the model's name." if status in (404, 405) else ""
    if status == 501 or "support tool" in clues:
        remedy = " Choose a model that can do this."
    kind = RequestRejected if status in (200, 400, 422) else ModelError
    return kind(f"{subject} refused the request{code}{said}.{remedy}", body=record)


def transport_fault(server: ModelServer, error: Exception) -> ModelError:
    import httpx

    said = server.quote(str(error))
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        remedy = server.provider.if_unreachable
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "Name its authority in SSL_CERT_FILE."
        return Unreachable(f"Cannot reach {server.name} at {server.address}{said}. {remedy}")
    if isinstance(error, httpx.InvalidURL | UnicodeError):
        return ModelError(f"{server.subject} has a bad address{said}. Check the base URL.")
    return TransientError(f"The connection to {server.name} broke before the reply was whole.")


def _read_error(body: str) -> tuple[str, str, int]:
    """An error document's message, its codes and types, and the HTTP status inside it, or 0."""
    document = parse(body)
    if document is None:
        words = "" if is_web_page(body) else body
        return words, "", 0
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


def _is_too_long(status: int, clues: str) -> bool:
    if status == 413 or _OVER_MINUTE_ALLOWANCE in clues:
        return True
    # A rate limit also talks about token counts, but waiting cures it.
    return status != 429 and _OVERFLOW.search(clues) is not None


def _is_worth_retrying(status: int, headers: Mapping[str, str], clues: str) -> bool:
    if headers.get("x-should-retry") in ("true", "false"):
        return headers["x-should-retry"] == "true"
    if status == 200:
        return not _FAULT_OF_REQUEST.search(clues)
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
