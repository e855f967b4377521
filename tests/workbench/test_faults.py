"""Whatever goes wrong underneath, the workbench says why, keeps what was typed, and goes on."""

import errno
import re
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from benchmarks.support import PROGRAM, Terminal
from engine import Engine
from engine.ledger.connection import FORMAT, LedgerFile
from engine.scripted import call
from geode_tui.workbench.app import Workbench
from geode_tui.workbench.intent import PAUSE
from tests.rig import Gate, put, snapshot, weights
from tests.server import Raw, delta, sse

WRITE = call("write_file", path="a.txt", content="new")
WIDE = (160, 40)
PAGE_KEYS = ("ctrl+r", "ctrl+l", "f5", "f6", "f7", "ctrl+t")


def change(home, sql):
    with closing(sqlite3.connect(home.ledger)) as ledger:
        ledger.executescript(sql)


@pytest.fixture
def full_disk(monkeypatch):
    """While it lasts, SQLite answers each write as it does on a full disk."""

    @contextmanager
    def refuse(self, **_):
        with self._explained():
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorname = "SQLITE_FULL"
            raise error
        yield

    @contextmanager
    def lasting():
        with monkeypatch.context() as patched:
            patched.setattr(LedgerFile, "writing", refuse)
            yield

    return lasting


async def test_a_task_typed_on_a_full_disk_is_kept(bench, full_disk):
    async with bench("Done.", size=WIDE) as user:
        with full_disk():
            await user.enter("My long task.")
            await user.is_told("Free some disk space")
        assert user.app.frame.task_box.text == "My long task." and user.runs == []
        await user.press("enter")
        await user.sees("✓ Delivered")


async def test_a_run_that_fills_the_disk_says_so_and_resumes_with_its_draft(bench, full_disk):
    gate = Gate()
    async with bench(call("wait"), "Done.", tools=[gate.tool], size=WIDE) as user:
        await user.enter("A task.")
        await gate.reached.wait()
        with full_disk():
            gate.opened.set()
            await user.sees("Stopped", "disk is full")
        await user.sees("Interrupted", "disk is full")
        await user.press("enter")
        await user.sees("✓ Delivered")


async def test_decisions_on_a_full_disk_change_nothing(bench, full_disk, workspace):
    async with bench(WRITE, "Done.", size=WIDE) as user:
        await user.review()
        user.rig.ledger.set_unread(user.runs[0].id, True)
        with full_disk():
            await user.press("a")
            await user.is_told("Free some disk space")
            await user.press("r", "enter", "f", *PAGE_KEYS, "ctrl+r")
        assert (user.runs[0].status, snapshot(workspace)) == ("held", {})
        await user.press("a")
        await user.sees("You approved it")


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE runs SET changes = '{'",
        "UPDATE runs SET created_at = 'x'",
        "UPDATE verdicts SET usage = '{'",
        "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET rootpage = 1 WHERE name = 'runs';"
        "PRAGMA schema_version = 999",
    ],
)
async def test_a_ledger_damaged_under_it_is_named_and_nothing_is_applied(
    bench, home, workspace, sql
):
    async with bench(WRITE, "Done.", size=WIDE) as user:
        await user.review()
        change(home, sql)
        await user.press("a")
        await user.is_told("backup")
        await user.press(*PAGE_KEYS, "ctrl+s", "ctrl+n")
        assert user.app.is_running and snapshot(workspace) == {}


@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [
        (lambda home: change(home, f"PRAGMA user_version = {FORMAT + 1}"), "upgrade geode-tui"),
        (lambda home: home.ledger.write_bytes(b"not a ledger" * 500), "backup"),
        (lambda home: change(home, "DROP VIEW run_documents; DROP TABLE runs"), "backup"),
        (lambda home: home.config.write_text("max_steps = 'many'"), "max_steps"),
    ],
)
async def test_a_home_that_cannot_be_used_ends_it_with_the_remedy(home, workspace, spoil, remedy):
    await Engine().aclose()
    spoil(home)
    before, app = home.ledger.read_bytes(), Workbench(workspace, home, Engine)
    await app.run_async(headless=True)
    assert remedy in app.return_value and app.return_code in (1, 2)
    assert home.ledger.read_bytes() == before


async def test_a_workspace_that_has_moved_is_left_alone_until_it_is_back(bench, workspace):
    put(workspace, {"a.txt": "old"})
    async with bench(WRITE, "Done.", size=WIDE) as user:
        await user.review()
        moved = workspace.rename(workspace.with_name("elsewhere"))
        await user.press("a")
        await user.is_told("has moved")
        await user.press("ctrl+n")
        await user.enter("Another, about @a")
        assert user.app.frame.task_box.text == "Another, about @a" and not workspace.exists()
        moved.rename(workspace)
        await user.press("ctrl+r")
        await user.pilot.pause(PAUSE + 0.2)  # a refusal makes it wait for a second look
        await user.press("a")
        await user.sees("You approved it")
        assert (workspace / "a.txt").read_text() == "new"


async def test_a_draft_that_has_gone_from_the_disk_is_not_approved(bench, home, workspace):
    async with bench(WRITE, "Done.", size=WIDE) as user:
        await user.review()
        shutil.rmtree(home.store(user.runs[0].id))
        await user.press("a")
        await user.is_told("stored draft")
        assert (user.runs[0].status, snapshot(workspace)) == ("held", {})


@pytest.mark.parametrize(
    "reply",
    [
        Raw(delay=60),
        sse(delta(content="The total is 4"), drop=True),
        Raw(body=b"\x1b[2J<html>[bold]junk", headers={"Content-Type": "text/html"}),
    ],
    ids=["stalls", "drops", "junk"],
)
async def test_a_bad_server_fails_the_run_and_enter_resumes_it(bench, server, monkeypatch, reply):
    monkeypatch.setenv("GEODE_TUI_MODEL", "compatible:scripted")
    monkeypatch.setenv("GEODE_TUI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("GEODE_TUI_MODEL_TIMEOUT", "0.3")
    monkeypatch.setattr("engine.adapters.retrying.RETRY_WAITS", ())
    server.chat(reply, "It is 42.")
    server.judge(weights("supported"))
    async with bench(real=True, size=WIDE) as user:
        await user.enter("A task.")
        await user.sees("Failed", "Enter carries on")
        assert user.runs[0].text == "" and "The total is" not in user.screen
        monkeypatch.undo()
        await user.press("enter")
        await user.sees("✓ Delivered", "It is 42.")


async def test_a_setting_changed_over_a_broken_file_holds_and_the_file_stays(bench, home):
    async with bench(size=WIDE) as user:
        home.config.write_text("oops = ")
        await user.press("ctrl+g")
        await user.is_told(f"until you quit. Cannot read {home.config}")
    assert home.config.read_text() == "oops = "


async def test_saving_on_a_full_disk_leaves_the_earlier_file(bench, workspace, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    put(workspace, {"kept.md": "earlier"})
    async with bench(WRITE, "Done.", size=WIDE) as user:
        await user.review()
        before = snapshot(workspace)
        monkeypatch.setattr(Path, "replace", no_room)
        await user.press("w")
        await user.enter("kept.md")
        await user.press("y")
        await user.is_told("Free some disk space")
    assert snapshot(workspace) == before


async def test_a_long_silence_is_counted(bench):
    async with bench(call("wait"), tools=[Gate().tool]) as user:
        await user.enter("A task.")
        await user.until(lambda: re.search(r"▶ wait  [1-9]\d* s", user.screen))


async def test_an_interrupted_run_is_pointed_out_until_it_has_been_seen(bench, rig):
    gate = Gate()
    earlier = rig(call("wait"), tools=[gate.tool])
    earlier.begin()
    await gate.reached.wait()
    await earlier.engine.aclose()
    async with bench(size=WIDE) as user:
        await user.is_told("1 interrupted run")
        await user.press("ctrl+l", "enter")
        await user.until(lambda: not user.runs[0].unread)


def test_a_request_to_end_gives_the_terminal_back(workspace, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_MODEL", "compatible:scripted")
    with Terminal([PROGRAM], cwd=workspace) as terminal:
        assert terminal.read(30, b"Agent loop")
        terminal.process.terminate()
        assert terminal.read(30, b"\x1b[?1049l") and terminal.process.wait(30) == 143


async def test_the_screen_answers_while_another_program_locks_the_ledger(bench, home):
    async with bench("The answer.") as user:
        with closing(sqlite3.connect(home.ledger)) as other:
            other.execute("BEGIN IMMEDIATE")
            await user.paste("A task.")
            await user.burst("enter")
            await user.type("still here")
            await user.sees("still here")
            assert not user.runs
        await user.sees("The answer.")
