"""Where a provider's server is, which key it gets, and where that key may go."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from engine.adapters.clients import is_this_machine
from engine.base.errors import UsageError
from engine.base.text import shorten
from engine.config.keys import Keys
from engine.config.providers import Provider
from engine.config.settings import Settings

LONGEST_BODY = 20_000


@dataclass(frozen=True)
class ModelServer:
    """One provider's server, with its address and key looked up and checked."""

    provider: Provider
    url: str
    key: str | None = field(default=None, repr=False)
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
    def name(self) -> str:
        return self.provider.title

    @property
    def subject(self) -> str:
        """The name, to start a sentence with."""
        return self.name[:1].upper() + self.name[1:]

    @property
    def address(self) -> str:
        """The host and port, without any password in the URL."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def key_source(self) -> str:
        """What a person should check when the server asks for a key or refuses it."""
        provider = self.provider
        return provider.key_variable or provider.key_setting or provider.url_variable or "its key"

    def hide_key(self, text: str) -> str:
        # A placeholder such as "x" is no secret, and hiding it would mangle ordinary words.
        return text.replace(self.key, "[key]") if self.key and len(self.key) > 4 else text

    def record(self, body: str) -> str:
        """A response's body, made fit to store."""
        return self.hide_key(body)[:LONGEST_BODY]

    def quote(self, words: str) -> str:
        """The server's words in brackets, to add to a sentence of ours."""
        return f" ({shorten(self.hide_key(words), 300).rstrip('.')})" if words.strip() else ""


def url_of(provider: Provider, settings: Settings) -> str | None:
    """None for a provider that has no address, or whose address has not been set."""
    if provider.url_setting:
        return getattr(settings, provider.url_setting) or provider.base_url
    override = os.environ.get(provider.url_variable or "", "").strip()
    if override and provider.expand_url:
        return provider.expand_url(override)
    return override or provider.base_url


def server_of(
    provider: Provider, settings: Settings, keys: Keys, model_id: str = "NAME"
) -> ModelServer:
    """Look up a provider's address and key. `model_id` is only for messages.

    Raises:
        UsageError: The address or the key is missing, or the key may not go to that address.
    """
    url = url_of(provider, settings)
    if not url:
        raise UsageError(
            f"A {provider.name} model needs its server. "
            f"Set {provider.url_setting or provider.url_variable}, "
            "such as http://127.0.0.1:8080/v1."
        )
    key = _key_of(provider, settings, keys)
    server = ModelServer(provider, url, key, provider.if_unknown_model.format(model=model_id))
    _check_destination(server)
    return server


def _key_of(provider: Provider, settings: Settings, keys: Keys) -> str | None:
    if not provider.key_variable:
        return getattr(settings, provider.key_setting) if provider.key_setting else None
    if key := keys.get(provider.name):
        return key
    raise UsageError(
        f"{provider.title} needs a key. Set {provider.key_variable}, or enter one in the workbench."
    )


def _check_destination(server: ModelServer) -> None:
    """Refuse to send a key that was entered in the app to another host than its provider's.

    A shell may set `OPENAI_BASE_URL` for another program, and a stored key must not follow it.
    """
    provider = server.provider
    if not provider.key_variable or os.environ.get(provider.key_variable, "").strip():
        return
    url = urlsplit(server.url)
    host = url.hostname or ""
    domain = provider.key_domain or urlsplit(provider.base_url or "").hostname
    is_providers_own = url.scheme == "https" and f".{host}".endswith(f".{domain}")
    if not (is_providers_own or is_this_machine(host)):
        raise UsageError(
            f"{provider.url_variable} leads to {server.address}, where the key that you entered "
            f"for {server.name} is not sent. Unset it, or set {provider.key_variable} as well."
        )
