"""The judge marks statements, and code checks what it cites."""

import json

import pytest

from engine.judging.claims import check_claims
from engine.judging.evidence import WorkToJudge, gather
from engine.records.claims import SourceLine
from engine.records.observations import Observation
from engine.records.runs import FileChange

RAIN = Observation(1, "read_file", '{"path": "rain.csv"}', "year,days\n2013,60\n2014,3\n2015,31\n")
SCRIPT = Observation(
    2,
    "run_shell",
    json.dumps({"command": 'echo "a"\npython n.py'}),
    "9",
    scripts={"n.py": "print(9)"},
)
DIFF = FileChange("a.py", "modified", "@@ -1,2 +1,2 @@\n-old()\n+if new:\n+    stop()")
EVIDENCE = gather(
    WorkToJudge(
        "Count.", "2013 had 60 days. 2014 had 5.", changes=[DIFF], observations=[RAIN, SCRIPT]
    ),
    30_000,
)


def mark(statement=2, mark="contradicted", observations=(1,), quote=""):
    return {
        "statement": statement,
        "mark": mark,
        "observations": list(observations),
        "quote": quote,
    }


@pytest.mark.parametrize(
    ("cited", "quote", "kept", "source"),
    [
        (1, "2014,3", "2014,3", SourceLine("2014,3", 1, number=3)),
        ("1", "2014,3 2015,31", "2014,3 2015,31", SourceLine("2014,3", 1, number=3)),
        (1, r"2014,3\n2015", "2014,3\n2015", SourceLine("2014,3", 1, number=3)),
        (2, "print(9)", "print(9)", SourceLine("print(9)", 2)),
        (2, r"echo \"a\"", r"echo \"a\"", SourceLine(SCRIPT.arguments, 2)),
        ("a.py", "-old()", "-old()", SourceLine("-old()", file="a.py", number=2)),
        (
            "a.py",
            "if new:\n    stop()",
            "if new:\n    stop()",
            SourceLine("if new:", None, "a.py", 3),
        ),
    ],
)
def test_a_quotation_that_occurs_in_what_is_cited_locates_its_line(cited, quote, kept, source):
    [claim] = check_claims([mark(observations=[cited], quote=quote)], EVIDENCE)
    assert (claim.statement.text, claim.quote, claim.source) == ("2014 had 5.", kept, source)


@pytest.mark.parametrize(
    ("cited", "quote"),
    [([1], "2014,4"), ([2], "2014,3"), ([], "2014,3"), ([1], "2013,6"), ([1], 3)],
)
def test_any_other_quotation_is_dropped_and_the_mark_stays(cited, quote):
    [claim] = check_claims([mark(observations=cited, quote=quote)], EVIDENCE)
    assert (claim.mark, claim.quote) == ("contradicted", "")


def test_matching_words_find_the_line_but_never_decide_the_mark():
    first, second = check_claims([mark(2, "shown"), mark(1, "unshown")], EVIDENCE)
    assert (first.mark, first.source.text) == ("unshown", "2013,60")
    assert (second.mark, second.source.text) == ("shown", "2014,3")


def test_citations_of_what_does_not_exist_are_dropped():
    [claim] = check_claims(
        [mark(observations=[7, 1, 1, "b.py", "a.py", True, None, [2]])], EVIDENCE
    )
    assert (claim.observations, claim.files) == ((1,), ("a.py",))


@pytest.mark.parametrize(
    "marks", [None, "2", {"2": "shown"}, [2], [{}], [mark(3)], [mark(True)], [mark(mark=["shown"])]]
)
def test_malformed_marks_are_dropped(marks):
    assert check_claims(marks, EVIDENCE) == ()


def test_a_statement_marked_twice_keeps_the_worse_mark():
    [claim] = check_claims([mark(mark="shown"), mark(), mark(mark="unshown")], EVIDENCE)
    assert claim.mark == "contradicted"


@pytest.mark.parametrize(
    ("quote", "line"), [("days 2013,60", "year,days"), ("3", "2014,3"), ("", "2013,60")]
)
def test_a_files_line_numbers_neither_hide_a_quotation_nor_count_as_figures(quote, line):
    numbered = Observation(1, "read_file", "{}", "1→year,days\n2→2013,60\n3→\n4→2014,3\n")
    evidence = gather(WorkToJudge("Count.", "60 in 2013.", observations=[numbered]), 30_000)
    [claim] = check_claims([mark(1, "shown", quote=quote)], evidence)
    assert (claim.quote, claim.source.text) == (quote, line)
