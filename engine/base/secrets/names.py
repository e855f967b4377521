"""What a name, such as `DB_PASSWORD` or `nextPageToken`, says about the value that it holds."""

import re
from enum import IntEnum
from functools import lru_cache

from engine.base.secrets.values import is_other_data, is_uuid, looks_generated, words_of

HINTS = (
    "p(?:ass|w|sk|epper)",
    "s(?:ecret|alt|ig(?==))",
    "token",
    "key",
    "auth",
    "cred",
    r"_pat\b",
    "encrypt",
    r"\.login",
)
"""Nearly every name of a secret matches one of these, so a search can skip to them."""


class Holds(IntEnum):
    """The kind of secret that a name suggests. The higher, the more values count as one."""

    NOTHING = 0
    MAYBE_A_KEY = 1
    """Ids and hashes have such names too, so only a long generated value counts."""
    A_KEY = 2
    """Made by a machine, so plain words do not count."""
    A_PASSWORD = 3
    """Chosen by a person, so it can be anything."""


_ACCOUNTS = r"db|ssh|user|admin|root|smtp|e?mail|ftp|(?:my)?sql|store|key|pg|redis|ldap|proxy|wifi"
_KEY_USES = (
    r"api|access|secret|private|account|app(?:lication)?|auth|client|encryption|master|shared"
    r"|service|signing|licen[cs]e|subscription|hmac|admin|server|deploy|webhook"
    r"|(?:de|en)?crypt(?:ion)?|cipher|aes|fernet|validation|session|recovery|unseal"
)
# The patterns match the name's words, in small letters and with spaces between them.
_SECRET_WORDS = {
    Holds.A_PASSWORD: re.compile(
        rf"pass ?(?:word|wd|phrase|code)\b|(?:{_ACCOUNTS}|auth|require) ?(?:pass|pwd?)\b"
        r"|\bpsk\b| pass$|\bauthtok\b|passwor[td]\b|kennwort|wachtwoord"
        r"|contrase|\bsenha\b|mot de passe"
        r"|(?:jwt|client|session|cookie|app|signing|shared) ?secret\b|\bsecret ?key(?: base)?\b"
    ),
    Holds.A_KEY: re.compile(
        r"secret\b|\b(?:auth|access|api|bot|refresh|session)?token\b|pass\b|\bpwd?\b"
        r"|(?:api|access|private) ?key\b"
    ),
    Holds.MAYBE_A_KEY: re.compile(
        rf"(?:{_KEY_USES}) ?key\b"
        r"|\b(?:auth|credentials?|creds|pat)\b|\b(?:encrypt|login|pepper)$"
    ),
}
_ONLY_WHICH_ONE = re.compile(r"(?: (?:prod|production|dev|test|staging|live|ci|old|new|\d+))*")
_ABOUT_A_SECRET = re.compile(
    r"\b(?:file|path|dir|ur[il]|endpoint|host|domain|name|ref|ids?|arn|hash|digest|fingerprint|sha"
    r"|type|kind|mode|method|provider|algorithm|length|len|size|count|limit|min|max|ttl|lifetime"
    r"|timeout|expir\w+|version|prefix|suffix|header|field|param|label|hint|prompt|text|title|error"
    r"|message|policy|pattern|regex|re|chars|format|enabled|required|env|var|address|user|scopes?)\b"
)
_NOT_SECRET = re.compile(
    r"\b(?:page|next|max|continuation|start|starting|end|[bep]os|pad|change|lock|request|sync"
    r"|cancel|cancellation|public ?key) token\b"
    r"|\b(?:boarding|render|first|second|single|low|high|by|com|ask|sur|over) ?pass\b"
    r"|\b(?:existing|tls|pull) secret\b|\b(?:has|is|use|show) (?:psk|password)\b"
    r"|\bpub(?:lic|lishable)? ?(?:api )?key\b"
)
_OPEN_KEY = re.compile(r"PUB|CACHE|GPG|IDEMPOTENCY|OBJECT|PARTITION|PRIMARY|PROJECT|SITE|SORT|ROW")
_KEY_TEXT = re.compile(r"[\w+/:.%~-]{20,}={0,2}")


@lru_cache(maxsize=4096)
def what_it_holds(name: str) -> Holds:
    words = words_of(name)
    if _NOT_SECRET.search(words):
        return Holds.NOTHING
    for holds, pattern in _SECRET_WORDS.items():
        for found in pattern.finditer(words):
            rest = words[found.end() :]
            if _ONLY_WHICH_ONE.fullmatch(rest):
                return holds
            if not _ABOUT_A_SECRET.search(rest) and not words.startswith(("auth ", "pass ")):
                return Holds(max(holds - 1, Holds.MAYBE_A_KEY))  # such as API_KEY_MAPS
    is_constant = name.endswith(("_KEY", "SALT")) and not _OPEN_KEY.search(name)
    return Holds.MAYBE_A_KEY if is_constant else Holds.NOTHING


def is_long_key(value: str) -> bool:
    """Whether a value is a key, under a name that only may hold one."""
    is_id = is_uuid(value) or is_other_data(value)
    return bool(_KEY_TEXT.fullmatch(value)) and looks_generated(value) and not is_id


def is_secret_variable(name: str, value: str) -> bool:
    """`STRIPE_KEY` holds a secret, and `SORT_KEY` or `SSH_KEY=~/.ssh/id` does not."""
    holds = what_it_holds(name)
    if holds is Holds.MAYBE_A_KEY:
        return is_long_key(value)
    return holds is not Holds.NOTHING and name != "PWD"
