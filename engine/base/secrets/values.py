"""What a value looks like by itself: generated, a placeholder, a label or plain words."""

import re

Span = tuple[int, int]

MARKER = "[REDACTED:secret]"

_REFERENCE = re.compile(
    r"\$\{.*|\$\(.*|\$[A-Za-z_]+(?:_\d)?|\$[A-Z][A-Z\d_]+|\$\d|%\(.*|%\w+%|%[sr]|#?\{.*\}|\{\{.*"
    r"|<.*>|\[[\w :-]*\]|\(\w[\w ]*\)|@\w+@|!(?:Ref|secret|vault|env)\b.*|op://.*|ENC[\[(].*",
    re.DOTALL,
)
_BLANKED = re.compile(r"xxxxxx|XXXXXX|\*\*\*\*|••••|\.\.\.$|…$|EXAMPLE(?:KEY)?$")
_FILL_ME_IN = re.compile(
    r"\b(?:your\w*|example|placeholder|here|insert|replace\w*|change(?:me|it|this)?|dummy|fake"
    r"|sample|todo|tbd|redacted|x{3,}|enter|paste)\b"
)
_ONLY_NAMES_IT = re.compile(
    r"(?:(?:my|the|an?|some|new|test|user|db|api|app|access|auth|bearer|client|private|sk"
    r"|pass(?:word|wd|phrase)?|pwd?|secret|token|key|value|foo|bar|name) ?){1,4}"
    r"|true|false|yes|no|on|off|none|null|nil|undefined|empty|unset|string|str|number|boolean"
    r"|passed|failed|success|required|optional|hashed|hidden|not (?:needed|set|used)"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LETTERS_ONLY = re.compile(r"[^\W\d]++(?:[ .'’-]++[^\W\d]++)*[.:!?…]?")
_SENTENCE_CASE = re.compile(r"[¿¡]?[A-Z][a-z'’-]+(?:[.:?…]?|,? .*)")
_PASSWORD_ABROAD = re.compile(
    r"passwort|kennwort|wachtwoord|salasana|adgangskode|passord|lozinka|parola|contrasenya|senha"
)
_OTHER_DATA = re.compile(
    r"[$€£]?\d[\d,]*\.\d+(?:e-?\d+)?(?:%|[a-z]{0,2})[.,]?|\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?"
    r"|(?:https?|github|file|npm|workspace|urn|arn):.*"
    r"|(?:~|\.{0,2})/[a-z0-9_./-]*|/(?:Users|home)/.*|[\w./-]*\.(?:pem|key|json|txt|ya?ml|csv)"
    r"|[\^~<>=v ]*\d+\.\d+\.[\dx*]+.{0,12}"  # a version
    r"|SHA\d+:.*|#[\da-fA-F]{6}|0x[\da-fA-F]{1,8}"
)
_UUID = re.compile(r"(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_DIGIT = re.compile(r"\d")


def words_of(name: str) -> str:
    """`DB_PASSWORD`, `db.password` and `dbPassword` all give `db password`."""
    return " ".join(_WORD.findall(name)).lower()


def looks_generated(value: str) -> bool:
    """Random text changes between capitals, small letters and digits far more than names do."""
    if len(value) < 8 or " " in value:
        return False
    changes = len(_CHANGE_OF_KIND.findall(value))
    if _DIGIT.search(value):
        return changes > len(value) / 5
    return changes > len(value) / 5 and sum(map(str.isupper, value)) > len(value) / 3.5


def is_placeholder(value: str) -> bool:
    """Whether it stands in for a secret, as `${TOKEN}`, `your-api-key` and `sk-xxxxxx` do."""
    if value.startswith(MARKER) or _REFERENCE.fullmatch(value):
        return True
    if _BLANKED.search(value) or not value.strip("xX*._ -"):
        return True
    if not is_plain_words(value):
        return False
    words = words_of(value)
    return bool(_FILL_ME_IN.search(words) or _ONLY_NAMES_IT.fullmatch(words))


def is_plain_words(value: str) -> bool:
    return bool(_LETTERS_ONLY.fullmatch(value)) and not looks_generated(value)


def is_label(value: str) -> bool:
    """Whether it is written for people to read, in any language: `Mot de passe`, `パスワード`."""
    if not value.isascii():
        return " " in value or not _DIGIT.search(value)
    return bool(_SENTENCE_CASE.fullmatch(value))


def is_word_for_password(value: str) -> bool:
    """Whether it is a translation, where neither a capital nor an accent shows that."""
    return is_plain_words(value) and bool(_PASSWORD_ABROAD.search(value.lower()))


def is_other_data(value: str) -> bool:
    """An amount, a date, an address, a path, a version, a fingerprint or a colour."""
    return bool(_OTHER_DATA.fullmatch(value))


def is_uuid(value: str) -> bool:
    return bool(_UUID.fullmatch(value))
