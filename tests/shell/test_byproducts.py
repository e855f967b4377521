"""What a command writes to ignored paths stays on the stage until someone takes it."""

import pytest

from engine.base.errors import Conflict, Refused, ToolError
from engine.tools.files import delete_file, edit_file, keep_ignored, move_file, write_file
from engine.tools.finding import search_files
from engine.tools.reading import read_file
from tests.shell.support import commit_all, write


@pytest.fixture(autouse=True)
def ignore_file(workspace):
    write(workspace, {".gitignore": "build/\n*.log\n"})


async def test_they_are_listed_briefly_and_seen_but_are_no_changes(make_shell):
    await make_shell().output("mkdir -p build/deep; echo out > build/deep/x; echo log > run.log")
    shell = make_shell()
    assert (shell.draft.byproducts(), shell.draft.changes) == (["build/", "run.log"], {})
    assert await shell.output("cat run.log") == "log"
    assert "out" in (await shell.call(read_file, path="build/deep/x")).text
    assert shell.draft.children("build") == {"build/deep": "folder"}
    await shell.output("rm -r build run.log")
    assert shell.draft.byproducts() == []


async def test_a_deleted_one_is_gone_from_view_and_the_rest_follow_the_user(shell, workspace):
    write(workspace, {"build/old": "1", "build/input": "1"})
    await shell.output("rm build/old")
    write(workspace, {"build/input": "2"})
    assert (shell.draft.kind("build/old"), shell.text("build/input")) == (None, "2")
    assert await shell.output("cat build/*") == "2"


async def test_taking_one_makes_changes_of_what_the_commands_did(make_shell, workspace):
    write(workspace, {"build/edited": "1", "build/deleted": "1", "build/same": "1"})
    await make_shell().output("cd build; echo 2 > edited; rm deleted; touch new ../left.log")
    write(workspace, {"build/theirs": "1"})
    shell = make_shell()
    shell.draft.take("build/")
    assert sorted(shell.draft.changes) == ["build/deleted", "build/edited", "build/new"]
    assert (shell.before("build/edited"), shell.conflicts()) == ("1", [])
    assert shell.draft.byproducts() == ["left.log"]
    with pytest.raises(Refused, match="not among"):
        shell.draft.take("build/")


async def test_one_that_the_user_has_edited_since_cannot_be_taken(shell, workspace):
    write(workspace, {"run.log": "base"})
    await shell.output("echo mine >> run.log")
    write(workspace, {"run.log": "theirs"})
    await shell.output("true")
    with pytest.raises(Conflict, match=r"run\.log"):
        shell.draft.take("run.log")
    assert shell.draft.changes == {}


async def test_file_tools_work_on_them(shell):
    await shell.output("mkdir build; for f in edit move delete; do echo $f > build/$f; done")
    await shell.call(edit_file, path="build/edit", old="edit", new="edited")
    await shell.call(move_file, source="build/move", destination="moved")
    await shell.call(delete_file, path="build/delete")
    assert sorted(shell.draft.changes) == ["build", "build/edit", "moved"]
    assert (shell.conflicts(), shell.draft.kind("build/delete")) == ([], None)
    assert await shell.output("cat build/* moved") == "edited\nmove"


async def test_search_sees_them_and_they_count_as_the_agent_s_own_writing(shell, workspace):
    write(workspace, {"build/kept": "figure 1", "build/remade": "figure 2"})
    await shell.output("echo figure 3 > build/remade; echo figure 4 > build/new")
    found = await shell.call(search_files, query="figure", path="build")
    assert found.text.splitlines()[:-1] == [
        "build/kept:1: figure 1",
        "build/new:1: figure 4 [draft]",
        "build/remade:1: figure 3 [draft]",
    ]
    reads = [await shell.call(read_file, path=f"build/{name}") for name in ("kept", "new")]
    assert [read.source for read in reads] == ["tool", "draft"]


async def test_a_link_among_them_cannot_lead_a_file_tool_outside(shell, tmp_path):
    write(tmp_path, {"outside": "private"})
    await shell.output(f"mkdir build; ln -s {tmp_path} build/link")
    with pytest.raises(ToolError, match="outside the workspace"):
        await shell.call(read_file, path="build/link/outside")


async def test_a_file_that_git_tracks_is_never_one(shell, workspace):
    write(workspace, {"build/tracked": "1", "kept.log": "1"})
    commit_all(workspace)
    await shell.output("echo 2 > kept.log; echo 2 > build/tracked")
    assert (sorted(shell.draft.changes), shell.draft.byproducts()) == (
        ["build/tracked", "kept.log"],
        [],
    )
    await shell.output("touch build/new")
    await shell.output("echo 3 > build/tracked")
    assert (shell.text("build/tracked"), shell.draft.byproducts()) == ("3\n", ["build/"])


async def test_a_new_virtual_environment_is_one_under_any_name(shell, workspace):
    write(workspace, {"src/a": "1"})
    await shell.output("mkdir -p tools/lib; touch {tools,src}/pyvenv.cfg tools/lib/x src/b")
    await shell.output("touch tools/lib/y")
    assert shell.draft.byproducts() == ["tools/"]
    assert sorted(shell.draft.changes) == ["src/b", "src/pyvenv.cfg"]


async def test_a_command_cannot_hide_its_work_by_editing_the_ignore_file(shell):
    await shell.output("echo hidden >> .gitignore; touch hidden")
    assert sorted(shell.draft.changes) == [".gitignore", "hidden"]


async def test_a_deleted_folder_takes_its_ignored_contents_along(shell, workspace):
    write(workspace, {"d/a": "1", "d/run.log": "1"})
    await shell.output("touch d/new.log")
    await shell.output("rm -r d")
    assert (sorted(shell.draft.changes), shell.draft.byproducts()) == (
        ["d", "d/a", "d/run.log"],
        [],
    )


async def test_so_does_one_that_a_file_tool_deletes_after_a_command_emptied_it(shell, workspace):
    write(workspace, {"d/build/x": "1"})
    await shell.output("rm -r d/build")
    await shell.call(delete_file, path="d")
    assert (sorted(shell.draft.changes), shell.draft.byproducts()) == (
        ["d", "d/build", "d/build/x"],
        [],
    )


async def test_the_agent_is_told_once_what_will_not_last_and_can_keep_it(shell):
    build = "mkdir -p build/bin __pycache__; echo 1 | tee build/bin/app build/x.o __pycache__/x"
    assert "will not last: build/." in await shell.output(build)
    assert await shell.output("echo 2 > build/x.o") == ""
    await shell.call(keep_ignored, path="build/bin/app")
    assert shell.shown() == ["added build/bin/app"]
    assert shell.draft.byproducts() == ["__pycache__/", "build/"]
    with pytest.raises(ToolError, match="No command"):
        await shell.call(keep_ignored, path="build/bin/other")


async def test_deleting_an_ignored_folder_is_one_change(shell, workspace):
    write(workspace, {"node_modules/a/index.js": "1", "node_modules/b.js": "2", "run.log": "3"})
    assert await shell.output("rm -rf node_modules run.log") == ""
    assert shell.shown() == ["deleted node_modules", "deleted run.log"]
    assert shell.draft.byproducts() == []


async def test_an_ignored_file_is_not_deleted_when_what_was_made_of_it_is_left_out(
    shell, workspace
):
    write(workspace, {"run.log": "the only copy"})
    told = await shell.output("mkdir build; gzip -c run.log > build/run.gz; rm run.log")
    assert "build/, run.log" in told and shell.shown() == []


async def test_an_empty_hidden_folder_is_kept_only_if_the_command_names_it(shell, workspace):
    write(workspace, {"tests.sh": "mkdir .benchmarks logs"})
    assert ".benchmarks" in await shell.output("sh tests.sh; mkdir .wanted")
    assert shell.shown() == ["added .wanted", "added logs"]


async def test_writing_in_a_deleted_ignored_folder_does_not_bring_its_files_back(shell, workspace):
    write(workspace, {"build/old": "1"})
    await shell.output("rm -r build")
    await shell.call(write_file, path="build/new", content="2")
    assert await shell.output("ls build") == "new"
    assert shell.shown() == ["added build/new", "deleted build/old"]


async def test_ignored_files_follow_a_folder_that_is_moved_in_two_steps(shell, workspace):
    write(workspace, {"api/a.py": "1", "api/run.log": "2", "api/build/app": "3"})
    await shell.output('mv api "$TMPDIR"')
    assert await shell.output('mv "$TMPDIR/api" server') == ""
    names = ["a.py", "build/app", "run.log"]
    assert shell.shown() == [f"moved api/{name} server/{name}" for name in names]
