"""What a diff draws is what the patch does, at any width and from either source."""

import difflib
import random

import pytest
from rich.cells import cell_len

from engine.records.runs import FileChange
from geode_tui.views.diff.colours import changed_words
from geode_tui.views.diff.drawing import Drawing
from geode_tui.views.diff.file_diff import FileDiff
from geode_tui.views.diff.layout import Layout
from geode_tui.views.diff.stored import StoredComparison


def file_diff(old, new):
    diff = "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])
    return FileDiff(FileChange("a.py", "modified", diff), StoredComparison(diff))


@pytest.mark.parametrize("split", [False, True])
def test_every_changed_line_is_laid_out_once_with_its_own_number(split):
    rng = random.Random(1)
    for _ in range(200):
        old = [f"-- @@ {number}" for number in range(rng.randrange(30))]
        new = [line for line in old if rng.random() > 0.15]
        for number in range(rng.randrange(4)):
            new.insert(rng.randint(0, len(new)), f"++ {number}")
        file = file_diff(old, new)
        layout = Layout(file, {}, split=split)
        lines = [layout.line(place) for place in range(len(layout))]
        changed = [line for line in lines if line.block.kind == "changed"]
        removed = [line.old for line in changed if line.old is not None]
        added = [line.new for line in changed if line.new is not None]
        assert [t for n, t in enumerate(old) if n not in removed] == [
            t for n, t in enumerate(new) if n not in added
        ]
        assert [file.compared.new.line(n) for n in added] == [new[n] for n in added]
        assert [layout.find(line) for line in lines] == list(range(len(lines)))


@pytest.mark.parametrize("split", [False, True])
def test_a_long_line_wraps_with_nothing_lost_and_nothing_hidden(split):
    text = "x = '日本語のテキスト\u202e\x1b[2J' +\t" * 6 + "END"
    file = file_diff(["x = 1"], [text])
    layout = Layout(file, {}, split=split)
    for width in range(40, 60):
        rows = Drawing(file, layout, width, tallest=50).rows(len(layout) - 1)
        assert {cell_len(each.text) for each in rows[:-1]} == {width}
        code = "".join(t for each in rows for t, roles in each.spans if "plus" in roles)
        assert (
            "".join(code.replace("↳", "").split())
            == "+" + "x='日本語のテキスト<202e>␛[2J'+" * 6 + "END"
        )


def test_a_line_too_long_for_the_screen_says_so():
    file = file_diff([], ["word " * 100_000])
    drawing = Drawing(file, Layout(file, {}, split=False), 80, tallest=5)
    assert drawing.is_cut(2) and "shows all of this line" in drawing.rows(2)[4].text


def test_a_changed_figure_is_marked_whole():
    text = "The total is 2,365.00 in all."
    [(start, end, _)] = changed_words(text, "The total is 2,356.00 in all.", "word")
    assert text[start:end] == "2,365.00"
