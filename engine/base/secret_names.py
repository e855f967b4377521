"""Recognises a secret by the name that it is given, as in `password: …` or `--token …`.

Code uses the same names, so the value and the way that it is written decide.
"""

import re
from collections.abc import Iterator

_HINTS = ("key", "secret", "token", "pass", "pw", "psk", "auth", "salt", "credential", "sig=")
_NAME = re.compile(
    r"(?P<word>api[_-]?key|access[_-]?key|secret[_-]?key|private[_-]?key|key_base|secret|token"
    r"|passw(?:or)?d|passphrase|pass|pwd|_pw|psk|key|auth|salt|credentials?|sig)"
    r"(?:_(?:prod(?:uction)?|dev|test|staging|live|ci|old|new|\d\d?))?"
    r"(?P<joint>(?:\\?[\"']]?)?[ \t]{0,20}"
    r"(?:: ?\w{3,12} ?=(?!=)|=>|:=|=(?!=)|:\*\*|:(?!:))[ \t]{0,20}"
    r"|[\"']?\s{1,40}value(?:=|: )|>|[\"'], ?| )"
)
_VAGUE_WORDS = ("key", "auth", "salt", "credential", "credentials", "sig")
_SECRET_KEY = re.compile(
    r"(?i:(?:account|api|app|auth|encryption|master|preshared|service|signing)[_ -]?)$|[?&]$"
)
_OPEN_KEY = re.compile(r"PUB|CACHE|GPG|IDEMPOTENCY|OBJECT|PARTITION|PRIMARY|PROJECT|SITE|SORT")
_PAGING_NAME = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"  # a whole word, and so not the end of BACKEND
    r"(?i:page|next|max|continuation|start(?:ing)?|end|[bep]os|pad|change|lock|request)[_-]?$"
)
_IN_PROSE = re.compile(r"[A-Za-z] ?$")
_TAKES_A_WORD = re.compile(r"(?:(?<!\S)--[\w-]*|\bENV \w*|\blogin \S+\s+)$")
# A line starts at a break, or after what `grep -n`, `grep -r` or `cat -n` puts before it.
_LINE_START = r"(?:\n(?: *\d+[\t:-])?|[:-]\d+[:-]|[./][\w-]+:)"
_SETTING = {  # then may come a diff's sign or a comment's; spaces before `x =` mean code
    ":": re.compile(rf"{_LINE_START}[ \t+<>#\ufeff-]*[\w.-]*$"),
    "=": re.compile(rf"{_LINE_START}[+<>-]?[#;]? ?[\t\ufeff]?[\w.-]*$"),
}

_QUOTED = re.compile(r"(\\?[\"'`])(?P<value>(?:(?!\1)[^\n]){6,2000}+)\1")
_REST_OF_LINE = re.compile(r"(?P<value>[^\s\"'\\]{6,2000}+)(?=[ \t]*(?:\r?$| #))", re.MULTILINE)
_BARE = re.compile(r"(?P<value>[^\s\"'\\,;&()\[\]{}<>`]{6,2000}+)(?![(\[])")
_GENERATED = re.compile(r"(?:\\?[\"'`])?(?P<value>[\w+/:.%-]{20,2000}+={0,2})(?![(\[])")
_NO_SECRET = re.compile(
    r"\$\{.*|\$\(.*|\$[A-Za-z_]+(?:_\d)?|\{.*\}|<.*>|%\(.*|%\w+%|\[.*|\*+|[xX.]+"  # placeholders
    r"|[A-Z]+(?:_[A-Z]+)+|(?:[a-z_]+\.)+[A-Z_]+"  # the name of a variable
    r"|[$€£]?\d[\d,]*\.\d+(?:e-?\d+)?(?:%|[a-z]{0,2})[.,]?|\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?"
    r"|(?:https?|github|file|npm|workspace):.*|(?:~|\.{0,2})/[a-z0-9_./-]*|/(?:Users|home)/.*"
    r"|[\^~<>=v ]*\d+\.\d+\.[\dx*]+.{0,12}"  # a version
    r"|[\w.]+[(\[].*[)\]],?"  # a call
)
_ID = re.compile(r"(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})|SHA\d+:.*|.*/.*\.\w{2,7}")
_HEX = re.compile(r"[\da-f]+")
_TERM = re.compile(r"[A-Z]+-\d{1,4}|\d{1,3}-[a-z]+")
_CODE = re.compile(r"[A-Za-z]+|(?=.*[._:|?!-])(?:[A-Za-z]*+\d?(?:[._:|?!-]++|$))++")
_CHOSEN = re.compile(r"(?!pass(?:word|wd)?$)[a-z]+|[^(]{0,40}\w[!@#%^&*]+\w.{0,40}(?<![,;])")
_KIND_OF_VALUE = ("string", "number", "boolean", "required", "optional", "hashed", "secret")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


def named_secrets(text: str) -> Iterator[tuple[int, int]]:
    lowered = text.lower() if text.isascii() else text.translate(_ASCII_LOWER)
    if any(hint in lowered for hint in _HINTS):
        done = 0
        for name in _NAME.finditer(lowered):
            find = _vague_value if name["word"] in _VAGUE_WORDS else _secret_value
            if name.start() >= done and (value := find(text, name)):
                yield value.span("value")
                done = value.end()


def is_key_variable(name: str, value: str) -> bool:
    """`STRIPE_KEY` holds a secret, and `SORT_KEY` or `SSH_KEY=~/.ssh/id` does not."""
    is_named = name.endswith("_KEY") and not _OPEN_KEY.search(name)
    return is_named and bool(_GENERATED.fullmatch(value)) and _looks_generated(value)


def _secret_value(text: str, name: re.Match[str]) -> re.Match[str] | None:
    word, joint, start = text[slice(*name.span("word"))], name["joint"], name.end()
    quoted, before = _QUOTED.match(text, start), _before(text, name)
    if not _names_a_value(before, word, joint, bool(quoted)):
        return None
    if word.lower() == "pwd" and text[start : start + 2].lstrip("\"'").startswith("/"):
        return None  # the working directory
    value, rest = quoted or _BARE.match(text, start), _REST_OF_LINE.match(text, start)
    if rest and _is_setting(before, word, joint, rest["value"]):
        return None if _NO_SECRET.fullmatch(rest["value"]) else rest
    if not value or _NO_SECRET.fullmatch(found := value["value"]):
        return None
    if word.isupper() and joint == "=":
        is_secret = True
    elif _TERM.fullmatch(found.rstrip(".")) and word.lower() in ("token", "secret"):
        is_secret = False  # ERC-20, 10-minute
    elif quoted and " " in found:
        is_secret = _has_digit(found) and word.lower().startswith("pass") and len(found) <= 64
    elif quoted and word.lower() != "token" and word not in ("pass", "_pw") and joint != " ":
        is_secret = found.lower().strip(":") != word.lower()
    else:
        is_secret = _looks_random(found.rstrip(".:"), digits_count=word.lower() != "token")
    return value if is_secret else None


def _names_a_value(before: str, word: str, joint: str, quoted: bool) -> bool:
    """Whether the word is a secret's name here, and what follows is its value."""
    if word.lower() == "token" and _PAGING_NAME.search(before):
        return False
    if word in ("token", "auth", "salt", "sig", "psk") and before[-1].isalpha():
        return False  # jsonwebtoken
    if word.lower() == "pass" and before[-1] != "_" and (_IN_PROSE.search(before) or not quoted):
        return False  # bypass, boarding pass, PASS: test_1
    if word == "auth" and before[-1] == "/":
        return False  # an image and its tag
    if joint == ">":
        return before.rfind("<") > before.rfind(">") and "</" not in before[-14:]
    if joint == " ":
        return (quoted and word == "PASSWORD") or bool(_TAKES_A_WORD.search(before))
    return "," not in joint or (quoted and "define(" in before)


def _is_setting(before: str, word: str, joint: str, value: str) -> bool:
    """A line of a settings file, where a password need not look random."""
    if word.isupper() and joint == "=":
        return True
    line = _SETTING.get(joint.strip())
    is_password = word.startswith("passw") and line and line.search(before)
    is_constant = word.isupper() and joint.strip() == ":"
    return bool((is_password or is_constant) and _CHOSEN.fullmatch(value)) and (
        value not in _KIND_OF_VALUE
    )


def _vague_value(text: str, name: re.Match[str]) -> re.Match[str] | None:
    """Ids and hashes are called keys too, so the rest of the name must say more."""
    value = _GENERATED.match(text, name.end())
    if not value or not _looks_generated(value["value"]):
        return None
    word, before = text[slice(*name.span("word"))], _before(text, name)
    if word == "KEY":
        is_secret = is_key_variable(re.split(r"\W", before)[-1] + word, value["value"])
        if _HEX.fullmatch(value["value"]) and name["joint"] != "=":  # in JSON or SQL, a row's hash
            is_secret &= bool(_SETTING[":"].search(before))
    elif word.lower() in ("key", "sig"):
        is_secret = bool(_SECRET_KEY.search(before))
    else:
        is_secret = word == "SALT" or word.lower() != "salt"
    is_quoted = value.start("value") > name.end()
    return value if is_secret and _names_a_value(before, word, name["joint"], is_quoted) else None


def _before(text: str, name: re.Match[str]) -> str:
    return f"\n{text[max(name.start() - 60, 0) : name.start()]}"[-60:]


def _looks_generated(value: str) -> bool:
    changes = len(_CHANGE_OF_KIND.findall(value))
    return changes > len(value) / 5 and _has_digit(value) and not _is_known_kind(value)


def _is_known_kind(value: str) -> bool:
    return bool(_NO_SECRET.fullmatch(value) or _ID.fullmatch(value))


def _looks_random(value: str, *, digits_count: bool) -> bool:
    """`self.oauth2_token` and `Token::Ident` are code; `hunter2024` and `xKfPqzRw` are not."""
    if value.isdigit():
        return digits_count
    if len(value) > 200 or not _CODE.fullmatch(value):
        return _has_digit(value) or len(value) > 200
    return not value.isupper() and sum(map(str.isupper, value)) > len(value) / 3


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
