import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.errors import ToolError
from engine.tools.paging import TEXTS_KEPT, RecentTexts, page

LINES = st.lists(st.integers(0, 900).map(lambda length: ("abé\r" * 300)[:length]), max_size=12)


@given(LINES)
def test_following_the_footers_gives_back_the_whole_text(lines):
    text = "\n".join([*lines, "x" * 501])
    read, place = "", {"line": 1}
    while place:
        shown = page(text, 500, **place)
        assert len(shown) <= 500
        body, _, footer = shown.rpartition("\n")
        place = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", footer)}
        read += body if "column" in place else body + "\n"
    assert read == text + "\n"


@pytest.mark.parametrize("text", ["", "a\r\nb\r\n", "no ending", "x" * 500])
def test_a_text_that_fits_is_unchanged(text):
    assert page(text, 500) == text


def test_a_range_of_lines_says_where_it_is():
    assert (
        page("a\nb\nc\nd\n", 500, line=2, lines=2) == "b\nc\n[Lines 2-3 of 4. Go on with line=4.]"
    )


@pytest.mark.parametrize("place", [{"line": 0}, {"line": 3}, {"column": 9}, {"lines": 0}])
def test_a_place_outside_the_text_is_an_error(place):
    with pytest.raises(ToolError, match=r"count from 1|There is no"):
        page("a\nb\n", 500, **place)


def test_only_the_latest_texts_are_kept():
    recent = RecentTexts()
    for key in range(TEXTS_KEPT + 1):
        recent.keep(key, "text", "label")
    assert list(recent) == list(range(1, TEXTS_KEPT + 1))
