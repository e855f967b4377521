"""What a command writes becomes part of the draft, and the draft is what it sees."""

import os
from dataclasses import replace

import pytest

from engine.base.errors import ToolError
from engine.tools.files import delete_file, edit_file, move_file, write_file
from engine.tools.shell import run_command
from engine.workspace.entries import Entry
from engine.workspace.sandbox import mounts
from engine.workspace.stage import copy, manager
from tests.shell.support import entries, only, write


async def test_writes_deletions_modes_and_links_become_changes(shell, workspace):
    write(workspace, {"a": "old", "b": "b", "run": "r", "d/e/f": "f", "same": "s"})
    before = entries(workspace)
    await shell.output(
        "printf new > a; rm b; chmod 750 run; rm -r d; mkdir -p x/y; ln -s a link; touch same"
    )
    changes = shell.draft.changes
    assert sorted(changes) == ["a", "b", "d", "d/e", "d/e/f", "link", "run", "x", "x/y"]
    assert (shell.before("a"), shell.text("a"), shell.before("d/e/f")) == ("old", "new", "f")
    assert changes["run"].after.mode == 0o750
    assert changes["link"].after == Entry("link", "a")
    assert changes["d"].after is None
    assert entries(workspace) == before


async def test_a_command_sees_what_the_file_tools_did(shell, workspace):
    write(workspace, {"a": "one", "gone/x": "x", "from": "moved"})
    await shell.output("true")
    await shell.call(edit_file, path="a", old="one", new="two")
    await shell.call(delete_file, path="gone")
    await shell.call(move_file, source="from", destination="new/to")
    assert await shell.output("cat a new/to; echo; ls") == "twomoved\na\nnew"
    await shell.call(write_file, path="gone/y", content="y")
    assert await shell.output("ls gone") == "y"


async def test_putting_things_back_leaves_no_change(shell, workspace):
    write(workspace, {"a": "one"})
    await shell.output("printf two > a; mkdir d; touch d/new")
    await shell.output("printf one > a; rm -r d")
    assert shell.draft.changes == {}


async def test_a_write_that_keeps_size_and_time_is_noticed(shell, workspace):
    write(workspace, {"a": "one"})
    await shell.output('cp -p a "$TMPDIR/a"; printf two > a; touch -r "$TMPDIR/a" a')
    assert shell.text("a") == "two"


async def test_the_user_s_later_edits_reach_later_commands(shell, workspace):
    write(workspace, {"a": "1", "touched": "1", "gone/x": "x", "remade/old": "o"})
    await shell.output("touch touched; rm -r remade; mkdir remade")
    write(workspace, {"a": "2", "touched": "2", "new": "2", "remade/theirs": "2"})
    (workspace / "gone/x").unlink()
    (workspace / "gone").rmdir()
    assert await shell.output("cat a touched new remade/*; test ! -e gone") == "2222"
    await shell.output("printf 3 >> a; touch remade/mine")
    assert sorted(shell.draft.changes) == ["a", "remade/mine", "remade/old"]
    assert (shell.before("a"), shell.conflicts()) == ("2", [])


@pytest.mark.parametrize("command", ["echo mine >> d/a", "rm d/a", "rm -r d"])
async def test_an_edit_by_the_user_during_a_command_is_a_conflict(shell, workspace, command):
    write(workspace, {"d/a": "base"})
    task = await shell.paused_in(f"{command}; pause")
    write(workspace, {"d/a": "theirs"})
    await shell.resume(task)
    assert shell.conflicts() == ["d/a"]


async def test_so_is_a_file_that_the_user_makes_or_deletes_meanwhile(shell, workspace):
    write(workspace, {"deleted": "base"})
    task = await shell.paused_in("echo mine | tee -a made deleted unrelated; pause")
    write(workspace, {"made": "theirs"})
    (workspace / "deleted").unlink()
    await shell.resume(task)
    assert shell.conflicts() == ["deleted", "made"]


async def test_an_edit_by_the_user_between_two_commands_is_a_conflict(shell, workspace):
    write(workspace, {"a": "base"})
    await shell.output("echo 1 >> a")
    write(workspace, {"a": "theirs"})
    await shell.output("echo 2 >> a")
    assert (shell.before("a"), shell.conflicts()) == ("base", ["a"])


async def test_a_reverted_file_follows_the_workspace_again(shell, workspace):
    write(workspace, {"a": "base"})
    await shell.output("printf mine > a")
    write(workspace, {"a": "theirs"})
    await shell.output("printf base > a")
    assert await shell.output("cat a") == "theirs"


async def test_a_link_left_on_the_stage_is_never_written_through(shell, workspace, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    await shell.output(f"ln -s {outside} d")
    await shell.call(delete_file, path="d")
    await shell.call(write_file, path="d/file", content="x")
    assert await shell.output("cat d/file") == "x"
    assert entries(outside) == {}


async def test_odd_names_pipes_and_locked_files_do_no_harm(shell):
    await shell.output(
        "mkfifo pipe; printf x > $'new\\nline'; mkdir shut; printf y > shut/f; chmod 0 shut/f;"
        "chmod 500 shut"
    )
    changes = shell.draft.changes
    assert sorted(changes) == ["new\nline", "shut", "shut/f"]
    assert (changes["shut"].after.mode, changes["shut/f"].after.mode) == (0o500, 0)
    await shell.call(write_file, path="shut/g", content="z")
    assert await shell.output("cat shut/g") == "z"


async def test_a_hook_s_writes_are_thrown_away(shell, workspace):
    write(workspace, {"a": "real", "d/b": "real"})
    await shell.call(write_file, path="c", content="draft")
    hook = "cat; cat c; echo hook | tee a c new > /dev/null; rm -r d; exit 3"
    done = await run_command(shell.context, hook, stdin=b"input ", keep_changes=False)
    assert (done.output, done.exit_code) == ("input draft", 3)
    assert await shell.output("cat a c d/b; test ! -e new") == "realdraftreal"
    assert list(shell.draft.changes) == ["c"]


async def test_another_process_carries_on_with_the_same_stage(make_shell, workspace):
    write(workspace, {"a": "1", "b": "1"})
    await make_shell().output("echo 2 > a; mkdir node_modules; echo kept > node_modules/x")
    write(workspace, {"b": "3"})
    later = make_shell()
    assert await later.output("cat a node_modules/x b") == "2\nkept\n3"
    assert list(later.draft.changes) == ["a"]


async def test_dropping_the_stage_or_changing_the_setting_keeps_the_changes(make_shell):
    shell = make_shell()
    await shell.output("echo 1 > a; mkdir -p node_modules/x; chmod 0 node_modules/x")
    shell.draft.drop_stage()
    assert sorted(os.listdir(shell.draft.store)) == ["blobs", "changes.json"]
    assert await shell.output("ls") == "a"
    assert await make_shell(sandbox="ask").output("cat a") == "1"


async def test_the_store_may_be_inside_the_workspace(make_shell, workspace):
    write(workspace, {"a": "1"})
    shell = make_shell(store=workspace / "state/run")
    await shell.output("echo 2 >> a")
    assert await shell.output("cat a; ls state/run 2> /dev/null; true") == "12"
    assert list(shell.draft.changes) == ["a"]


@only("copy", "ask")
async def test_a_copy_shares_no_file_with_the_workspace(shell, workspace):
    write(workspace, {"a": "x" * 100_000})
    assert await shell.output("wc -c < a") == "100000"
    assert (workspace / "a").stat().st_nlink == 1


@only("copy")
async def test_a_very_large_copy_is_asked_about_before_anything_is_copied(
    shell, workspace, monkeypatch
):
    monkeypatch.setattr(copy, "MOST_BYTES", 1000)
    write(workspace, {"large": "x" * 2000})

    def deny(permission):
        raise ToolError(permission.question)

    shell.context.require = deny
    with pytest.raises(ToolError, match="more than 1 kB"):
        await shell.run("true")
    assert not list(shell.draft.store.rglob("large"))
    shell.context.require = shell.asked.append
    assert [await shell.output("ls"), await shell.output("ls")] == ["large", "large"]
    assert [permission.kind for permission in shell.asked] == ["copy"]


@only("overlay")
async def test_a_copy_is_used_where_the_overlay_will_not_mount(shell, workspace, monkeypatch):
    usual = mounts.MountTable

    def unmountable(access):
        return usual(replace(access, overlay_work=access.overlay_work and workspace / "missing"))

    monkeypatch.setattr(mounts, "MountTable", unmountable)
    write(workspace, {"a": "1"})
    await shell.output("echo 2 >> a")
    assert (shell.draft.stage_manager.stage.state.form, shell.text("a")) == ("copy", "12\n")


@pytest.fixture
def other_group(workspace):
    groups = {*os.getgroups(), *([1] if os.geteuid() == 0 else [])} - {os.getegid()}
    if not groups:
        pytest.skip("this user has one group")
    write(workspace, {"d/a": "1"})
    for path in ("d", "d/a"):
        os.chown(workspace / path, -1, min(groups))


@only("overlay")
async def test_a_file_of_another_group_can_be_written(shell, other_group):
    await shell.output("echo 2 >> d/a")
    assert shell.text("d/a") == "12\n"


@only("overlay")
async def test_one_that_the_sample_missed_works_at_the_second_try(shell, other_group, monkeypatch):
    monkeypatch.setattr(manager, "suits_overlay", lambda _: True)
    assert "run the command again" in (await shell.run("echo 2 >> d/a")).text
    await shell.output("echo 2 >> d/a")
    assert (list(shell.draft.changes), shell.text("d/a")) == (["d/a"], "12\n")


@pytest.mark.parametrize("command", ['rm -rf "$PWD" "$TMPDIR"', 'rm a; chmod 0 "$TMPDIR" .'])
async def test_a_command_that_wrecks_its_own_folders_leaves_a_working_stage(
    shell, workspace, command
):
    write(workspace, {"a": "1"})
    await shell.run(command)
    await shell.output('touch b "$TMPDIR/c"')
    assert {path: bool(c.after) for path, c in shell.draft.changes.items()} == {
        "a": False,
        "b": True,
    }
