"""Extra HTTP headers that the user gives for a server."""

import os
import re
from collections.abc import Mapping

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_NAME = re.compile(r"auth|key|token|secret|cookie|pass|credential|signature", re.IGNORECASE)
_SCHEME = re.compile(r"\A(bearer|basic|token) +", re.IGNORECASE)


def check_headers(headers: dict[str, str]) -> dict[str, str]:
    """Refuse a malformed header here, since an HTTP library would quote it in its error."""
    for name, value in headers.items():
        if not _NAME.fullmatch(name):
            raise ValueError("a header's name has a space or a sign that no name has")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the header {name} has a character that HTTP does not allow")
    return headers


def headers_in_variable(variable: str | None) -> dict[str, str]:
    """The headers in an environment variable that has a `Name: value` on each line."""
    lines = (line.partition(":") for line in os.environ.get(variable or "", "").splitlines())
    return {name.strip(): value.strip() for name, colon, value in lines if colon}


def secrets_in_headers(headers: Mapping[str, str]) -> list[str]:
    """The values of those whose name suggests a credential, without a scheme such as `Bearer`."""
    return [_SCHEME.sub("", value) for name, value in headers.items() if _SECRET_NAME.search(name)]
