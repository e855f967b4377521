"""Knows the files that exist to hold secrets. Their values are hidden unless plainly harmless."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from engine.base.secrets import values
from engine.base.secrets.names import Holds, what_it_holds
from engine.base.secrets.values import Span


class FileKind(Enum):
    """What a file's name says about the secrets in it."""

    OTHER = auto()
    SETTINGS = auto()
    TABLE = auto()
    DOTENV = auto()
    CREDENTIALS = auto()
    CREDENTIALS_TABLE = auto()
    NETRC = auto()
    PGPASS = auto()
    VALUES_ALONE = auto()

    @property
    def holds_secrets(self) -> bool:
        return self not in (FileKind.OTHER, FileKind.SETTINGS, FileKind.TABLE)


_SETTINGS_FORMATS = r"ya?ml|json|toml|ini|cfg|conf|cnf|properties|tfvars"
_FILE_NAMES = {  # the first match decides
    FileKind.OTHER: r".*\.(?:example|sample|template|tmpl|dist|schema)\b.*|.*\.(?:py|[jt]s|md)",
    FileKind.DOTENV: (
        r"\.env(?:[._-].*)?|.*\.env|\.(?:envrc|flaskenv|dev\.vars|secrets|npmrc|renviron)"
    ),
    FileKind.NETRC: r"[._]netrc|\.authinfo",
    FileKind.PGPASS: r"\.?pgpass(?:\.conf)?",
    FileKind.CREDENTIALS: (
        rf"(?:.*[._-])?(?:secrets?|credentials?)(?:[._-].*)?\.(?:{_SETTINGS_FORMATS})"
        r"|(?:auth|kaggle|tokens?)\.json|rclone\.conf|\.?credentials"
        r"|\.(?:pypirc|my\.cnf|s3cfg|boto|git-credentials|dockercfg|htpasswd)"
    ),
    FileKind.CREDENTIALS_TABLE: (
        r".*(?:passwords?|credentials?|logins|keys|secrets|bitwarden|lastpass|keepass).*\.[ct]sv"
    ),
    FileKind.VALUES_ALONE: (
        r"(?:.*[._ -])?(?:passwords?|token|secret|api[_-]?key)\.txt"
        r"|\.(?:.*[_-])?(?:token|pass|password)"
        r"|(?:master|secret|api|production)\.key|.*\.(?:secret|token)|.*_password"
    ),
    FileKind.TABLE: r".*\.[ct]sv",
    FileKind.SETTINGS: rf".*\.(?:{_SETTINGS_FORMATS})|\.\w+rc",
}
_FILE_NAME = re.compile("|".join(f"(?P<{k.name}>{names})" for k, names in _FILE_NAMES.items()))
_TRANSLATIONS = re.compile(r"(?:^|/)(?:locales?|i18n|l10n|lang|translations)/")
_BACKUP_ENDING = re.compile(r"(?:\.(?:bak|old|orig|backup)|~)$")

_QUOTED = r"\"(?P<double>(?:[^\"\\]|\\.){0,8000}+)\"|'(?P<single>[^']{0,8000}+)'"
_BARE = r"(?P<bare>(?:(?!,? ?\"\w+\":|[ \t]#)[^\r\n])*+)"  # up to a comment, or the next of JSON's
_VARIABLE = re.compile(
    rf"^[\ufeff \t#;+-]*+(?:export +)?(?P<name>[\w./:@-]++)[ \t]*=[ \t]*(?:{_QUOTED}|{_BARE})",
    re.MULTILINE,
)
_ENTRY = re.compile(
    rf"(?<![\w.-])(?P<name>[\w.-]++)[\"']?[ \t]*+[:=](?!//)[ \t]*+"
    rf"(?![\[{{]|[|>][+-]?\s)(?:{_QUOTED}|{_BARE})"
)
_NETRC_PASSWORD = re.compile(r"\b(?:password|account)\s+(\"[^\"\n]*\"|\S+)")
_PGPASS_PASSWORD = re.compile(r"^(?:(?:[^:\\\n]|\\.)*+:){4}([^\r\n]+)", re.MULTILINE)
_WHOLE_LINE = re.compile(r"^\ufeff?(?!#)([^\r\n]+)", re.MULTILINE)

_LONG_WORD = re.compile(r"[\w+-]{12,}+=*")
_URL = re.compile(r"[a-z][\w+:-]{0,30}://\S*")
_URL_PASSWORD = re.compile(r"://[^:/]{0,200}:(?!\d+/)(.{1,200})@")
_PIECE = re.compile(r"[^\W_]+")
_PASSWORD_SIGN = re.compile(r"[!#%^&]|\w[$*]\w")
_HARMLESS_NAME = re.compile(
    r"\b(?:host|hostname|port|user|username|name|email|(?<!session )id|region|bucket|model|version"
    r"|sha|commit|hash|tag|image|dir|path|file|title|description|colou?r|iban"
    r"|(?:public|publishable) key)$"
)
_ALWAYS_SECRET_NAME = re.compile(
    r"\b(?:pin|mnemonic|seed phrase|t?otp|pepper|salt|(?<!public )(?<!publishable )key)$"
)


def kind_of_file(path: str) -> FileKind:
    if _TRANSLATIONS.search(path):
        return FileKind.OTHER
    name = _BACKUP_ENDING.sub("", path.rpartition("/")[2].lower())
    match = _FILE_NAME.fullmatch(name)
    return FileKind[match.lastgroup] if match and match.lastgroup else FileKind.OTHER


def secrets_in_file(text: str, kind: FileKind) -> Iterator[Span]:
    """What only the kind of file gives away. The rules for any text apply as well."""
    if kind in _NAMED_VALUES:
        yield from _all_but_harmless(text, _NAMED_VALUES[kind])
    elif kind in _PASSWORD_PLACES:
        for match in _PASSWORD_PLACES[kind].finditer(text):
            if not values.is_placeholder(match[1]):
                yield match.span(1)


_NAMED_VALUES = {FileKind.DOTENV: _VARIABLE, FileKind.CREDENTIALS: _ENTRY}
_PASSWORD_PLACES = {
    FileKind.NETRC: _NETRC_PASSWORD,
    FileKind.PGPASS: _PGPASS_PASSWORD,
    FileKind.VALUES_ALONE: _WHOLE_LINE,
}


def _all_but_harmless(text: str, entries: re.Pattern[str]) -> Iterator[Span]:
    done = 0
    for entry in entries.finditer(text):
        yield from _generated_words(text, done, entry.start())  # in comments and lists
        start, done = entry.span(entry.lastgroup or 0)
        value = text[start:done].rstrip()
        done = start + len(value)
        if _URL.fullmatch(value):  # its host is worth seeing
            password = _URL_PASSWORD.search(text, start, done)
            if password and not values.is_placeholder(password[1]):
                yield password.span(1)
            yield from _generated_words(text, start, done)
        elif not _is_harmless(entry["name"], value):
            yield start, done
    yield from _generated_words(text, done, len(text))


def _generated_words(text: str, start: int, end: int) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text, start, end):
        if values.looks_generated(word[0]) and not values.is_placeholder(word[0]):
            yield word.span()


def _is_harmless(name: str, value: str) -> bool:
    if values.is_placeholder(value.rstrip(",")):
        return True
    holds, words = what_it_holds(name), values.words_of(name)
    if holds is Holds.A_PASSWORD:
        return False
    if holds or _ALWAYS_SECRET_NAME.search(words):
        return len(value) < 4 or (values.is_other_data(value) and not values.looks_generated(value))
    if _HARMLESS_NAME.search(words):
        return True
    return not _PASSWORD_SIGN.search(value) and all(map(_is_plain, _PIECE.findall(value)))


def _is_plain(piece: str) -> bool:
    """A word, a number or a short tag, like each piece of `eu-west-1` and `gpt-4o`."""
    if piece.isdigit():
        return len(piece) <= 12
    return len(piece) <= 5 or (len(piece) <= 20 and values.is_plain_words(piece))
