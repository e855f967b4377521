"""The grammar of a spreadsheet's format codes, from ECMA-376 part 1, section 18.8.31."""

import operator
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

ISO_DATE = "yyyy-mm-dd"
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    # Excel writes these out with its author's currency. Other programs mean dollars.
    **dict.fromkeys((5, 6, 42), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8, 44), "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys((37, 38, 41), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)"),
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    # These follow the reader's own computer, so no one spelling is the file's.
    **dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), ISO_DATE),
    22: f"{ISO_DATE} hh:mm",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    **dict.fromkeys((20, 32), "h:mm"),
    **dict.fromkeys((21, 33), "h:mm:ss"),
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
}

_TOKEN = re.compile(
    r'"[^"]*"?|[\\_*].|\[[^]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|e+|g+|b+|a{3,}|.',
    re.IGNORECASE | re.DOTALL,
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?[\d.]+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
TIME_CODE = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]|am/pm|a/p")
_OTHER_CALENDAR = re.compile("e+|g+|b+|a{3,}")


@dataclass(frozen=True)
class Section:
    """One of a code's parts between semicolons. Literal text is kept with a quote before it."""

    tokens: tuple[str, ...]
    condition: tuple[str, Decimal] | None
    is_time: bool


@cache
def _sections(code: str) -> list[Section]:
    sections = []
    tokens: list[str] = []
    condition = None
    for token in [*_TOKEN.findall(code or "General"), ";"]:
        if token == ";":
            is_time = any(map(TIME_CODE.fullmatch, tokens))
            if is_time and any(map(_OTHER_CALENDAR.fullmatch, tokens)):
                tokens = _TOKEN.findall(ISO_DATE)
            sections.append(Section(tuple(tokens), condition, is_time))
            tokens, condition = [], None
        elif match := _CONDITION.fullmatch(token):
            condition = match[1], Decimal(match[2])
        else:
            tokens.append(_normalised(token))
    # A section with "@" is for text.
    return [section for section in sections[:3] if "@" not in section.tokens] or _sections("")


def _normalised(token: str) -> str:
    if token[0] in '"\\':
        return '"' + (token.strip('"') if token[0] == '"' else token[1:])
    if token[0] in "_*":  # padding
        return '" ' if token[0] == "_" else '"'
    if token.startswith("[$"):  # a currency, then a locale
        return '"' + token[2:-1].partition("-")[0]
    lowered = token.lower()
    if TIME_CODE.fullmatch(lowered) or _OTHER_CALENDAR.fullmatch(lowered) or lowered == "general":
        return lowered
    return '"' if token[0] == "[" else token  # a colour


def section_for(number: Decimal, code: str) -> tuple[Section, str]:
    """The section, and the sign to put before it. One for negative numbers writes its own."""
    sections = _sections(code)
    sign = "-" if number < 0 else ""
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition:
                return section, sign
            comparison, bound = section.condition
            if _COMPARISONS[comparison](number, bound):
                return section, "" if comparison[0] == "<" and bound <= 0 else sign
        return _sections("")[0], sign
    if number < 0 and len(sections) > 1:
        return sections[1], ""
    return sections[2 if number == 0 and len(sections) > 2 else 0], sign


def literal(tokens: tuple[str, ...]) -> str:
    return "".join(token.removeprefix('"') for token in tokens)


def plain(number: Decimal) -> str:
    return f"{number.normalize():f}" if -20 < number.adjusted() < 28 else str(number)


def with_exact(shown: str, exact: str) -> str:
    return f"{shown} [exactly {exact}]".lstrip()
