"""Where a provider's server is, which key it gets, and where that key may go."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from engine.adapters.clients import is_this_machine
from engine.base.errors import UsageError
from engine.base.text import shorten
from engine.config.headers import check_headers, headers_in_variable, secrets_in_headers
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
    extra_headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)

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
        places = provider.key_variable, provider.key_setting, provider.key_place
        return next(filter(None, places), provider.url_variable or "its key")

    @property
    def is_on_this_machine(self) -> bool:
        return is_this_machine(urlsplit(self.url).hostname or "")

    @property
    def secrets(self) -> list[str]:
        """The key, and the values of secret headers."""
        return list(filter(None, [self.key, *secrets_in_headers(dict(self.extra_headers))]))

    def hide_key(self, text: str) -> str:
        for secret in self.secrets:
            # A placeholder such as "x" is no secret, and hiding it would mangle ordinary words.
            if len(secret) > 4:
                text = text.replace(secret, "[key]")
        return text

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
    own = settings.servers.get(provider.name)
    in_settings = own.headers if own else settings.headers.get(provider.name, {})
    try:
        in_variable = check_headers(headers_in_variable(provider.headers_variable))
    except ValueError as error:
        raise UsageError(f"Bad value in {provider.headers_variable}: {error}.") from None
    headers = tuple((in_settings | in_variable).items())
    remedy = provider.if_unknown_model.format(model=model_id)
    server = ModelServer(provider, url, key, remedy, headers)
    _check_destination(server, has_stored_headers=bool(in_settings))
    return server


def _key_of(provider: Provider, settings: Settings, keys: Keys) -> str | None:
    if own := settings.servers.get(provider.name):
        if own.key_variable and not own.key:
            raise UsageError(f"The server {provider.name} needs a key. Set {own.key_variable}.")
        return own.key
    if not provider.key_variable:
        return getattr(settings, provider.key_setting) if provider.key_setting else None
    if key := keys.get(provider.name):
        return key
    raise UsageError(
        f"{provider.title} needs a key. Set {provider.key_variable}, or enter one in the workbench."
    )


def _check_destination(server: ModelServer, has_stored_headers: bool) -> None:
    """Refuse to send a stored key or header to another host than its provider's.

    A shell may set `OPENAI_BASE_URL` for another program, and what we store must not follow it.
    """
    provider = server.provider
    if not provider.url_variable or server.is_on_this_machine:
        return
    url = urlsplit(server.url)
    domain = provider.key_domain or urlsplit(provider.base_url or "").hostname
    if url.scheme == "https" and f".{url.hostname}".endswith(f".{domain}"):
        return
    leads = f"{provider.url_variable} leads to {server.address}"
    if provider.key_variable and not os.environ.get(provider.key_variable, "").strip():
        raise UsageError(
            f"{leads}, where the key that you entered for {server.name} is not sent. "
            f"Unset it, or set {provider.key_variable} as well."
        )
    if has_stored_headers:
        raise UsageError(
            f"{leads}, where [headers.{provider.name}] is not sent. "
            "Unset it, or describe that server under [servers]."
        )
