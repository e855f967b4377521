import asyncio
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.errors import ToolError
from engine.tools.arithmetic import calculate


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1+0.2", "0.3"),
        ("1/3*3", "1"),
        ("1/8", "0.125"),
        ("2/3", "0.66666666666666666667 (rounded)"),
        ("10**30/3", "3.3333333333333333333e+29 (rounded)"),
        ("0.1234567890123456789012345 * 10", "1.234567890123456789012345"),
        ("2**100", "1267650600228229401496703205376"),
        ("2^10 + 1", "1025"),
        ("2**-2", "0.25"),
        ("-2**2", "-4"),
        ("-7 // 2", "-4"),
        ("7.5 % 2", "1.5"),
        ("6 × 7 − 4 ÷ 2", "40"),
        ("1_000 + 1e3\n + .5", "2000.5"),
        ("5 - 5.0", "0"),
        ("round(2.675,2)", "2.68"),
        ("round(2.5)", "3"),
        ("round(-2.5)", "-3"),
        ("round(1250, -2)", "1300"),
        ("round(1000 * (1 + 0.05/365)**10950, 2)", "4481.23"),
        ("sum(19.99, 5.01, -0.5)", "24.5"),
        ("sum([0.1, 0.2])", "0.3"),
        ("mean(1, 2, 6)", "3"),
        ("max(1, 234.50) - min(abs(-3), floor(2.9), ceil(2.1))", "232.5"),
        ("sqrt(2.25)", "1.5"),
        ("27**(2/3)", "9"),
        ("sqrt(2)", "1.4142135623730950488 (rounded)"),
        ("sqrt(2)**2", "2 (rounded)"),
        ("1**(10**100)", "1"),
        (f"sum({', '.join(['0.01'] * 5000)})", "50"),
    ],
    ids=lambda value: value[:30],
)
async def test_results_are_exact_or_say_that_they_are_rounded(call, expression, result):
    assert (await call(calculate, expression=expression)).endswith(f" = {result}")


async def test_the_result_shows_how_commas_were_read(call):
    assert await call(calculate, expression="sum(1,5)") == "sum(1, 5) = 6"


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1,234.50 + 1", "one number or two"),
        ("sum(1,234.50, 10)", "one number or two"),
        ("sum(1.234,50)", "one number or two"),
        ("max(1,23,456)", "one number or two"),
        ("1,5 + 1", "Cannot calculate"),
        ("1 234.50", "not an arithmetic expression"),
        ("200 * 15% + 3", "Write 15% as 0.15"),
        ("$5 + 1", "'\\$' has no meaning"),
        ("5 # + 1", "'#' has no meaning"),
        ("", "not an arithmetic expression"),
        ("1/0", "Division by zero"),
        ("0**-0.5", "Division by zero"),
        ("sqrt(-1)", "negative"),
        ("True + 1", "Cannot calculate True"),
        ("5k + 1", "'5k' has no meaning"),
        ("exit(1)", "Cannot calculate exit"),
        ("(1).real", "Cannot calculate"),
        ("sum()", "Cannot calculate"),
        ("round(1, 0.5)", "Cannot calculate"),
        ("9**9**9", "digits"),
        ("0.5**-1e9", "digits"),
        ("1e999999999", "digits"),
        ("1e99999999999999999999999", "digits"),
        ("round(1, 10**9)", "digits"),
        ("10**90000 * 10**90000", "digits"),
        ("+".join(["7**90000"] * 100), "digits"),
        ("+".join(["1"] * 20_000), "sum"),
        ("1" * 60_000, "characters long at most"),
    ],
    ids=lambda value: value[:30],
)
async def test_what_is_ambiguous_or_too_large_is_refused_with_its_cause(call, expression, cause):
    with pytest.raises(ToolError, match=cause):
        await call(calculate, expression=expression)


@given(st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=20))
def test_sums_of_money_agree_with_decimal(amounts):
    expression = " + ".join(map(str, amounts))
    result = asyncio.run(calculate.run(None, {"expression": expression}))
    assert Decimal(result.text.rpartition(" = ")[2]) == sum(amounts)
