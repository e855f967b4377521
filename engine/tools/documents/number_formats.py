"""A spreadsheet's number as its format code shows it, followed by whatever the format hides.

Separators and the names of months are English, since a file does not say which its author saw.
"""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from functools import cache
from itertools import takewhile

from engine.tools.documents.format_codes import literal, plain, section_for, with_exact
from engine.tools.documents.time_formats import formatted_time

_DIGITS = ("0", "#", "?")
_PADDING = {"0": "0", "#": "", "?": ""}


def stored_number(text: str) -> Decimal:
    """Past 15 digits a fraction is binary noise. A whole number may be an id, and keeps them."""
    return Decimal(text if text.isdigit() else f"{float(text):.15g}")


def formatted(number: Decimal, code: str, *, from_1904: bool = False) -> str:
    if code == "General" or not number.is_finite() or abs(number.adjusted()) > 20:
        return plain(number)
    section, sign = section_for(number, code)
    if section.is_time:
        return formatted_time(number, section.tokens, from_1904)
    try:
        shown, is_exact = _number(abs(number), section.tokens)
    except ArithmeticError:  # more digits than a decimal holds
        return plain(number)
    rounds_to_zero = not re.search("[1-9]", shown)
    shown = ("" if rounds_to_zero else sign) + " ".join(shown.split())
    hides_the_sign = number < 0 and not re.search("[-−(]", shown)
    if is_exact and not hides_the_sign:
        return shown
    return with_exact(shown, f"{plain(number * 100)}%" if "%" in section.tokens else plain(number))


def _number(number: Decimal, tokens: tuple[str, ...]) -> tuple[str, bool]:
    """The text, and whether the number can be read back from it."""
    if "general" in tokens:
        return literal(tuple(plain(number) if t == "general" else t for t in tokens)), True
    if not (_places(tokens).whole or _places(tokens).decimal):
        return literal(tokens), False
    number *= 100 ** tokens.count("%")
    for index, token in enumerate(tokens):
        if token in ("E+", "E-", "e+", "e-"):
            return _scientific(number, tokens[:index], token, tokens[index + 1 :])
        if token == "/" and index and tokens[index - 1] in _DIGITS and "?" in tokens:
            return _fraction(number, tokens[:index], tokens[index + 1 :])
    return _decimal(number, tokens)


@dataclass(frozen=True)
class _Places:
    """Where a format's digits go, as indexes into its tokens."""

    point: int
    whole: list[int]
    decimal: list[int]
    is_grouped: bool
    divisor: int
    literals: list[str]
    """What each other token shows."""


@cache
def _places(tokens: tuple[str, ...]) -> _Places:
    point = tokens.index(".") if "." in tokens else len(tokens)
    digits = [index for index, token in enumerate(tokens) if token in _DIGITS]
    whole = [index for index in digits if index < point]
    commas = [index for index, token in enumerate(tokens) if token == ","]
    grouping = [index for index in commas if whole and whole[0] < index < whole[-1]]
    # Each comma straight after the last digit divides by a thousand.
    after_digits = range(max(digits, default=0) + 1, len(tokens))
    scaling = list(takewhile(commas.__contains__, after_digits))
    unseen = {*digits, *grouping, *scaling}
    literals = ["" if index in unseen else literal((t,)) for index, t in enumerate(tokens)]
    return _Places(
        point, whole, digits[len(whole) :], bool(grouping), 1000 ** len(scaling), literals
    )


def _decimal(number: Decimal, tokens: tuple[str, ...]) -> tuple[str, bool]:
    places = _places(tokens)
    step = Decimal(1).scaleb(-len(places.decimal))
    rounded = (number / places.divisor).quantize(step, ROUND_HALF_UP)
    whole, _, decimals = f"{rounded:f}".partition(".")
    shown = places.literals.copy()

    decimals = decimals.rstrip("0")
    for order, index in enumerate(places.decimal):
        shown[index] = decimals[order : order + 1] or _PADDING[tokens[index]]
    has_decimals = bool(places.decimal and shown[places.decimal[0]])
    if places.point < len(tokens) and not has_decimals:
        shown[places.point] = ""

    digits = whole.lstrip("0").zfill([tokens[index] for index in places.whole].count("0"))
    if number and not digits and not has_decimals:
        digits = "0"
    pieces = list(digits)
    if places.is_grouped:
        for index in range(len(pieces) - 4, -1, -3):
            pieces[index] += ","
    # Each place takes one digit, from the right, and the first takes all that are left.
    for index in places.whole[:0:-1]:
        shown[index] = pieces.pop() if pieces else ""
    first = places.whole[0] if places.whole else places.point
    if first < len(tokens):
        shown[first] = "".join(pieces) + shown[first]
    return "".join(shown), rounded == number and bool(digits or has_decimals)


def _scientific(
    number: Decimal, mantissa: tuple[str, ...], marker: str, power: tuple[str, ...]
) -> tuple[str, bool]:
    whole = mantissa[: mantissa.index(".")] if "." in mantissa else mantissa
    step = max(sum(token in _DIGITS for token in whole), 1)
    exponent = number.adjusted() // step * step if number else 0
    digits, is_exact = _decimal(number.scaleb(-exponent), mantissa)
    sign = "-" if exponent < 0 else marker[1].strip("-")
    return f"{digits}{marker[0]}{sign}{_decimal(Decimal(abs(exponent)), power)[0]}", is_exact


def _fraction(number: Decimal, before: tuple[str, ...], after: tuple[str, ...]) -> tuple[str, bool]:
    lead = re.match(r"[^0#?]*", literal(before))
    below = re.match(r"([\d#?]*)(.*)", literal(after), re.DOTALL)
    assert lead and below  # both patterns match any text
    if below[1].isdigit() and int(below[1]):
        denominator = int(below[1])
    else:
        denominator = Fraction(number).limit_denominator(10 ** len(below[1]) - 1 or 1).denominator
    numerator = int((number * denominator).to_integral_value(ROUND_HALF_UP))
    is_exact = numerator == number * denominator
    whole, rest = divmod(numerator, denominator)
    has_whole_part = re.search(r"[0#?][^0#?]+[0#?]", literal(before))
    if not rest:
        shown = str(whole)
    elif whole and has_whole_part:
        shown = f"{whole} {rest}/{denominator}"
    else:
        shown = f"{numerator}/{denominator}"
    return f"{lead[0]}{shown}{below[2]}", is_exact
