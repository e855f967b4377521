import re

from tests.rig import put
from tests.server import call

TEXT = "".join(f"line {number}\n" for number in range(30))


def test_a_conflict_is_listed_and_hunks_are_left_out_and_edited(cli, server, workspace, tmp_path):
    put(workspace, {"a": TEXT})
    drafted = TEXT.replace("line 2\n", "two\n").replace("line 25\n", "twenty-five\n")
    server.chat(call("write_file", path="a", content=drafted), "Done.")
    run_id = cli.json("run", "Spell them out.")["id"]
    put(workspace, {"a": TEXT.replace("line 2\n", "mine\n")})
    assert "conflict" in cli("review", "list").out
    [hunk] = re.findall(r"hunk (\w+), CONFLICT", cli("review", "show", run_id, "--full").out)
    [change] = cli.json("review", "leave-out", run_id, "a", "--hunk", hunk)["changes"]
    assert not change["conflict"] and "LEFT OUT" in change["diff"]
    (own := tmp_path / "own").write_text("mine alone\n")
    shown = cli.json("review", "edit", run_id, "a", "--from", str(own))
    assert cli("review", "approve", run_id, "--digest", shown["digest"]).returncode == 0
    assert (workspace / "a").read_text() == "mine alone\n"
