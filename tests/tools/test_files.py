import os
import subprocess
import sys

import pytest

from engine.base.errors import ToolError
from engine.base.redaction import MARKER
from engine.records.permissions import PermissionNeeded
from engine.tools import files, reading
from engine.tools.files import delete_file, edit_file, move_file, write_file
from engine.tools.reading import read_file
from engine.workspace.draft import Draft
from tests.tools.samples import SECRET

EVERY_USE = [
    lambda path: (read_file, {"path": path}),
    lambda path: (write_file, {"path": path, "content": "x"}),
    lambda path: (edit_file, {"path": path, "old": "a", "new": "b"}),
    lambda path: (delete_file, {"path": path}),
    lambda path: (move_file, {"source": path, "destination": "new"}),
    lambda path: (move_file, {"source": "mine", "destination": path}),
]


async def test_changes_show_in_the_draft_and_not_in_the_workspace(call, put, context, workspace):
    real = put("a.txt", "one")
    assert (await read_file.run(context, {"path": str(real)})).source == "tool"
    await call(edit_file, path="a.txt", old="one", new="two")
    await call(write_file, path="deep/er/b.txt", content="")
    result = await read_file.run(context, {"path": "./deep/../a.txt"})
    assert (result.text, result.source) == ("1→two", "draft")
    assert await call(read_file, path="deep/er/b.txt") == "[The file is empty.]"
    assert real.read_text() == "one" and os.listdir(workspace) == ["a.txt"]


async def test_reading_drops_the_byte_order_mark_and_spells_out_other_bytes(call, put):
    put("a", b"\xef\xbb\xbfcaf\xe9\r\n")
    assert (await call(read_file, path="a")).startswith("1→caf\\xe9\r\n[Some bytes are not UTF-8")


async def test_no_page_boundary_splits_a_secret(call, put, context):
    context.page_characters = 400
    put("a", "x" * 190 + f" {SECRET} " + "y" * 900)
    assert "Go on with line=1, column=199" in await call(read_file, path="a")
    for column in (1, 195, 201):
        assert "Zq7" not in await call(read_file, path="a", column=column)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing", "does not exist"),
        (".", "is a folder"),
        ("pipe", "not a regular file"),
        ("loop", "loop of links"),
        ("big", "file tools stop at"),
        ("a\0b", "NUL"),
    ],
)
async def test_what_cannot_be_read_names_its_cause(call, put, workspace, monkeypatch, path, cause):
    monkeypatch.setattr(reading, "LARGEST_FILE", 10)
    put("big", "x" * 11)
    os.mkfifo(workspace / "pipe")
    (workspace / "loop").symlink_to("loop")
    with pytest.raises(ToolError, match=cause):
        await call(read_file, path=path)


@pytest.mark.parametrize("use", EVERY_USE)
@pytest.mark.parametrize("path", ["../outside/a", "out/a", "keys/a", "KEYS/a", "to-keys/a"])
async def test_no_tool_leaves_the_workspace_or_enters_a_protected_folder(
    context, put, workspace, use, path
):
    for name in ("../outside/a", "keys/a", "mine"):
        put(name, "a")
    (workspace / "out").symlink_to(workspace.parent / "outside")
    (workspace / "to-keys").symlink_to("keys")
    context.draft = Draft(workspace, context.draft.store, [workspace / "keys"])
    tool, arguments = use(path)
    with pytest.raises((ToolError, PermissionNeeded), match=r"outside|credentials"):
        await tool.run(context, arguments)
    assert not context.draft.changes


@pytest.mark.parametrize("use", EVERY_USE[1:])
async def test_nothing_in_git_can_be_changed(context, put, use):
    put("mine")
    tool, arguments = use("sub/.git/config")
    put("sub/.git/other" if arguments.get("source") == "mine" else "sub/.git/config", "a")
    with pytest.raises(ToolError, match=r"in \.git"):
        await tool.run(context, arguments)


async def test_a_link_is_edited_through_but_moved_and_deleted_itself(call, put, workspace, draft):
    put("real", "one")
    (workspace / "link").symlink_to("real")
    (workspace / "out").symlink_to(workspace.parent)
    await call(edit_file, path="link", old="one", new="two")
    assert list(draft.changes) == ["real"]
    await call(move_file, source="link", destination="renamed")
    await call(delete_file, path="out")
    assert draft.children("") == {"real": "file", "renamed": "link"}
    assert await call(read_file, path="renamed") == "1→two"


async def test_a_mode_survives_every_change(call, put, draft):
    put("run.sh", "one").chmod(0o751)
    await call(edit_file, path="run.sh", old="one", new="two")
    await call(write_file, path="run.sh", content="three")
    await call(move_file, source="run.sh", destination="bin/")
    assert draft.changes["bin/run.sh"].after.mode == 0o751


@pytest.mark.parametrize("name", ["a b", "-rf", "[x]*?", "é😀", "a\nb", "a\\b", " a ", "n" * 255])
async def test_odd_names_are_only_names(call, draft, name):
    await call(write_file, path=name, content="text")
    await call(move_file, source=name, destination="folder/")
    assert await call(read_file, path=f"folder/{name}") == "1→text"
    await call(delete_file, path="folder")
    assert not draft.changes


async def test_a_folder_moves_and_is_deleted_with_all_that_is_in_it(call, put, draft):
    put("old/deep/a", "text")
    put("old/node_modules/b")
    await call(move_file, source="old/", destination="new/")
    assert await call(read_file, path="new/deep/a") == "1→text"
    assert draft.kind("new/node_modules/b") == "file" and draft.kind("old/deep/a") is None
    await call(delete_file, path="new")
    assert list(draft.walk("", ignored=True)) == []


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        (move_file, {"source": "a", "destination": "d/b"}, "already exists"),
        (move_file, {"source": "a", "destination": "d"}, "end it with /"),
        (move_file, {"source": "d", "destination": "d/e"}, "into itself"),
        (move_file, {"source": "missing", "destination": "e"}, "does not exist"),
        (delete_file, {"path": "."}, "workspace itself"),
        (write_file, {"path": "a/b", "content": ""}, "not a folder"),
        (write_file, {"path": "d", "content": ""}, "not a regular file"),
        (write_file, {"path": "e/", "content": ""}, "names a folder"),
    ],
)
async def test_a_change_that_makes_no_sense_changes_nothing(context, put, tool, arguments, cause):
    put("a")
    put("d/b")
    with pytest.raises(ToolError, match=cause):
        await tool.run(context, arguments)
    assert not context.draft.changes


@pytest.mark.parametrize(
    "between",
    [None, (read_file, {"line": 2}), (edit_file, {"old": "two", "new": "2"})],
    ids=["nothing", "a later page", "an edit"],
)
async def test_a_rewrite_from_an_old_reading_cannot_undo_a_hand_edit(call, put, between):
    put("a", "one\ntwo\n")
    await call(read_file, path="a")
    put("a", "by hand\ntwo\n")
    if between:
        await call(between[0], path="a", **between[1])
    for tool, arguments in ((write_file, {"content": "one\n2\n"}), (delete_file, {})):
        with pytest.raises(ToolError, match="Conflict"):
            await call(tool, path="a", **arguments)
    assert "by hand" in await call(read_file, path="a")
    assert "Wrote" in await call(write_file, path="a", content="by hand\n2!\n")


async def test_a_changed_file_counts_as_read_once_every_page_has_been(call, put):
    put("a", "one\ntwo\n")
    await call(read_file, path="a")
    put("a", "one\ntwo\nby hand\n")
    await call(read_file, path="a", lines=2)
    with pytest.raises(ToolError, match="Conflict"):
        await call(write_file, path="a", content="1\n2\n")
    await call(read_file, path="a", line=3)
    assert "Wrote" in await call(write_file, path="a", content="1\n2\nby hand\n")


async def test_what_the_agent_knows_of_a_file_follows_its_moves_and_edits(call, put):
    put("a", "one\n")
    await call(read_file, path="a")
    await call(move_file, source="a", destination="b")
    await call(edit_file, path="b", old="one", new="1")
    await call(move_file, source="b", destination="a")
    assert "Wrote" in await call(write_file, path="a", content="2\n")


async def test_a_rewrite_says_that_it_kept_crlf_and_can_convert(call, put, draft):
    put("a", b"one\r\n")
    assert "keep_crlf" in await call(write_file, path="a", content="one\n")
    await call(write_file, path="a", content="one\n", keep_crlf=False)
    assert draft.source("a").read_bytes() == b"one\n"


async def test_a_file_deleted_by_hand_can_be_written_once_that_is_known(call, put):
    real = put("a", "one")
    await call(read_file, path="a")
    real.unlink()
    with pytest.raises(ToolError, match="Conflict"):
        await call(write_file, path="a", content="two")
    with pytest.raises(ToolError, match="does not exist"):
        await call(read_file, path="a")
    assert "Wrote" in await call(write_file, path="a", content="two")


async def test_the_agents_own_changes_are_never_a_conflict(call, put):
    put("a", f"key {SECRET}")
    assert MARKER in await call(read_file, path="a")
    await call(edit_file, path="a", old="key", new="the key")
    await call(delete_file, path="a")
    for content in ("two", "three"):
        await call(write_file, path="a", content=content)
        assert await call(read_file, path="a") == f"1→{content}"


def test_importing_the_tools_loads_no_heavy_library():
    code = "import sys, engine.tools.{}; print(*sys.modules)".format(
        ", engine.tools.".join(["files", "finding", "arithmetic", "web", "mcp"])
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"ddgs", "httpx", "mcp", "lxml", "pathspec", "pypdfium2", "regex", "selectolax"}
    assert not heavy & set(loaded)


@pytest.mark.parametrize("stored", ["caf\u00e9", "cafe\u0301"])
@pytest.mark.parametrize("typed", ["caf\u00e9", "cafe\u0301"])
async def test_a_name_with_an_accent_is_found_however_it_is_stored(call, put, draft, stored, typed):
    put(f"{stored}/{stored}.txt", "old")
    await call(edit_file, path=f"{typed}/{typed}.txt", old="old", new="new")
    (change,) = draft.changes.values()
    assert change.before and draft.source(change.path).read_text() == "new"


async def test_a_hand_edit_during_a_slow_edit_is_a_conflict(call, put, draft, monkeypatch):
    def slowly(*arguments):
        put("a", "by hand")
        return b"new", 1

    put("a", "old")
    monkeypatch.setattr(files, "edited", slowly)
    with pytest.raises(ToolError, match="Conflict"):
        await call(edit_file, path="a", old="old", new="new")
    assert not draft.changes
