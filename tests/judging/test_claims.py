import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.judging.claims import check_claims
from engine.records.observations import Observation
from engine.records.runs import FileChange
from engine.tools.finding import search_files


def seen(output, tool="read_file", source="tool", result="ok", **arguments):
    return Observation(1, tool, json.dumps(arguments), output, result, source)


def marks(answer, *observations, request="", changes=()):
    return {c.text: c.mark for c in check_claims(answer, changes, [request], observations)}


@pytest.mark.parametrize(
    ("claim", "shown"),
    [
        ("1,234.50", "total 1234.5"),
        ("1234.5", "total: $1,234.50."),
        ("345", "bolt,12,345,steel"),
        ("100", "100.0%"),
        ("5", "change: -5"),
        ("-5", "change: -5.0"),
        ("0.5", "p = .50"),
        ("3.11.7", "Python 3.11.7"),
        ("2:30 PM", "2026-01-05 14:30:00"),
        ("14 November 2026", "due,2026-11-14,x"),
        ("Nov 14th", "2026-11-14T09:00"),
        ("2026-11-14", "on November 14, 2026"),
        ("src/app/main.py", "./src/app/main.py:12: error"),
        ("https://example.org/a_(b)", "see https://example.org/a_(b)/ for more"),
        ('"not my circus"', "He said: Not my\n  circus."),
    ],
)
def test_a_claim_is_seen_however_it_is_spelled(claim, shown):
    assert marks(f"It was {claim}, they say.", seen(shown)) == {claim: "seen"}


@pytest.mark.parametrize(
    ("claim", "shown"),
    [
        ("234", "total 1,234 units"),
        ("10", "100 and 1.0 and 10.5"),
        ("-5", "change: 5, range 3-5"),
        ("14", "due 2026-11-14"),
        ("14 November 2025", "2026-11-14"),
        ("main.py", "domain.py and main.pyc"),
        ("https://example.org/a", "https://example.org/about https://example.org/a/b"),
    ],
)
def test_a_lookalike_is_not_evidence(claim, shown):
    assert marks(f"It was {claim}.", seen(shown)) == {claim: "unseen"}


def test_list_numbers_names_and_plain_words_are_not_claims():
    assert marks("1. Use sha256 and/or v2, e.g. today.\n2) It's fine.") == {}


def test_json_in_an_answer_has_figures_but_no_quotations():
    assert marks('{"total_fare": 255, "status": "all paid"}') == {"255": "unseen"}


def test_a_figure_from_the_request_is_marked_as_such():
    assert marks("Budget 400, spent 380.", seen("380"), request="I have 400") == {
        "400": "request",
        "380": "seen",
    }


@pytest.mark.parametrize(
    "observations",
    [
        [seen("4966", "run_shell", command="echo 4966")],
        [seen("4966 = 4966", "calculate", expression="4966")],
        [seen("4966 passed", source="draft", path="r.md")],
        [seen("r.md:1: 4966 passed [draft]", "search_files", query="passed")],
        [seen("No file 4966", result="failed", path="4966")],
        [
            seen("Wrote r.md", "write_file", "draft", content="4966 passed\n"),
            seen("  1\t4966 passed", "run_shell", command="cat -n r.md"),
        ],
        [
            seen("", "run_shell", command="echo 4966 > n"),
            seen("4966\n[Exit code 0]", "run_shell", command="cat n"),
        ],
    ],
)
def test_the_agents_own_arguments_and_writing_are_not_evidence(observations):
    assert marks("All 4966 passed.", *observations) == {"4966": "unseen"}


async def test_a_search_that_finds_nothing_does_not_confirm_its_own_query(context):
    result = await search_files.run(context, {"query": "4966"})
    assert marks("All 4966.", seen(result.text, "search_files", query="4966")) == {"4966": "unseen"}


def test_the_source_is_the_line_most_like_the_sentence():
    [claim] = check_claims(
        "7 tests failed.", [], [], [seen("7 apples\nok\n7 failed tests\n7 pears")]
    )
    assert (claim.source_line, claim.line_number) == ("7 failed tests", 3)


def test_an_unseen_figure_is_shown_beside_the_real_output():
    [claim] = check_claims(
        "All 4966 passed.", [], [], [seen("start 1\n4985 of 4992 passing\nend 2")]
    )
    assert (claim.mark, claim.source_line) == ("unseen", "4985 of 4992 passing")


def test_only_what_the_run_added_to_a_report_is_checked():
    diff = "@@ -1,2 +1,2 @@\n kept 11\n-old 22\n+new 33"
    changes = [FileChange("r.md", "modified", diff), FileChange("a.py", "added", "+x = 44")]
    [claim] = check_claims("", changes, [], [])
    assert (claim.text, claim.file, diff[claim.start :]) == ("33", "r.md", "33")


FRAGMENTS = [*'-−.,:/ \n"“”٣²İ', "0", "12", "2024", "May ", "pm", "a.txt", "https://", "9" * 5000]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)


@given(texts, texts)
def test_every_claim_in_any_text_stands_where_it_is_said_to(answer, output):
    for claim in check_claims(answer, (), [], [seen(output), seen(answer)]):
        assert answer[claim.start :].startswith(claim.text)
