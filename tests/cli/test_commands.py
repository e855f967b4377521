import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from tests.rig import put, snapshot, weights
from tests.server import Raw, call, delta, sse
from tests.shell.support import require_mode


def test_a_delivered_answer_alone_goes_to_standard_output(cli, server):
    server.chat("Seven \x1b[2Jfailed.")
    done = cli("run", "How many failed?", piped="7 failed")
    assert (done.returncode, done.out) == (0, "Seven ␛[2Jfailed.\n")
    assert "7 failed" in server.requests[0].json["messages"][-1]["content"]


def test_a_held_run_is_shown_approved_found_and_undone(cli, server, workspace):
    server.chat(call("write_file", path="a.txt", content="hello\n"), "Wrote 99 lines of zeppelin.")
    held = cli("run", "Write a file")
    [run] = cli.json("review", "list")
    assert (held.returncode, held.out, snapshot(workspace)) == (3, "", {})
    assert f"geode-tui review show {run['id']}" in held.err and "zeppelin" not in held.err
    assert (run["status"], run["text"], run["changes"][0]["path"]) == ("held", "", "a.txt")
    assert {"outcome", "probabilities", "judge", "reason"} <= run["verdict"].keys()
    assert run["usage"]["cost"] is None and run["usage"]["agent"]["input_tokens"] == 200

    shown = cli("review", "show", run["id"]).out
    assert all(part in shown for part in ("Write a file", "+hello", "0.90", "99 lines"))
    assert cli("review", "approve", run["id"], "--digest", "0" * 64).returncode == 1
    approved = cli("review", "approve", run["id"], "--digest", run["digest"])
    assert (approved.out, (workspace / "a.txt").read_text()) == (
        f"{run['pending_text']}\n",
        "hello\n",
    )
    assert cli("review", "approve", run["id"]).returncode == 1

    assert [found["id"] for found in cli.json("ledger", "search", "-zeppelin (")] == [run["id"]]
    assert "Exact input" in cli("ledger", "show", run["id"], "--full").out
    assert (cli.json("review", "undo", run["id"])["status"], snapshot(workspace)) == ("undone", {})
    cli("ledger", "export", "-o", "runs.csv")
    assert (workspace / "runs.csv").read_text().startswith('"id","created_at"')
    assert "minutes or months" in cli("ledger", "prune", "--older-than", "0m").err
    assert cli.json("ledger", "prune", "--older-than", "0s") == {"deleted": [run["id"]]}


def test_flags_stay_with_a_run_through_revise_and_continue(cli, server):
    server.chat("first", "second", "third")
    run = cli.json("run", "Answer", "--review", "always", "--model", "compatible:other")
    assert cli.json("review", "revise", run["id"], "--note", "Again")["pending_text"] == "second"
    rejected = cli.json("review", "reject", run["id"], "--reason", "No", "--wrong")
    assert (rejected["status"], rejected["mark"]) == ("rejected", "wrong")
    later = cli.json("run", "Once more", "--continue", run["id"])
    assert (later["parent_id"], later["status"]) == (run["id"], "held")
    assert {request.json["model"] for request in server.requests} == {"other"}


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["run"], 2, "Missing argument"),
        (["run", " "], 2, "empty"),
        (["run", "x", "--review", "never"], 2, "Bad value for review"),
        (["run", "x", "--workspace", "missing"], 2, "not a folder"),
        (["run", "x", "--model", "openai:gpt-6-luna"], 2, "OPENAI_API_KEY"),
        (["run", "x", "--workspace", "~nobody-at-all/x"], 2, "Cannot use the path"),
        (["run", "x", "--continue", ""], 1, "There is no run"),
        (["review", "show", "zzz"], 1, "There is no run"),
        (["review", "show", "zzz", "--reveal", "--json"], 2, "only for reading"),
        (["ledger", "list", "--since", "someday"], 2, "not a date"),
        ([], 2, "needs a terminal"),
    ],
)
def test_a_mistake_gets_its_exit_code_and_names_its_cause(cli, arguments, code, message):
    done = cli(*arguments)
    assert (done.returncode, done.out) == (code, "") and message in done.err


def test_a_broken_stream_never_becomes_an_answer(cli, server):
    server.chat(sse(delta(content="The total is 4"), drop=True), Raw(401, {"error": "bad key"}))
    done = cli("run", "Total?")
    assert (done.returncode, done.out) == (1, "")
    assert "key" in done.err and "geode-tui resume" in done.err


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        (signal.SIGKILL, "interrupted"),
        (signal.SIGTERM, "interrupted"),
        (signal.SIGINT, "cancelled"),
    ],
)
def test_a_run_ended_by_a_signal_can_be_resumed_with_its_draft(cli, server, ending, status):
    server.chat(call("write_file", path="a", content="a"), Raw(delay=threading.Event()), "done")
    process = cli.start("run", "Write", stdin=subprocess.DEVNULL)
    while len(server.requests) < 2 and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(ending)
    process.communicate()
    [run] = cli.json("ledger", "list")
    assert (run["status"], len(run["changes"])) == (status, 1)
    resumed = cli.json("resume", run["id"])
    assert (resumed["pending_text"], len(resumed["changes"])) == ("done", 1)


def test_a_request_for_permission_parks_and_a_rule_can_be_listed_and_revoked(cli, server):
    server.on("/page", then=Raw(body="the page", headers={"Content-Type": "text/plain"}))
    server.chat(call("fetch_url", url=f"{server.url}/page"), "It says: the page")
    parked = cli("run", "Read the page")
    [run] = cli.json("review", "list")
    assert (parked.returncode, run["status"]) == (3, "waiting") and "review allow" in parked.err
    assert cli("review", "allow", run["id"], "--always").out == "It says: the page\n"
    [rule] = cli.json("permissions", "list")
    assert cli("permissions", "revoke", str(rule["id"])).returncode == 0
    assert cli.json("permissions", "list") == []


def test_a_refused_fetch_and_a_listing_stay_distinct_from_a_page_read(cli, server, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "a-dummy-key")
    monkeypatch.setenv("TAVILY_BASE_URL", server.url)
    monkeypatch.setenv("GEODE_TUI_REFLECTION", "off")
    url = f"{server.url}/page"
    server.on("/search", {"results": [{"title": "T", "url": url, "content": "A snippet."}]})
    server.on("/page", Raw(403, "no"))
    server.chat(call("web_search", query="q"), call("fetch_url", url=url), "The page says so.")
    cli("review", "allow", cli.json("run", "Summarise the page")["id"])
    listed, fetched = json.loads(server.requests[-1].json["messages"][-1]["content"])[
        "observations"
    ]
    assert ("only listed" in listed["note"], fetched["note"]) == (True, "FAILED")


def test_a_failing_test_is_fixed_in_the_sandbox_and_the_folder_waits_for_approval(
    cli, server, workspace
):
    require_mode("copy")
    check = (
        "import unittest, shop\nclass T(unittest.TestCase):\n  def test(_): assert shop.TAX == 20"
    )
    put(workspace, {"src/shop/__init__.py": "TAX = 2\n", "tests/test_shop.py": check})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace / ".venv"], check=True)
    [packages] = workspace.glob(".venv/lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{workspace}/src\n")
    before, tests = (
        snapshot(workspace),
        call("run_shell", command="python -m unittest discover tests"),
    )
    server.chat(
        tests, call("edit_file", path="src/shop/__init__.py", old="2", new="20"), tests, "Fixed."
    )

    run = cli.json("ledger", "show", cli.json("run", "Fix the failing test")["id"])
    red, _, green = (event["observation"] for event in run["timeline"] if "observation" in event)
    assert (red["result"], green["result"]) == ("failed", "ok") and "OK" in green["output"]
    assert [change["path"] for change in run["changes"]] == ["src/shop/__init__.py"]
    assert snapshot(workspace) == before
    cli("review", "approve", run["id"])
    assert (workspace / "src/shop/__init__.py").read_text() == "TAX = 20\n"
    cli("review", "undo", run["id"])
    assert snapshot(workspace) == before


def test_what_a_command_writes_to_an_ignored_path_is_left_out_unless_taken(cli, server, workspace):
    require_mode("copy")
    put(workspace, {".gitignore": "dist/\n*.log\n"})
    server.chat(
        call("run_shell", command="mkdir dist; echo x | tee dist/app a.log b.txt"), "Built."
    )
    run = cli.json("run", "Build")
    assert run["byproducts"] == ["a.log", "dist/"]
    cli("review", "take", run["id"], "dist/")
    cli("review", "approve", run["id"])
    assert set(snapshot(workspace)) == {".gitignore", "b.txt", "dist", "dist/app"}


def test_doctor_names_each_problem_with_its_remedy(cli, server):
    server.judge("OK", '{"even": {"weights": {"true": 1, "false": 0}}}', *[Raw(401, "no")] * 2)
    well = {finding["subject"]: finding for finding in cli.json("doctor")}
    assert list(well) == ["model", "judge", "sandbox", "ledger"] and well["judge"]["state"] == "ok"
    ill = cli("doctor")
    assert ill.returncode == 1 and "✗ model" in ill.out and "api_key" in ill.out.lower()


def test_a_folder_named_engine_never_shadows_ours(cli, server, workspace, monkeypatch):
    put(workspace, {"engine/__init__.py": "raise SystemExit('shadowed')"})
    monkeypatch.setenv("PYTHONPATH", ".")
    server.chat("fine")
    assert cli("run", "x").out == "fine\n"


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (
            "import engine.core, engine.tools.builtin, engine.doctor",
            ["textual", "geode_tui"],
        ),
        ("import geode_tui.cli.screen", ["pydantic", "httpx", "sqlite_utils", "numpy"]),
        ("import geode_tui.cli.commands", ["pydantic", "sqlite_utils", "rich", "asyncio"]),
        (
            "import geode_tui.cli.commands as c; c.root.commands['run'].load(); import httpx",
            ["textual", "rich", "numpy"],
        ),
    ],
)
def test_imports_stay_where_they_belong(code, absent):
    probe = f"{code}; import sys; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"


def test_an_export_as_json_is_one_array(cli, server, workspace):
    assert cli.json("ledger", "export") == []
    server.chat("One.", "Two.")
    ids = [cli.json("run", "Say.")["id"] for _ in range(2)]
    cli("ledger", "export", "-o", "runs.json")
    saved = json.loads((workspace / "runs.json").read_text())
    assert saved == cli.json("ledger", "export") and [run["id"] for run in saved] == ids[::-1]


def test_a_flag_takes_the_place_of_a_bad_variable(cli, server, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_MODEL", "nonsense")
    server.chat("Done.")
    assert cli("run", "Go.", "--model", "compatible:scripted").out == "Done.\n"


def test_an_unknown_learning_method_is_a_bad_setting_and_starts_no_run(cli, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_LEARNING_METHOD", "lesons")
    assert cli("run", "Go.").returncode == 2 and cli.json("ledger", "list") == []


def test_a_run_works_with_its_output_closed(cli, server):
    server.chat("Done.")
    process = cli.start("run", "Go.", preexec_fn=lambda: os.close(1))
    assert "is delivered" in process.communicate("")[1] and process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--every", "1M"], "minutes or months"),
        (["--every", "1d", "--append-to", "../home/config.toml"], "geode-tui's state"),
    ],
)
def test_a_schedule_that_could_do_harm_is_refused(cli, arguments, cause):
    assert cause in cli("schedule", "add", "Go.", *arguments).err
    assert cli.json("schedule", "list") == []


def test_an_answer_that_is_not_done_is_printed_with_exit_code_4(cli, server):
    server.chat("Which file do you mean?")
    weighed = {"done": 0, "blocked": 0, "needs_input": 1, "unfinished": 0}
    verdict = json.loads(weights("supported")) | {"completion": {"weights": weighed}}
    server.judge(json.dumps(verdict))
    asked = cli("run", "Fix the file.")
    assert (asked.returncode, asked.out) == (4, "Which file do you mean?\n")
    assert "Not done: needs your answer. Next: geode-tui run --continue" in asked.err


def test_a_listing_imports_neither_the_engine_nor_its_large_libraries(cli, server):
    server.chat("An answer.")
    cli("run", "A task.")
    code = (
        "import sys; from geode_tui.cli.commands import dispatch; dispatch(['ledger', 'list']);"
        "print({'asyncio', 'pydantic', 'sqlite_utils', 'engine.core'} & sys.modules.keys())"
    )
    listed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "A task." in listed and listed.endswith("set()\n")
