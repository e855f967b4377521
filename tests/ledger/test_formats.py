"""Every version opens a ledger of each format whole. `format_N/` holds one, with its drafts."""

import io
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlite_utils import Database

from engine.ledger import migrations
from engine.ledger.connection import FORMAT
from engine.ledger.export import FORMATS, export
from engine.ledger.ledger import Ledger
from engine.ledger.reader import Filter
from engine.ledger.rows import EVENT_TYPES
from engine.records.runs import Status
from engine.runtime.run_detail import RunDetail
from tests.ledger.make_fixture import FILES, PRICES, WORKSPACE, fill, fixture_folder


def load(path, number, workspace):
    db = Database(sqlite3.connect(path))
    sql = (fixture_folder(number) / "ledger.sql").read_text("utf-8")
    db.conn.executescript(sql.replace(WORKSPACE, str(workspace)))
    return db


def tables(db):
    return [table for table in db.tables if not table.name.startswith(("search", "sqlite", "_"))]


def schema(db):
    sql = "SELECT name, sql FROM sqlite_master WHERE tbl_name NOT GLOB '_sqlite_*'"
    return {n: text for n, text in db.execute(sql) if text and not n.startswith("search_")}


@pytest.fixture(params=range(1, FORMAT + 1), ids="format {}".format)
def number(request):
    return request.param


@pytest.fixture
def original(number, home, workspace):
    """The fixture as it was written. The home gets a copy, for this version to open."""
    shutil.copytree(fixture_folder(number) / "drafts", home.data_dir / "drafts")
    fill(workspace)
    load(home.ledger, number, workspace).close()
    with closing(load(":memory:", number, workspace)) as db:
        yield db


def test_a_format_changes_only_by_a_new_migration(original, number):
    with closing(Database(memory=True)) as fresh:
        for migration in migrations.migrations.pending(fresh)[:number]:
            migration.fn(fresh)
        assert schema(fresh) == schema(original)


@pytest.mark.parametrize("number", [FORMAT])
def test_the_newest_fixture_uses_all_of_its_format(original):
    assert all(table.count for table in tables(original))
    assert {row["kind"] for row in original["events"].rows} == {*EVENT_TYPES} - {"Unreadable"}
    assert {row["status"] for row in original["runs"].rows} == set(Status)


def has_all_of(new, old):
    """Whether `new` equals `old`, apart from fields that were added at any depth."""
    if isinstance(old, dict):
        return all(name in new and has_all_of(new[name], value) for name, value in old.items())
    return new == old


def test_every_row_and_every_field_of_an_event_is_read_back(original, home):
    with closing(Ledger(home.ledger)) as ledger:
        assert ledger._db.values("PRAGMA user_version") == [FORMAT]
        for table in tables(original):
            # The upgrade decides a case's reach afresh, which the tests of learning cover.
            columns = ", ".join(name for name in table.columns_dict if name != "reach")
            kept = ledger._db.rows(f"SELECT {columns} FROM {table.name}")
            assert all(row in kept for row in table.rows_where(select=columns)), table.name
        exported = {name: io.StringIO() for name in FORMATS}
        for name, out in exported.items():
            export(ledger, Filter(), name, out)
        for run in map(json.loads, exported["jsonl"].getvalue().splitlines()):
            stored = original["events"].rows_where("run_id = ?", [run["id"]], order_by="id")
            for row, event in zip(stored, run["timeline"], strict=True):
                assert has_all_of(event, json.loads(row["data"]) | {"kind": row["kind"]})
        for row in original["runs"].rows:
            assert RunDetail.load(ledger, row["id"]).run.status == row["status"]
            assert all(row["id"] in out.getvalue() for out in exported.values())
        assert [run.request for run in ledger.summaries(Filter("cafe 41"))] == ["Total?"]


async def test_its_work_goes_on(original, rig, workspace):
    agent, totals = rig("Recovered."), workspace / "totals.txt"
    ledger = agent.ledger
    ids = {run.request: run.id for run in ledger.summaries()}
    assert not ledger.transfers() and ledger.run(ids["Be running."]).status == "interrupted"
    held = ledger.run(ids["Correct the total."])
    assert agent.reviews.approve(held.id, shown=held.digest).text == "The total is now 42."
    assert totals.read_text() == "Café: 42\n"
    agent.reviews.undo(held.id)
    assert totals.read_text() == FILES["totals.txt"]
    assert (await agent.work(agent.engine.resume(ids["Fail."]))).text == "Recovered."
    assert [schedule.task for schedule in agent.engine.schedules.all()] == ["Report."]
    assert [rule.subject for rule in ledger.rules()] == ["Ana"]
    assert "Never change totals." in [c.note for c in ledger.cases.of(str(workspace)).latest(9)]


@pytest.mark.parametrize("number", [2])
def test_a_move_and_a_hunk_that_was_left_out_still_hold(original, rig, workspace):
    agent = rig()
    [tidied] = agent.ledger.summaries(Filter("Tidy up"))
    agent.reviews.approve(tidied.id)
    assert (workspace / "prices.txt").read_text() == PRICES.replace("item 1: 10", "item 1: 11")
    assert (workspace / "archive/notes.txt").exists() and not (workspace / "old").exists()
    agent.reviews.undo(tidied.id)
    assert {name: (workspace / name).read_text() for name in FILES} == FILES
