import csv
import io
import json
import sqlite3
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine import Engine
from engine.base.errors import LedgerError, Refused, UsageError
from engine.ledger.export import export
from engine.ledger.filters import make_filter, parse_query
from engine.ledger.reader import Filter
from engine.scripted import call
from tests.rig import everything_in, put


@pytest.fixture
async def history(rig, workspace):
    put(workspace, {"a.txt": "Café zeppelin 東京タワー a->b"})
    agent = rig(
        call("read_file", path="a.txt"),
        "An airship.",
        *["=1+1 walrus"] * 3,
        verdicts=["supported", "contradicted"],
    )
    agent.delivered = await agent.run("Describe the file")
    agent.held = await agent.run("@sum ```the``` numbers")
    return agent


def found(agent, query):
    return [run.id for run in agent.ledger.summaries(parse_query(query, agent.workspace))]


@pytest.mark.parametrize(
    "query", ["describe", "AIRSHIP", "cafe", "zepp", "file zeppelin", "タワー", "->", '"airship']
)
async def test_search_covers_requests_answers_and_observations(history, query):
    assert found(history, query) == [history.delivered.id]


async def test_filters_narrow_a_search(history, tmp_path):
    held, both = [history.held.id], [history.held.id, history.delivered.id]
    assert found(history, "status:HELD") == found(history, "verdict:contra the") == held
    assert found(history, "judge:script workspace:here since:1h until:today") == both
    assert found(history, history.held.id) == found(history, "walrus") == held
    for query in (
        "judge:jev",
        f"workspace:{tmp_path}",
        "until:yesterday",
        "since:2999/01/01",
        "status:nonsense",
    ):
        assert found(history, query) == []


@pytest.mark.parametrize(
    ("field", "value"), [("status", "r"), ("since", "01/02/2027"), ("verdict", "ok")]
)
def test_an_ambiguous_filter_is_refused_by_name(field, value, workspace):
    with pytest.raises(UsageError, match=value):
        make_filter("", {field: value}, workspace)


@given(
    st.lists(
        st.text()
        | st.sampled_from(['"', "NEAR(", "OR", "*", "status:", "since:9", "\ud800", "x²y"])
    ).map(" ".join)
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_text_is_a_valid_query(history, query):
    assert set(found(history, query)) <= {history.held.id, history.delivered.id}


async def test_the_index_follows_a_reviewers_decision(history):
    history.reviews.approve(history.held.id, text="narwhal")
    assert (found(history, "narwhal"), found(history, "walrus")) == ([history.held.id], [])


async def test_listing_goes_on_from_a_page(history):
    [first] = history.ledger.summaries(limit=1)
    assert [run.id for run in history.ledger.summaries(before=first.position)] == [
        history.delivered.id
    ]


async def test_a_run_is_found_by_the_start_of_its_id(history):
    assert history.ledger.run(history.held.id[:7].upper()).id == history.held.id
    for wrong in ("", "%", "0000"):
        with pytest.raises(Refused, match="There is no run"):
            history.ledger.run(wrong)


@pytest.mark.parametrize("sql", ["UPDATE events SET data = '{}'", "DELETE FROM events"])
async def test_the_timeline_is_append_only(history, sql):
    with pytest.raises(LedgerError, match="append-only"):
        history.ledger._db.execute(sql)


async def test_deleting_a_run_removes_its_text_its_index_entries_and_its_draft(
    rig, home, workspace
):
    put(workspace, {"a.txt": "xylophonist"})
    agent = rig(
        call("read_file", path="a.txt"),
        call("write_file", path="a.txt", content="x"),
        "xylophonist",
        "kept",
    )
    gone = await agent.run("xylophonist")
    kept = await agent.run("another")
    agent.engine.delete([gone.id])
    assert found(agent, "") == found(agent, "kept") == [kept.id]
    assert b"xylophonist" not in everything_in(home.data_dir)


async def test_pruning_spares_a_correction_that_goes_to_every_task(rig):
    agent = rig("One.", "Two.", review="always")
    agent.reviews.reject((await agent.run()).id, "Always use British spelling.")
    plain = agent.reviews.approve((await agent.run()).id)
    assert agent.ledger.prunable(time.time() + 60) == [plain.id]


async def test_pruning_spares_open_runs_and_the_threads_that_they_need(history):
    history.model.steps = ["1", "2", "3"]
    assert history.ledger.prunable(time.time() - 60) == []
    assert history.ledger.prunable(time.time() + 60) == [history.delivered.id]
    await history.work(history.engine.follow_up(history.delivered.id, "More."))
    assert history.ledger.prunable(time.time() + 60) == []


def exported(agent, file_format):
    export(agent.ledger, Filter(), file_format, out := io.StringIO())
    return out.getvalue()


async def test_exports_mark_held_text_as_held(history):
    held = json.loads(exported(history, "jsonl").split("\n")[0])
    assert (held["status"], held["text"], held["pending_text"]) == ("held", "", "=1+1 walrus")
    assert held["timeline"][-2]["verdict"]["judge_input"]
    markdown = exported(history, "md")
    assert "**Held text (not delivered)**\n\n```text\n=1+1 walrus\n```" in markdown
    assert "````text\n@sum ```the``` numbers\n````" in markdown


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1", "\r\n=1"])
async def test_no_exported_cell_would_run_as_a_formula(rig, formula):
    agent = rig(formula, review="always")
    await agent.run(formula)
    [row] = csv.DictReader(io.StringIO(exported(agent, "csv"), newline=""))
    assert (row["text"], row["pending_text"], row["request"]) == (
        "",
        f"'{formula}",
        f"'{formula.strip()}",
    )


async def test_a_ledger_from_a_newer_version_is_refused_untouched(history, home):
    await history.engine.aclose()
    with sqlite3.connect(home.ledger) as newer:
        newer.execute("PRAGMA user_version = 99")
    newer.close()
    before = home.ledger.read_bytes()
    with pytest.raises(LedgerError, match="upgrade geode-tui"):
        Engine()
    assert home.ledger.read_bytes() == before


def test_a_damaged_ledger_is_named_and_left_alone(home):
    put(home.data_dir, {"ledger.db": "not a database, but somebody's data " * 99})
    with pytest.raises(LedgerError, match="Restore it"):
        Engine()
    assert home.ledger.read_text().startswith("not a database")
