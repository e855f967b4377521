from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.rows import row
from geode_tui.workbench.actions.keymap import check_keymap
from geode_tui.workbench.widgets.document import line_starts

PIECES = ["x" * 37, " ", "e\u0301", "❤️", "👩\u200d👩\u200d👧", "語", "ที่", "\u0301" * 9, "word "]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.integers(8, 80))
def test_wrapping_loses_nothing_and_fits_the_width(text, width):
    starts = [*line_starts(row(text), width), len(text)]
    lines = [text[start:end] for start, end in pairwise(starts)]
    assert "".join(lines) == text
    assert all(cell_len(line.rstrip(" ")) <= width for line in lines)


def shown(text, width=76):
    return [line.text for line in MarkdownRenderer(width=width).whole(text)]


def test_markdown_hides_nothing_but_its_own_signs():
    text = "# Title\n- **bold** [link](http://a.example) <!-- note --> 2*3*4"
    assert shown(text) == ["Title", "• bold [link](http://a.example) <!-- note --> 2*3*4"]


def test_code_is_left_as_it_is_until_its_own_fence():
    code = "```\n~~~\nf(**kw**)\n```"
    assert shown(code) == code.split("\n")


def test_a_table_is_aligned_or_if_too_wide_shown_a_record_at_a_time():
    table = "| Name | Owed |\n|---|---|\n| Harbour Books | 12 |"
    assert shown(table)[::2] == ["Name          │ Owed", "Harbour Books │ 12"]
    assert shown(table, 18) == ["Name  Harbour Books", "Owed  12"]


@pytest.mark.parametrize(
    ("wanted", "keymap"),
    [
        ({"back": "Esc", "show_review": "Ctrl+B"}, {"back": "escape", "show_review": "ctrl+b"}),
        (
            {"approve": "!, Z", "undo": ""},
            {"approve": "exclamation_mark,Z", "undo": "unbound_undo"},
        ),
        ({"approve": "r", "reject": "a"}, {"approve": "r", "reject": "a"}),
    ],
)
def test_keys_are_taken_as_people_write_them(wanted, keymap):
    assert check_keymap(wanted) == (keymap, [])


@pytest.mark.parametrize(
    ("wanted", "problem"),
    [
        ({"show_help": "ctrl+banana"}, "is not a key"),
        ({"reject": "j"}, "taken by next_run"),
        ({"show_loop": "ctrl+a"}, "taken by the task box"),
    ],
)
def test_a_bad_or_taken_key_is_skipped_with_the_reason(wanted, problem):
    keymap, [said] = check_keymap(wanted)
    assert keymap == {} and problem in said
