import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.redaction import Redactor
from engine.tools.prefilter import loosened
from engine.tools.query import Query

ONE_LINE, TWO_LINES = "k3y-ab12", "ab12\nk3y-"
ATOMS = [
    r"a",
    r"b",
    r"red",
    r"t",
    r":",
    r"\[",
    r"\]",
    r".",
    r"\w",
    r"\d",
    r"\s",
    r"\S",
    r"\W",
    r"[^a]",
    r"[A-z]",
    r"[ab]",
    r"(?=a)",
    r"(?<!b)",
]
ANCHORS = st.sampled_from(["^", "$", r"\b", r"\B"])
PATTERNS = st.recursive(
    st.sampled_from(ATOMS) | ANCHORS,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=4).map("".join)
        | st.builds("({}|{})".format, inner, inner)
        | st.builds("({}){}".format, inner, st.sampled_from(["*", "+", "?", "{2}"]))
    ),
    max_leaves=6,
)
TEXTS = st.lists(st.sampled_from(["a", "b", " ", "\n", ONE_LINE, TWO_LINES]), max_size=5)


@settings(max_examples=400)
@given(PATTERNS, TEXTS.map("".join), st.booleans())
def test_no_text_is_ruled_out_that_matches_once_redacted(pattern, text, match_case):
    query, redacted = Query(pattern, True, match_case), Redactor([ONE_LINE, TWO_LINES])(text)
    assert query.may_match(text, 5) or not list(query.lines_in(redacted, 5))


@pytest.mark.parametrize(
    ("pattern", "kept", "ruled_out"),
    [
        (r"\b[A-Z]{2}\d{4}\b", "AB1234", "AB123"),
        (r"password\s*=\s*\S+", "password = ", "password: x"),
        (r"(todo|fixme).*later", "fixme: later", "later, todo"),
        (r"(?<!un)safe|items\[0\]", "unsafe", "saf"),
    ],
)
def test_an_ordinary_regex_rules_text_out(pattern, kept, ruled_out):
    query = Query(pattern, True, False)
    assert query.may_match(kept, 5) and not query.may_match(ruled_out, 5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "pattern", [r"\p{L}x", "[[:alpha:]]x", "(colour){e<=1}", "secret", "x|.y?"]
)
def test_a_regex_that_cannot_be_loosened_rules_nothing_out(pattern):
    assert loosened(pattern) is None
