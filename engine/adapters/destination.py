"""Where a provider's key may go."""

import os
from urllib.parse import urlsplit

from engine.adapters.clients import is_this_machine
from engine.adapters.faults import Service
from engine.base.errors import UsageError
from engine.config.keys import KEY_VARIABLES

_DOMAINS = {
    "anthropic": "anthropic.com",
    "openai": "openai.com",
    "openrouter": "openrouter.ai",
    "typesafe": "typesafe.ai",
}


def check_destination(provider: str, service: Service) -> None:
    """A shell may set `OPENAI_BASE_URL` for another program, and a stored key must not follow it.

    Raises:
        UsageError: The address is another host's, and the key was not set along with it.
    """
    url, variable = urlsplit(service.url), KEY_VARIABLES[provider]
    host = url.hostname or ""
    is_own = url.scheme == "https" and f".{host}".endswith(f".{_DOMAINS[provider]}")
    if not (is_own or is_this_machine(host) or os.environ.get(variable, "").strip()):
        raise UsageError(
            f"{provider.upper()}_BASE_URL leads to {service.address}, where the key that you "
            f"entered for {service.name} is not sent. Unset it, or set {variable} as well."
        )
