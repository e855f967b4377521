"""Files as people have them: in the workspace, as settings, rules and themes, and piped in."""

import os
import random
import subprocess

import pytest

from geode_tui.workbench.themes import load_themes
from tests.rig import put, snapshot
from tests.server import call

TEXT = 'name = "café"\ntotal = 42\n'
FORMS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "binary": lambda text: b"\0" + random.Random(0).randbytes(3000),
    "one endless line": lambda text: b"total = 42 " + b"x" * 6_000_000,
}
READABLE = ("byte-order mark", "CRLF")
ODD_NAMES = ["-rf", "a b\tc", "line\nbreak", "[red]x", "日本語.txt", "\x1b[2J", "x" * 255, "'$(y)'"]


def test_odd_files_survive_reading_editing_moving_approval_and_undo(cli, server, workspace):
    files = {name: form(TEXT) for name, form in FORMS.items()} | dict.fromkeys(ODD_NAMES, b"42")
    put(workspace / "in", files)
    before = snapshot(workspace)
    server.chat(
        [call("read_file", path=f"in/{name}") for name in files],
        [call("edit_file", path=f"in/{name}", old="42", new="43") for name in files],
        [call("list_files", path="in"), call("move_file", source="in", destination="out")],
        "Done.",
    )
    run = cli.json("run", "Edit.", "--reflection", "off")
    assert "\x1b" not in cli("review", "show", run["id"]).out
    cli("review", "approve", run["id"])
    for name, data in files.items():
        encoding = "utf-16-le" if name == "UTF-16" else "ascii"
        edited = data.replace("42".encode(encoding), "43".encode(encoding))
        if name in ("Windows-1252", "binary"):
            edited = data
        assert (workspace / "out" / name).read_bytes() == edited
    cli("review", "undo", run["id"])
    assert snapshot(workspace) == before


def test_a_name_that_is_not_utf_8_is_moved_and_put_back(cli, server, workspace):
    name = os.fsdecode(b"caf\xe9.txt")
    try:
        put(workspace, {f"in/{name}": "x"})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    server.chat(call("move_file", source="in", destination="out"), "Done.")
    run = cli.json("run", "Move.", "--reflection", "off")
    for decision, folder in (("approve", "out"), ("undo", "in")):
        cli("review", decision, run["id"])
        assert sorted(snapshot(workspace)) == [folder, f"{folder}/{name}"]


@pytest.mark.parametrize("form", FORMS)
def test_settings_are_read_or_refused_by_name(cli, server, home, form):
    put(home.config_dir, {"config.toml": FORMS[form]('# café\nreview = "always"\n')})
    server.chat("Done.")
    done = cli("run", "Go.")
    assert done.returncode == (3 if form in READABLE else 2)
    assert form in READABLE or ("config.toml" in done.err and len(done.err) < 400)
    assert "codec" not in done.err


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("given", ["AGENTS.md", "Piped input"])
def test_rules_and_piped_input_reach_the_agent_or_are_refused(cli, server, workspace, form, given):
    put(workspace, {given: FORMS[form](TEXT)})
    server.chat("Done.")
    with open(workspace / given) as file:
        process = cli.start("run", "Go.", stdin=subprocess.DEVNULL if "." in given else file)
        out, err = process.communicate(timeout=60)
    if form in (*READABLE, "UTF-16") or (form, given) == ("Windows-1252", "Piped input"):
        heard = server.requests[0].body.decode()
        assert out == "Done.\n" and "total = 42" in heard and "ufeff" not in ascii(heard)
    else:
        assert (process.returncode, out, server.requests) == (2, "", []) and given in err


@pytest.mark.parametrize("form", FORMS)
def test_a_theme_is_read_or_skipped_by_name(home, form):
    put(home.themes, {"mine.toml": FORMS[form]('# café\nprimary = "#336699"\n')})
    themes, problems = load_themes(home.themes)
    assert ("mine" in [theme.name for theme in themes]) == (form in READABLE)
    assert ["mine.toml" in problem for problem in problems] == [True] * (form not in READABLE)
