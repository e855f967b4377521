import pytest

from engine import tool
from engine.ledger import reader
from engine.ledger.reader import Filter
from engine.ledger.search import Excerpt
from engine.scripted import call
from tests.rig import Rig


@tool
async def look() -> str:
    return "x" * 100 + "\nThe request timeout is 30 s."


@pytest.fixture
async def rig(home, workspace):
    steps = ["Done.", "Done.", "I set a request timeout.", call("look"), "Seen.", "No.", "Yes."]
    rig = Rig(home, workspace, steps, tools=[look])
    for task in ("Add a request timeout", "Timeout on each request", "Mend it", "Look", "Other"):
        await rig.run(task)
    yield rig
    await rig.engine.aclose()


def found(rig, text, limit=10):
    return [run.request for run in rig.ledger.best_matches(Filter(text), limit)]


async def test_a_phrase_in_the_task_beats_its_words_then_the_answer_then_the_evidence(rig):
    best_first = ["Add a request timeout", "Timeout on each request", "Mend it", "Look"]
    assert found(rig, "request timeo") == best_first
    assert found(rig, "request timeo", limit=1) == best_first[:1]
    assert found(rig, "") == ["Other", *best_first[::-1]]


@pytest.mark.parametrize("limit", [-1, 10])
async def test_matches_too_old_to_be_ranked_follow_by_date(rig, monkeypatch, limit):
    monkeypatch.setattr(reader, "MOST_RANKED", 2)
    expected = ["Mend it", "Look", "Timeout on each request", "Add a request timeout"]
    assert found(rig, "timeout", limit) == expected


async def test_an_excerpt_shows_a_word_that_the_title_does_not(rig):
    runs = rig.ledger.best_matches(Filter("TIMEOUT"), 10)
    assert [rig.ledger.excerpt(run, "TIMEOUT", run.request) for run in runs] == [
        None,
        None,
        Excerpt("answer", "I set a request timeout."),
        Excerpt("evidence", "…The request timeout is 30 s."),
    ]


async def test_a_thread_is_one_entry_named_by_its_first_task(rig):
    [first] = rig.ledger.summaries(Filter("mend"))
    later = await rig.work(rig.engine.follow_up(first.id, "And the retries?"))
    thread, *others = rig.ledger.as_threads(rig.ledger.summaries())
    assert (thread.title, [run.id for run in thread.runs]) == ("Mend it", [later.id, first.id])
    assert len(others) == 4
    [thread] = rig.ledger.as_threads(rig.ledger.summaries(Filter("retries")))
    assert (thread.title, len(thread.runs)) == ("Mend it", 1)
