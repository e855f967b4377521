"""A spreadsheet's number as its format code shows it, followed by whatever the format hides.

Separators and the names of months are English, since a file does not say which its author saw.
"""

import re
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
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
    if not any(token in _DIGITS for token in tokens):
        return literal(tokens), False
    number *= 100 ** tokens.count("%")
    for index, token in enumerate(tokens):
        if token.upper() in ("E+", "E-"):
            return _scientific(number, tokens[:index], token, tokens[index + 1 :])
        if token == "/" and index and tokens[index - 1] in _DIGITS and "?" in tokens:
            return _fraction(number, tokens[:index], tokens[index + 1 :])
    return _decimal(number, tokens)


def _decimal(number: Decimal, tokens: tuple[str, ...]) -> tuple[str, bool]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    whole_places = [index for index in places if index < point]
    decimal_places = places[len(whole_places) :]
    commas = [index for index, token in enumerate(tokens) if token == ","]
    grouping = [i for i in commas if whole_places and whole_places[0] < i < whole_places[-1]]
    # Each comma straight after the last digit divides by a thousand.
    after_digits = range(max(places, default=0) + 1, len(tokens))
    scaling = list(takewhile(commas.__contains__, after_digits))
    rounded = (number / 1000 ** len(scaling)).quantize(
        Decimal(1).scaleb(-len(decimal_places)), ROUND_HALF_UP
    )
    whole, _, decimals = f"{rounded:f}".partition(".")
    shown = ["" if index in grouping + scaling else token for index, token in enumerate(tokens)]

    decimals = decimals.rstrip("0")
    for order, index in enumerate(decimal_places):
        shown[index] = decimals[order : order + 1] or _PADDING[tokens[index]]
    if point < len(tokens) and not any(shown[index] for index in decimal_places):
        shown[point] = ""

    digits = whole.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
    if not digits and not any(shown[index] for index in decimal_places) and number:
        digits = "0"
    pieces = [
        f"{digit}," if grouping and power and power % 3 == 0 else digit
        for power, digit in enumerate(reversed(digits))
    ]
    for power, index in enumerate(reversed(whole_places)):
        taken = pieces[power:] if index == whole_places[0] else pieces[power : power + 1]
        shown[index] = "".join(reversed(taken))
    if not whole_places and point < len(tokens):
        shown[point] = digits + shown[point]
    has_digits = any(shown[index] for index in places)
    return literal(tuple(shown)), rounded == number and has_digits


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
