from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from geode_tui.views.markdown import MarkdownRenderer, MarkdownStream
from geode_tui.views.rows import line_starts, row
from geode_tui.workbench.actions.keymap import check_keymap

PIECES = ["x" * 37, " ", "e\u0301", "❤️", "👩\u200d👩\u200d👧", "語", "ที่", "\u0301" * 9, "word "]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.integers(8, 80))
def test_wrapping_loses_nothing_and_fits_the_width(text, width):
    starts = [*line_starts(row(text), width), len(text)]
    lines = [text[start:end] for start, end in pairwise(starts)]
    assert "".join(lines) == text
    assert all(cell_len(line.rstrip(" ")) <= width for line in lines)


def shown(text, width=76):
    return [line.text for line in MarkdownRenderer(width=width).whole(text)]


def with_role(text, role, highlights=()):
    rows = MarkdownRenderer(width=30).whole(text, highlights)
    return [piece for each in rows for piece, roles in each.spans if role in roles.split()]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("# Title\n- **bold `code`** <!-- note -->", ["Title", "• bold code <!-- note -->"]),
        ("[link](http://a.example 'why')", ["link (http://a.example 'why')"]),
        ("> **over\n> two** lines", ["▎ over", "▎ two lines"]),
        ("```\n~~~\nf(**kw**)\n```", ["── ", "~~~", "f(**kw**)", "── "]),
        ("2*3*4 in __init__.py, a/*.py b/*.js, ~~old~~ &amp; C:\\_x", None),
        ("[hidden]: http://a.example\n<div hidden>x</div>", None),
    ],
)
def test_markdown_hides_nothing_but_its_own_signs(text, lines):
    assert shown(text) == (lines or text.split("\n"))


MARKDOWN = ["a", "7", " ", "\n", "\r", "\\", *"*_`|>#[]()", "~~", "```", "\n- ", "\n|-|\n", "---"]


@given(st.lists(st.sampled_from(MARKDOWN), max_size=40).map("".join))
def test_no_letter_or_figure_is_lost_and_a_highlight_keeps_to_its_text(text):
    marks = [(at, at + 1, "mark") for at, sign in enumerate(text) if sign == "7"]
    assert "".join(shown(text)).count("a") == text.count("a")
    assert set("".join(with_role(text, "mark", marks))) == set("7" * len(marks))


def test_code_is_coloured_by_its_language():
    assert with_role("```py\ndef f(): return 'x'\n```", "keyword") == ["def", "return"]


def test_a_table_keeps_its_alignment_wraps_a_long_cell_and_shows_an_extra_one():
    table = "| Name | Owed |\n|---|--:|\n| Harbour Books of Leith | 12 |"
    assert shown(table, 21)[2:] == ["Harbour Books  │   12", "of Leith       │ " + "    "]
    assert shown(table, 10) == ["Name  Harbour Books of Leith", "Owed  12"]
    assert "unpaid" in shown(table + " unpaid |")[2]


def test_a_stream_ends_as_the_whole_text_is_shown():
    code = "\n\n".join(f"x{number} = 2 * {number} * 3" for number in range(30))
    table = "\n".join(f"| {number} | b |" for number in range(10, 50))
    text = f"## Plan\n\n```python\n{code}\n```\n\n| No | A |\n|--:|---|\n{table}\n\n**Done.**"
    stream = MarkdownStream(MarkdownRenderer())
    for line in text.split("\n"):
        stream.add([line])
    assert stream.rows == MarkdownRenderer().whole(text)


@pytest.mark.parametrize(
    ("wanted", "keymap"),
    [
        (
            {"back": "Esc", "show_review": "Ctrl+B"},
            {"back": "escape", "show_review": "ctrl+b", "toggle_details": "unbound_toggle_details"},
        ),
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
