"""A damaged ledger or draft. Commands run in this process, so a traceback fails the test."""

import io
import random
import sqlite3
from contextlib import closing

import pytest

from engine.ledger.connection import FORMAT
from geode_tui.cli.commands import dispatch
from tests.delivery.test_crashes import use
from tests.delivery.test_review import write
from tests.rig import put, snapshot

PAGE = 4096


@pytest.fixture
def run(home, workspace):
    put(workspace, {"a": "old"})
    return use(home, workspace, lambda rig: rig.run(), [write("a"), "The answer."])


@pytest.fixture
def command(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr("geode_tui.cli.parsing.preload", lambda: None)
    return lambda *arguments: (dispatch(arguments), *capsys.readouterr())


def change(home, sql):
    with closing(sqlite3.connect(home.ledger)) as ledger:
        ledger.executescript(sql)


def damaged(whole, seed):
    draw = random.Random(seed)
    used = [offset for offset in range(0, len(whole), 16) if whole[offset]]
    at, page = draw.choice(used), draw.randrange(len(whole) // PAGE) * PAGE
    return [
        whole[:at],
        whole[:page] + draw.randbytes(PAGE) + whole[page + PAGE :],
        whole[:at] + draw.randbytes(8) + whole[at + 8 :],
    ][seed % 3]


def test_whatever_the_damage_an_approval_is_right_or_refused(run, command, home, workspace):
    whole, refusals = home.ledger.read_bytes(), 0
    for seed in range(45):
        put(workspace, {"a": "old"})
        for side_file in home.data_dir.glob("ledger.db-*"):
            side_file.unlink()
        home.ledger.write_bytes(damaged(whole, seed))
        for reading in (["list"], ["show", run.id], ["export"]):
            code, _, err = command("ledger", *reading)
            assert code == 0 or "ledger" in err
        code, out, err = command("review", "approve", run.id)
        assert (out, (workspace / "a").read_text()) == (
            ("", "old") if code else ("The answer.\n", "new")
        )
        refusals += code
    assert refusals >= 15


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE runs SET changes = '{'",
        "UPDATE runs SET status = 'lost', pending_text = NULL",
        "UPDATE verdicts SET probabilities = '[1'",
        "UPDATE runs SET request = CAST(x'ff' AS TEXT)",
    ],
)
def test_a_damaged_row_is_named_and_nothing_is_delivered(run, command, home, workspace, sql):
    change(home, sql)
    for action in ("show", "approve"):
        code, out, err = command("review", action, run.id)
        assert (code, out) == (1, "") and str(home.ledger) in err and "backup" in err
    assert (workspace / "a").read_text() == "old"


def test_an_emptied_ledger_is_not_taken_for_a_new_one(run, command, home):
    home.ledger.write_bytes(b"")
    assert "has been emptied" in command("ledger", "list")[2]
    home.ledger.unlink()
    assert command("ledger", "list")[0] == 0


def test_held_text_that_has_changed_on_the_disk_is_not_delivered(run, command, home):
    change(home, "UPDATE runs SET pending_text = 'The answ3r.'")
    assert command("review", "approve", run.id)[:2] == (1, "")


def test_a_newer_ledger_is_refused_and_no_file_is_touched(run, command, home):
    change(home, f"PRAGMA user_version = {FORMAT + 1}")
    before = snapshot(home.data_dir)
    for arguments in (["ledger", "list"], ["review", "approve", run.id], ["doctor"]):
        code, _, err = command(*arguments)
        assert code == 1 and "upgrade geode-tui" in err
    assert snapshot(home.data_dir) == before


def test_a_run_with_a_damaged_draft_is_not_approved_and_can_be_closed(run, command, home):
    put(home.store(run.id), {"changes.json": '[["a", nu', "stage/left": ""})
    code, _, err = command("review", "approve", run.id)
    assert code == 1 and "is damaged. Redo or reject" in err
    assert command("review", "reject", run.id)[0] == command("ledger", "delete", run.id)[0] == 0
    assert not home.store(run.id).exists()


def test_an_undo_with_a_damaged_journal_changes_nothing(run, command, home, workspace):
    command("review", "approve", run.id)
    put(home.store(run.id), {"applied.json": "[{"})
    assert "damaged" in command("review", "undo", run.id)[2]
    assert (workspace / "a").read_text() == "new"
