"""Providers' keys: from the environment, else as entered in the app."""

import json
import os
from typing import Literal

from engine.base.errors import UsageError
from engine.base.files import write_private
from engine.base.home import Home
from engine.config.providers import key_variables

_KEYRING_SERVICE = "geode-tui"


class Keys:
    """The providers' keys, by provider name. One in the environment beats one that was entered.

    Entered keys go to the system keyring or, where there is none, to an owner-only file. The file
    also lists the keys that are in the keyring, so that the keyring is opened only when needed.
    """

    def __init__(self, home: Home) -> None:
        self._file = home.data_dir / "keys.json"
        self._entered: dict[str, str | None] | None = None
        self._written_at = 0

    def get(self, provider: str) -> str | None:
        variable = key_variables()[provider]
        key = os.environ.get(variable, "").strip() or self.entered().get(provider)
        return _checked(key, variable) if key else None

    def has(self, provider: str) -> bool:
        return self.get(provider) is not None

    def entered(self) -> dict[str, str | None]:
        """Read again after any process has entered a key, so that a worker needs no restart."""
        written_at = self._file.stat().st_mtime_ns if self._file.is_file() else 0
        if self._entered is None or written_at != self._written_at:
            self._entered = {
                provider: key or self._from_keyring(provider)
                for provider, key in self._read().items()
            }
            self._written_at = written_at
        return self._entered

    def save(self, provider: str, key: str) -> Literal["keyring", "file"]:
        import keyring

        key = _checked(key.strip(), "The key")
        try:
            keyring.set_password(_KEYRING_SERVICE, self._account(provider), key)
            in_file = None
        except keyring.errors.KeyringError:
            in_file = key
        write_private(self._file, json.dumps({**self._read(), provider: in_file}).encode())
        self._entered = None
        return "file" if in_file else "keyring"

    def _read(self) -> dict[str, str | None]:
        try:
            return dict(json.loads(self._file.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, TypeError, ValueError):
            raise UsageError(f"Cannot read {self._file}. Delete it and enter keys again.") from None

    def _from_keyring(self, provider: str) -> str | None:
        import keyring

        try:
            return keyring.get_password(_KEYRING_SERVICE, self._account(provider))
        except keyring.errors.KeyringError:
            return None

    def _account(self, provider: str) -> str:
        return f"{provider} ({self._file.parent})"


def _checked(key: str, name: str) -> str:
    """Refuse a malformed key here, since an HTTP library would quote it in its error."""
    if not key or not key.isascii() or not key.isprintable() or " " in key:
        raise UsageError(f"{name} is empty or has a character that no key has. Copy it again.")
    return key
