"""Cutting answers and reports into statements."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.judging.statements import StatementFinder
from engine.records.runs import FileChange


def cut(answer, *changes, most=60):
    return [item.text for item in StatementFinder(answer, changes).at_most(most).items]


def added(path, *lines):
    return FileChange(path, "added", "\n".join(["@@ -0,0 +1 @@", *(f"+{x}" for x in lines)]))


@pytest.mark.parametrize(
    ("answer", "statements"),
    [
        ("It had 3. sales.csv is gone! Why?", ["It had 3.", "sales.csv is gone!", "Why?"]),
        (
            "It is 1.5, e.g. in v2.1. Dr. Lee agrees.",
            ["It is 1.5, e.g. in v2.1.", "Dr. Lee agrees."],
        ),
        (
            '**Done.** It says "no." Run `a. b` now.',
            ["**Done.**", 'It says "no."', "Run `a. b` now."],
        ),
        ("売上は3件です。返品は「なし。」以上", ["売上は3件です。", "返品は「なし。」", "以上"]),
        ("यह तीन है। वह चार है।", ["यह तीन है।", "वह चार है।"]),
        ("# Title\n\n1. One. Two.\n2.\n- [x] Three\n---", ["Title", "One.", "Two.", "Three"]),
        (
            "A line that was\nwrapped by hand.\nNext.",
            ["A line that was\nwrapped by hand.", "Next."],
        ),
        ("| A | B |\n|---|--:|\n| 1. x | 2 |\n| y | 3 |", ["| 1. x | 2 |", "| y | 3 |"]),
        ("Run:\n```sh\na. b\n\n| c\n```\nThen stop.", ["Run:", "a. b\n\n| c", "Then stop."]),
    ],
)
def test_sentences_items_and_rows_are_statements(answer, statements):
    assert cut(answer) == statements


def test_only_what_was_added_to_a_report_is_a_statement():
    edited = FileChange("a.md", "modified", "@@ -1,2 +1,2 @@\n Kept.\n-Old.\n+New one. New two.")
    others = added("b.py", "x = 1"), added("requirements.txt", "rich"), added("c.CSV", "a. b,2")
    assert cut("Done.", edited, *others) == ["Done.", "a. b,2", "New one.", "New two."]


def test_a_long_report_is_grouped_and_leaves_the_answer_its_own_statements():
    rows = added("big.csv", *(f"row,{n}" for n in range(5000)))
    found = StatementFinder("One. Two.", [rows]).at_most(10)
    assert [item.text for item in found.items[:2]] == ["One.", "Two."]
    assert found.items[2].text.startswith("row,0") and found.items[-1].text.endswith("row,4999")
    assert found.note == "The 5,002 statements were put to the judge in 10 groups."


def test_reports_beyond_the_last_place_are_counted():
    reports = [added(f"{n}.md", "A fact.") for n in range(9)]
    assert (
        StatementFinder("One.", reports).at_most(6).note == "Those in 4 reports were not put to it."
    )


@given(st.text("ab1 .\n|-`#。", max_size=80), st.integers(1, 6))
def test_groups_are_in_order_and_cover_every_statement(answer, most):
    finder = StatementFinder(answer, [])
    every, groups = finder.at_most(1000).items, finder.at_most(most).items
    assert len(groups) == min(most, len(every))
    assert all(item.text == answer[item.start : item.end] for item in every)
    assert all(sum(g.start <= s.start and s.end <= g.end for g in groups) == 1 for s in every)
