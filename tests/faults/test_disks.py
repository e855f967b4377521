"""Full disks, folders that cannot be written, and a workspace that has moved."""

import errno
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engine.base.errors import Refused
from engine.scripted import call
from engine.workspace import store
from tests.rig import put, snapshot
from tests.server import call as served_call


def with_files_up_to(size, cli, *arguments, **options):
    """The portable stand-in for a full disk."""
    process = cli.start(
        *arguments,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        **options,
    )
    out, err = process.communicate("", timeout=60)
    assert (process.returncode, out or "") == (1, "")
    assert "Free some disk space" in err and "Traceback" not in err and "Errno" not in err


@pytest.mark.parametrize("size", [90_000, 130_000, 1_500_000])
def test_a_run_that_fills_the_disk_stops_and_can_be_resumed(cli, editing, workspace, size):
    before = snapshot(workspace)
    cli("ledger", "list")
    with_files_up_to(size, cli, "run", "Edit.", "--reflection", "off")
    [run] = cli.json("ledger", "list")
    resumed = cli.json("resume", run["id"])
    assert (resumed["status"], len(resumed["changes"])) == ("held", 3)
    assert snapshot(workspace) == before


def test_an_approval_or_undo_that_fills_the_disk_changes_nothing(cli, held, workspace):
    for decision, status in (("approve", "held"), ("undo", "delivered")):
        before = snapshot(workspace)
        for size in (1_000_000, 33_000):
            with_files_up_to(size, cli, "review", decision, held)
            assert snapshot(workspace) == before
        assert cli.json("review", "show", held)["status"] == status
        assert cli("review", decision, held).returncode == 0


async def test_a_delivery_that_cannot_even_be_taken_back_says_so(rig, workspace, monkeypatch):
    put(workspace, {"a": "old", "b": "old"})
    before = snapshot(workspace)
    agent = rig([call("write_file", path=name, content="new") for name in "ab"], "done")
    run, copies = await agent.run(), [shutil.copyfile]

    def copy_once(*paths):
        if not copies:
            raise OSError(errno.ENOSPC, "No space left on device")
        copies.pop()(*paths)

    with monkeypatch.context() as full:
        full.setattr(shutil, "copyfile", copy_once)
        with pytest.raises(Refused, match=r"half written.*Free some disk space"):
            agent.reviews.approve(run.id)
    assert rig().ledger.run(run.id).status == "held" and snapshot(workspace) == before


async def test_an_approval_on_a_read_only_disk_leaves_the_run_open_to_reject(
    rig, workspace, monkeypatch
):
    def refuse(real):
        def guarded(path, *arguments, **options):
            if path.is_relative_to(workspace):
                raise OSError(errno.EROFS, "Read-only file system", str(path))
            return real(path, *arguments, **options)

        return guarded

    agent = rig(call("write_file", path="a", content="new"), "done")
    run = await agent.run()
    for name in ("touch", "unlink"):
        monkeypatch.setattr(Path, name, refuse(getattr(Path, name)))
    with pytest.raises(Refused, match=r"Read-only file system\. The files stay as they were"):
        agent.reviews.approve(run.id)
    assert agent.reviews.reject(run.id).status == "rejected"


def test_a_failed_export_leaves_the_last_one_whole(cli, server, workspace, home):
    server.chat("A long answer. " * 4000)
    cli("run", "Write.")
    put(workspace, {"runs.jsonl": "earlier"})
    before = snapshot(workspace)
    with_files_up_to(40_000, cli, "ledger", "export", "-o", "runs.jsonl")
    assert snapshot(workspace) == before
    assert cli("ledger", "export", "-o", f"{home.ledger}-wal").returncode == 2
    assert cli("ledger", "export", "-o", "runs.jsonl").returncode == 0
    assert "A long answer" in (workspace / "runs.jsonl").read_text()
    for unbuffered in ("", "1"):
        variables = os.environ | {"PYTHONUNBUFFERED": unbuffered}
        with (workspace / "redirected").open("w") as file:
            with_files_up_to(40_000, cli, "ledger", "export", stdout=file, env=variables)


def test_a_closed_pipe_never_makes_a_held_run_look_delivered(cli, editing):
    process = cli.start("run", "Edit.", "--json", stdin=subprocess.DEVNULL)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize("locked", [".", "locks", "drafts"])
def test_a_read_only_home_is_named_with_its_remedy(cli, held, home, workspace, locked):
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    if powerless and (not shutil.which("setpriv") or subprocess.call([*powerless, "true"])):
        pytest.skip("root can write anywhere")
    (home.data_dir / locked).chmod(0o500)
    command = [*powerless, sys.executable, "-m", "geode_tui", "run", "Edit."]
    done = subprocess.run(command, cwd=workspace, input="", capture_output=True, text=True)
    (home.data_dir / locked).chmod(0o700)
    assert (done.returncode, done.stdout) == (1, "")
    assert "set GEODE_TUI_HOME" in done.stderr and "Traceback" not in done.stderr
    assert cli("review", "approve", held).out == "Done.\n"


def test_a_moved_workspace_is_left_alone_until_it_is_back(cli, held, workspace):
    before = snapshot(workspace)
    cli.workspace = workspace.rename(workspace.with_name("elsewhere"))
    for decision in ("approve", "redo"):
        assert "has moved" in cli("review", decision, held).err
    assert not workspace.exists() and snapshot(cli.workspace) == before
    cli.workspace = cli.workspace.rename(workspace)
    assert cli("review", "approve", held).out == "Done.\n"


def test_a_workspace_that_moves_during_a_run_is_not_taken_for_an_empty_one(cli, server, workspace):
    def move_then_read(_):
        workspace.rename(workspace.with_name("elsewhere"))
        return served_call("read_file", path="a")

    put(workspace, {"a": "here"})
    server.chat(move_then_read, "I cannot read it.")
    failed = cli("run", "Read a.", "--reflection", "off")
    assert failed.returncode == 1 and "has moved" in failed.err


def test_syncing_a_draft_covers_its_bytes_and_the_names_that_lead_to_them(draft, monkeypatch):
    synced = set()
    monkeypatch.setattr(store, "sync", synced.add)
    draft.write("a", b"new")
    draft.sync()
    assert synced >= {*draft.store.rglob("*"), draft.store, draft.store.parent}
