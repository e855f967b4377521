"""Finds secrets by the name that they are given, as in `password: …` or `--token …`.

Code, prose and translations use the same names, so the value and its setting decide too.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from engine.base.secrets import values
from engine.base.secrets.names import HINTS, Holds, is_long_key, what_it_holds
from engine.base.secrets.values import Span

LOOK_BACK = 80
SHORTEST_VALUE = 6

_JOINT = (
    r"(?P<element>[\"']?(?:</\w{1,9}>\s{0,40}<\w{1,9})?>(?![=:]))"  # <name>value</name>
    r"|(?P<pair>[\"']?,?\s{1,40}[\"']?(?:\w{1,12}:)?value[\"']?(?:=|: ?))"  # name="…" value="…"
    r"|(?P<default>[\"']?[\])]? ?(?:\|\||\?\?|\?:|or) (?=[\"'])"  # env.NAME || "value"
    r"|\" \{[^{}]{0,300}?\sdefault\s{1,40}= (?=\"))"  # variable "name" { default = "value" }
    r"|(?:\\?[\"']]?)?[ \t]{0,40}"
    r"(?P<sign>: ?(?:&(?:'static )?)?\w{3,12}\?? ?=(?!=)|=>|[:?]=|=(?!=)|:\*\*|:(?!:))[ \t]{0,40}"
    r"|(?P<argument>[\"'],\s{0,40}(?=[\"']))"  # define("name", "value"), or a list of flags
    r"|(?P<space>[ \t]{1,40})"
)
# Each starts with a literal, which lets `re` skip through ordinary text at C speed.
# In `key=api_key=…`, the value belongs to the last name.
_NAME_ENDS = [
    re.compile(rf"(?P<name>{hint}[\w-]{{0,40}}+)(?:{_JOINT})(?=\S\S|\|)(?![a-z_]{{0,20}}{hint}=)")
    for hint in HINTS
]
_NAME_START_BACKWARDS = re.compile(r"[\w.-]*(?:(?<![\w.-]) ipa\b)?", re.IGNORECASE | re.ASCII)
_GREP_CONTEXT = re.compile(r"^.*-\d+-")

# A line starts at a break, or after what `grep -n`, `grep -r` or `cat -n` puts before it.
_LINE_START = r"(?:\n(?: *\d+[\t:-])?|[:-]\d+[:-]|[./][\w-]+:)"
_STARTS_A_LINE = re.compile(rf"{_LINE_START}[ \t+<>#;\ufeff-]*\Z")
_STARTS_AN_UNINDENTED_LINE = re.compile(rf"{_LINE_START}[+<>-]?[#;]? ?[\t\ufeff]?\Z")
_AFTER_A_USER = re.compile(r"\b(?:user|username|login)[\"']? ?[:=][^\n]*\n?[^\n]{0,20}\Z")
_TAKES_A_WORD = re.compile(r"(?:\b(?:ENV|setx?|setenv|define)(?: -\w+)?|\blogin \S+)\s+\Z")
_SETS_A_NAME = re.compile(r"(?i:define|env|environ|property|header|put|set)[\w.]*\( ?[\"']\Z")

_QUOTED = re.compile(r"[bru]?(\\?[\"'`])(?P<value>(?:(?!\1)[^\n]){0,2000}+)\1")
_YAML_BLOCK = re.compile(
    r"[|>][+-]?\r?\n(?P<indent>[ \t]+)(?P<value>\S+(?:\r?\n(?P=indent)\S+)*)\r?$", re.MULTILINE
)
_REST_OF_LINE = re.compile(
    r"(?P<value>[^\s\"'\\]{1,200}+)(?=[ \t]*+(?:\r?$|(?<= )#))", re.MULTILINE
)
_ENDS_A_WORD = r"\s\"'\\,;&()\[\]{}<>`"
# Only the part before any `=` is judged, or `a=b=c=…` would be read again for each of its names.
_BARE = re.compile(rf"[^{_ENDS_A_WORD}=]{{1,2000}}+(?![(\[])")
_REST_OF_WORD = re.compile(rf"[^{_ENDS_A_WORD}]*")

_EXPRESSION = re.compile(
    r"[&*@$!]*[A-Za-z_]\w*(?:(?:\??\.|::|->|\|)[A-Za-z_]\w*)+[!?,;:)]*"  # self.token
    r"|[\w.]+[(\[<](?:.*[)\]>])?[,;:]?|[(\[{].*|[A-Za-z_]+\d?[,;:)]+|[A-Z][a-z]+!"
)
_IDENTIFIER = re.compile(
    r"[A-Za-z_]+\d{0,2}(?:_[A-Za-z_]+\d?)+|[A-Za-z_]+\d?|[A-Za-z]+\d{1,2}[A-Z][a-z]+"
)
_WORDS_WITH_HYPHENS = re.compile(r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){2,}")
_TYPE_NAME = re.compile(r"[A-Za-z]*(?:Password|Secret|Str|String)(?:[A-Z][a-z]+)*")
_CONSTANT = re.compile(r"[A-Z]+\d?(?:_[A-Z]+\d?)+")
_TERM = re.compile(r"[A-Za-z]+-\d{1,4}|\d{1,3}-[a-z]+")  # ERC-20, 10-minute
_NOT_IN_A_KEY = re.compile(r"[^!-~]|[\[\\]")  # which prose and regular expressions have
_OF_A_SERVICE = re.compile(r"db|database|sql|postgres|redis|smtp|admin|root|store", re.IGNORECASE)
_SPEAKS_OF_ONE = re.compile(r"\b(?:password|passphrase|passe|secret|token|key|the|is|must|to)\b")


def assigned_secrets(text: str, *, is_settings_file: bool = False) -> Iterator[Span]:
    lowered = text.encode("ascii", "replace").lower().decode()  # as long as the text
    name_ends = (match for pattern in _NAME_ENDS for match in pattern.finditer(lowered))
    done = 0
    for match in sorted(name_ends, key=re.Match.start):
        if match.start() < done:
            continue
        done = match.end("name")
        before = text[max(match.start() - LOOK_BACK, 0) : match.start()]
        name = _start_of_name(before) + text[match.start() : done]
        if holds := _what_it_holds(name, before):
            start = done - len(name)
            before = f"\n{text[max(start - LOOK_BACK, 0) : start]}"[-LOOK_BACK:]
            if span := _Assignment(text, before, name, holds, match, is_settings_file).secret():
                yield span
                done = span[1]


def _start_of_name(before: str) -> str:
    """The part of a name that comes before its hint. `API key` is one name."""
    backwards = _NAME_START_BACKWARDS.match(before[::-1])
    start = backwards[0][::-1] if backwards else ""
    return _GREP_CONTEXT.sub("", start) if "-" in start else start


def _end_of_word(text: str, position: int) -> int:
    rest = _REST_OF_WORD.match(text, position)
    return rest.end() if rest else position


def _what_it_holds(name: str, before: str) -> Holds:
    if name in ("key", "sig") and before.endswith(("?", "&")):
        return Holds.MAYBE_A_KEY  # in a URL
    if name == "pass" and _AFTER_A_USER.search(before):
        return Holds.A_PASSWORD
    return what_it_holds(name)


@dataclass
class _Assignment:
    """A place where a name that suggests a secret may be given a value."""

    text: str
    before: str
    name: str
    holds: Holds
    joint: re.Match[str]
    is_settings_file: bool

    def __post_init__(self) -> None:
        self._has_bare_sign = self.joint[0] == self.joint["name"] + "="
        self._is_variable = self._has_bare_sign and self.name.isupper()  # as a shell has it

    def secret(self) -> Span | None:
        text, start = self.text, self.joint.end()
        quoted = _QUOTED.match(text, start)
        if not self._gives_a_value(bool(quoted)):
            return None
        if literal := quoted or _YAML_BLOCK.match(text, start):
            return literal.span("value") if self._is_secret(literal["value"]) else None
        rest = _REST_OF_LINE.match(text, start)
        if rest and self._is_setting:
            is_code = _EXPRESSION.fullmatch(rest["value"]) and not self._is_variable
            return rest.span() if not is_code and self._is_secret(rest["value"]) else None
        bare = _BARE.match(text, start)
        if bare and self._is_secret(bare[0]) and self._is_literal(bare[0]):
            return start, _end_of_word(text, bare.end())
        return None

    def _gives_a_value(self, is_quoted: bool) -> bool:
        before = self.before
        if self.joint["element"]:
            in_a_tag = before.rfind("<") > before.rfind(">") and not before.endswith("</")
            return in_a_tag or before.endswith("<key>")
        if self.joint["argument"]:
            if self.name.startswith("--"):
                return not self.text.startswith("-", self.joint.end() + 1)  # the next flag
            return bool(_SETS_A_NAME.search(before))
        if self.joint["default"]:
            is_from_environment = self.name.rpartition(".")[2].isupper()
            return is_from_environment or before.endswith('variable "')
        if self.joint["space"]:
            is_flag = self.name.startswith("--")
            is_prose = self.name.isalpha() and self.name[1:].islower()
            if is_flag or (is_quoted and not is_prose) or self._is_setting:
                return True
            return bool(_TAKES_A_WORD.search(before[-40:]))
        is_image_tag = before.endswith("/") and self.joint["sign"] == ":"
        is_test_result = self.name == "PASS" and self.joint["sign"] == ":"
        in_prose = self.name == "pass" and before[-2:-1].isalpha() and before.endswith(" ")
        return not (is_image_tag or is_test_result or in_prose)

    @property
    def _is_setting(self) -> bool:
        """Whether this is a line of settings, where a value needs no quotes."""
        if self._is_variable:
            return True
        if self.joint["space"] and not self.is_settings_file:
            return False
        if self.before[-1] == "\n":
            return True
        if self.is_settings_file or self.joint["sign"] == ":":
            return bool(_STARTS_A_LINE.search(self.before))
        # An indented `password = entered` is code.
        return self.joint["sign"] == "=" and bool(_STARTS_AN_UNINDENTED_LINE.search(self.before))

    def _is_literal(self, bare: str) -> bool:
        """Whether a word without quotes, in the middle of a line, is neither code nor prose."""
        bare = bare.rstrip(".:")
        is_parameter = self.before.endswith((";", "?", "&")) or self.name.startswith("--")
        if self._is_variable or self.joint["element"] or (is_parameter and self._has_bare_sign):
            return True
        is_given = self._has_bare_sign or _TAKES_A_WORD.search(self.before[-40:])
        if is_given and _WORDS_WITH_HYPHENS.fullmatch(bare):
            return self.holds is Holds.A_PASSWORD  # no name in code has them
        if _EXPRESSION.fullmatch(bare) and not values.looks_generated(bare.replace(".", "")):
            return False
        if values.looks_generated(bare):
            return True
        return any(map(str.isdigit, bare)) and not _IDENTIFIER.fullmatch(bare)

    def _is_secret(self, value: str) -> bool:
        if len(value) < SHORTEST_VALUE or values.is_placeholder(value):
            return False
        if self.holds is Holds.MAYBE_A_KEY:
            return is_long_key(value)
        if values.is_other_data(value) or _CONSTANT.fullmatch(value):
            return False
        if self.name.upper().endswith("PWD") and value.startswith("/"):
            return False  # the working directory
        if values.looks_generated(value):
            return True
        if self.holds is Holds.A_KEY:
            return self._is_chosen_key(value)
        return self._is_chosen_password(value)

    def _is_chosen_key(self, value: str) -> bool:
        if self._is_variable:
            return True
        if _NOT_IN_A_KEY.search(value) or _TERM.fullmatch(value.rstrip(".")):
            return False
        if value.isdigit():
            return "token" not in self.name.lower()  # a count
        return any(map(str.isdigit, value)) and not _IDENTIFIER.fullmatch(value)

    def _is_chosen_password(self, value: str) -> bool:
        if self._is_variable:
            return True
        if values.is_word_for_password(value) or _TYPE_NAME.fullmatch(value):
            return False
        if values.is_label(value):
            return value.isascii() and value.isalpha() and bool(_OF_A_SERVICE.search(self.name))
        if " " in value:
            return len(value) <= 64 and not _SPEAKS_OF_ONE.search(value.lower())
        # `password = new_password` and `"PASSWORD": "db.password"` name another thing.
        is_compound = values.is_plain_words(value) and values.words_of(value) != value
        return not (is_compound and what_it_holds(value)) and value.lower() != self.name.lower()
