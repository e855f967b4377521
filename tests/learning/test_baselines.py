import math
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.learning import METHODS, RAG, Blind, EpisodeResult, score_line, strip_timestamp
from engine.learning.bm25 import Bm25
from engine.learning.record import EpisodeStep, calls_in, write_record
from tests.learning.support import task

WORKED_EXAMPLE = [
    "gift card $40.50 on ACC-7",
    "wire to PAY-9",
    "gift card $40.50 on ACC-7",
    "card limit raise",
    "hello",
]


def index_of(texts):
    index = Bm25()
    for text in texts:
        index.add(text)
    return index


def rag_of(texts, **options):
    rag = RAG(**options)
    rag.update(
        [
            EpisodeResult("id", f"Current timestamp: {t}\n\n{text}", t, t % 2, f"record {t}")
            for t, text in enumerate(texts, 1)
        ]
    )
    return rag


def test_bm25_matches_the_worked_example():
    found = index_of(WORKED_EXAMPLE).search("Gift card, card 50", 8)
    assert [(n, round(s, 6)) for n, s in found] == [(0, 2.234703), (2, 2.234703), (3, 1.258135)]


WORDS = st.lists(st.sampled_from("abcdef"), max_size=6)


@given(st.lists(WORDS, min_size=1, max_size=20), WORDS, st.integers(1, 8))
def test_bm25_ranks_as_the_plain_formula_does(cases, query, limit):
    def score(case):
        total = 0
        for term in filter(case.count, query):
            holders, tf = sum(term in other for other in cases), case.count(term)
            idf = math.log(1 + (len(cases) - holders + 0.5) / (holders + 0.5))
            relative_length = len(case) * len(cases) / sum(map(len, cases))
            total += idf * tf * 2.5 / (tf + 1.5 * (0.25 + 0.75 * relative_length))
        return total

    found = index_of(map(" ".join, cases)).search(" ".join(query), limit)
    expected = sorted(filter(None, map(score, cases)), reverse=True)[:limit]
    assert [score(cases[n]) for n, _ in found] == pytest.approx(expected)
    assert [value for _, value in found] == pytest.approx(expected)


def test_rag_shows_its_cases_in_the_specified_form():
    heading, paragraph, rest = (
        rag_of(WORKED_EXAMPLE).context(task("Gift card, card 50"), "test", 0).split("\n", 2)
    )
    assert heading == "# Past cases" and "timestamp" in paragraph
    assert rest == (
        "\n## Case observed at stream position 1 — Score: 100/100.\nrecord 1\n"
        "\n## Case observed at stream position 3 — Score: 100/100.\nrecord 3\n"
        "\n## Case observed at stream position 4 — Score: 0/100.\nrecord 4\n"
    )


def test_rag_keeps_the_oldest_eight_of_a_tie():
    extra = rag_of(["same"] * 20).row_extra(task("same"), "test", 0)
    assert extra == {"n_retrieved": 8, "retrieved_timestamps": [1, 2, 3, 4, 5, 6, 7, 8]}


def test_rag_matches_nothing_on_the_timestamp_line():
    assert rag_of(["hello"]).context(task("other", timestamp=1), "serving", 0) == ""


def test_rag_cuts_a_long_record():
    context = rag_of(["hello"], char_cap=3).context(task("hello"), "test", 0)
    assert context.endswith("\nrec\n  (record truncated)\n")


def test_the_defaults_are_the_benchmarks():
    assert {"blind", "oracle", "rag"} < METHODS.keys()
    assert (Blind.learns, Blind.block_size, Blind().config()) == (False, 12, {"method": "blind"})
    assert RAG().config() == {
        "method": "rag",
        "retriever": "bm25",
        "top_k": 8,
        "block_size": 12,
        "char_cap": 100_000,
    }
    assert score_line(2 / 3) == "Score: 66.6667/100."
    assert (
        strip_timestamp("Current timestamp: 3\n\na\n\nb") == strip_timestamp("a\n\nb") == "a\n\nb"
    )


def test_a_record_has_the_specified_lines_and_can_be_read_back():
    steps = [
        EpisodeStep("tool", "look", {"at": "café"}, "seen", "Go.", "Looking.", "Hm."),
        EpisodeStep("invalid", "(no_action)", input="Observation: seen"),
        EpisodeStep("finish", "finish", input="Call a tool."),
    ]
    record = write_record("Go.", steps, 1.0)
    assert record == (
        "INSTRUCTION: Go.\n\n[step 1]\n  thought: Hm.\n  replied: Looking.\n"
        '  action: look({"at": "café"})\n  observation: seen\n\n'
        "[step 2]\n  action: NONE [invalid: (no_action)]\n\n"
        "[step 3]\n  received: Call a tool.\n  action: finish({})\n\nScore: 100/100."
    )
    assert list(calls_in(record)) == [("look", {"at": "café"}, "seen"), ("finish", {}, "")]


def test_daily_learning_needs_neither_numpy_nor_the_benchmark():
    code = (
        "import sys; sys.modules['numpy'] = None;"
        "import engine.core, engine.learning.briefing, engine.learning.capture;"
        "print([name for name in sys.modules if 'learning.bench' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
