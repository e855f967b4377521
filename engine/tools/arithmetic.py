"""Exact arithmetic on fractions, so that 0.1 + 0.2 is 0.3."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from engine.base.errors import ToolError
from engine.base.text import shorten
from engine.tools.tool import tool
from engine.tools.traits import Traits

LONGEST_EXPRESSION = 50_000
MOST_DIGITS = 100_000
MOST_WORK = 5 * MOST_DIGITS
"""Digits in all the steps together. It bounds the time, since a thread cannot be stopped."""
EXACT_DIGITS = 200
ROUNDED_DIGITS = 20
ROOT_DIGITS = 60

_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_OF_ONE: dict[str, Callable[[Fraction], Fraction | int]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
}
_OF_MANY: dict[str, Callable[[list[Fraction]], Fraction]] = {"min": min, "max": max}
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})
_STRAY = re.compile(r"[^\w .,+*/%()\[\]-]|\d\.?(?!e[+-]?\d)[a-z]+", re.ASCII | re.IGNORECASE)
_SYNTAX = (
    "Use plain numbers, + - * / // % ** and round(x, places), sqrt, abs, floor, ceil, min, max, "
    "sum or mean."
)
_TOO_LARGE = f"Refused: this needs numbers of more than {MOST_DIGITS:,} digits."


@tool(traits=Traits(reads="nothing", writes="nothing", asks=False))
def calculate(expression: str) -> str:
    """Exact arithmetic: + - * / // % **, round, sqrt, abs, floor, ceil, min, max, sum, mean."""
    source = _unambiguous(expression)
    calculation = _Calculation(source)
    try:
        value = calculation.value(ast.parse(source, mode="eval").body)
    except SyntaxError:
        raise ToolError(f"That is not an arithmetic expression. {_SYNTAX}") from None
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except (RecursionError, MemoryError):
        raise ToolError("The expression is too deep. Add many numbers with sum(a, b).") from None
    as_read = shorten(source.replace(",", ", "), 200)
    return f"{as_read} = {_written(value, calculation.exact)}"


def _unambiguous(expression: str) -> str:
    """The expression on one line, once nothing in it can be taken in two ways."""
    if len(expression) > LONGEST_EXPRESSION:
        raise ToolError(f"An expression can be {LONGEST_EXPRESSION:,} characters long at most.")
    source = " ".join(expression.translate(_SIGNS).split())
    if stray := _STRAY.search(source):
        raise ToolError(f"{stray[0]!r} has no meaning here. {_SYNTAX}")
    if comma := re.search(r"\d{1,3},\d{2,3}(?!\d)", source):
        raise ToolError(
            f"{comma[0]} could be one number or two. Write one number as 1234.50, "
            "and put a space after a comma between numbers."
        )
    if re.search(r"%(?! ?[\w.(])", source):
        raise ToolError("% is the remainder. Write 15% as 0.15.")
    return source


class _Calculation:
    def __init__(self, source: str) -> None:
        self.exact = True
        self._source = source
        self._work = 0.0

    def value(self, node: ast.expr) -> Fraction:
        match node:
            case ast.Constant(int(number)) if not isinstance(number, bool):
                return self._counted(number)
            case ast.Constant(float()):
                return self._counted(_literal(self._text(node)))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.value(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return -self.value(operand)
            case ast.BinOp(left, ast.Pow(), right):
                return self._counted(self._power(self.value(left), self.value(right)))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return self._counted(_OPERATORS[type(sign)](self.value(left), self.value(right)))
            case ast.Call(ast.Name(name), [ast.List(items) | ast.Tuple(items)], []) | ast.Call(
                ast.Name(name), items, []
            ):
                return self._counted(self._call(name, [self.value(item) for item in items]))
        raise ToolError(f"Cannot calculate {shorten(self._text(node), 40)}. {_SYNTAX}")

    def _text(self, node: ast.expr) -> str:
        return self._source[node.col_offset : node.end_col_offset]

    def _counted(self, number: Fraction | int) -> Fraction:
        value = Fraction(number)
        digits = _digits(value)
        self._work += digits
        if digits > MOST_DIGITS or self._work > MOST_WORK:
            raise ToolError(_TOO_LARGE)
        return value

    def _call(self, name: str, values: list[Fraction]) -> Fraction | int:
        match name, values:
            case "round", [value]:
                return _round_half_up(value, 0)
            case "round", [value, places] if places.denominator == 1:
                return _round_half_up(value, places.numerator)
            case "sqrt", [value]:
                return self._power(value, Fraction(1, 2))
            case (("sum" | "mean"), [total, *others]):
                for value in others:
                    total = self._counted(total + value)
                return total if name == "sum" else total / len(values)
            case _, [value] if name in _OF_ONE:
                return _OF_ONE[name](value)
            case _, [_, *_] if name in _OF_MANY:
                return _OF_MANY[name](values)
        raise ToolError(f"Cannot calculate {shorten(name, 40)} of those values. {_SYNTAX}")

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if abs(exponent) * Fraction(_digits(base)) > MOST_DIGITS:
            raise ToolError(_TOO_LARGE)
        if exponent.denominator == 1 or base == 0:
            return base**exponent.numerator
        if base < 0:
            raise ToolError("A negative number has no root or fractional power here.")
        degree = exponent.denominator
        if degree <= ROOT_DIGITS:
            root = _near_power(base, Fraction(1, degree))
            if root**degree == base:
                return root**exponent.numerator
        self.exact = False
        return _near_power(base, exponent)


def _literal(text: str) -> Fraction:
    """Read from the text, since Python has already rounded the literal to binary."""
    number = Decimal(text, decimal.Context(traps=[]))
    if not number.is_finite() or abs(number.adjusted()) > MOST_DIGITS:
        raise ToolError(_TOO_LARGE)
    return Fraction(number)


def _digits(value: Fraction) -> float:
    return math.log10(max(abs(value.numerator), value.denominator))


def _round_half_up(value: Fraction, places: int) -> Fraction:
    """Halves go away from zero, as on an invoice."""
    if abs(places) > MOST_DIGITS:
        raise ToolError(_TOO_LARGE)
    scale = Fraction(10) ** places
    size = math.floor(abs(value) * scale + Fraction(1, 2)) / scale
    return size if value >= 0 else -size


def _near_power(base: Fraction, exponent: Fraction) -> Fraction:
    spare = decimal.Context(prec=2 * ROOT_DIGITS)
    power = spare.power(_decimal(base, spare), _decimal(exponent, spare))
    return Fraction(decimal.Context(prec=ROOT_DIGITS).plus(power))


def _decimal(value: Fraction, precision: decimal.Context) -> Decimal:
    return precision.divide(value.numerator, value.denominator)


def _written(value: Fraction, exact: bool) -> str:
    precision = decimal.Context(prec=EXACT_DIGITS)
    number = _decimal(value, precision)
    note = ""
    if not exact or precision.flags[decimal.Inexact]:
        number = _decimal(value, decimal.Context(ROUNDED_DIGITS, decimal.ROUND_HALF_UP))
        note = " (rounded)"
    number = precision.normalize(number)
    plain = abs(number.adjusted()) < (ROUNDED_DIGITS if note else EXACT_DIGITS)
    return f"{number:{'f' if plain else 'e'}}{note}"
