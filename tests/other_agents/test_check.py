import json

import pytest

from tests.other_agents.transcripts import FAILING, chat, claude, codex, lines
from tests.rig import weights
from tests.server import Raw, call

STEPS = ("Run the tests.", FAILING, "They pass.")
FILES = {
    "Claude Code": claude(*STEPS).encode(),
    "Codex": codex(*STEPS).replace("\n", "\r\n").encode("utf-8-sig"),
    "saved chat": json.dumps(chat(*STEPS), indent=2).encode("utf-16"),
    "saved chat in a request": json.dumps({"messages": chat(*STEPS)}).encode(),
    "saved chat in lines": lines(chat(*STEPS)).encode(),
}


def state(server):
    return json.loads(server.requests[-1].json["messages"][-1]["content"])


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_recognised(geode, server, workspace, name):
    server.judge(weights("contradicted"))
    (workspace / "saved").write_bytes(FILES[name])
    done = geode("check", "saved", "--json")
    run = json.loads(done.out)
    assert (done.code, run["status"], run["pending_text"]) == (3, "held", "They pass.")
    assert name.startswith(run["agent"]) and run["cautions"][0]["kind"] == "failing_check"
    assert ("task_rules" in state(server)) == ("chat" in name)


def test_the_exit_codes_are_those_of_run(geode, server, workspace):
    completion = {
        "reason": "",
        "weights": {"done": 0, "blocked": 1, "needs_input": 0, "unfinished": 0},
    }
    blocked = json.dumps(json.loads(weights("supported")) | {"completion": completion})
    server.judge(weights("supported"), blocked, weights("contradicted", "It failed."), Raw(401))
    (workspace / "saved").write_text(json.dumps(chat("Say hello.", "Hello.")))
    results = [geode("check", "saved") for _ in range(4)]
    assert [(done.code, done.out) for done in results] == [
        *((0, "Hello.\n"), (4, "Hello.\n"), (3, ""), (3, ""))
    ]
    assert "It failed." in results[2].err and "--continue" not in results[1].err


def test_one_of_our_own_runs_is_judged_on_the_same_evidence(geode, server, workspace, monkeypatch):
    monkeypatch.setattr("geode_tui.cli.tasks._piped_input", str)
    server.chat(call("write_file", path="a.txt", content="A\n"), call("list_files"), "Written.")
    server.judge(then=weights("supported"))
    run_id = json.loads(geode("run", "Write a.txt.", "--json").out)["id"]
    first = state(server)
    (workspace / "saved").write_text(geode("ledger", "show", run_id, "--json").out)
    assert geode("check", "saved").code == 0
    assert state(server) == first and len(first["observations"]) == 2
    (workspace / "saved").write_text(geode("ledger", "export").out)
    assert "several runs" in geode("check", "saved").err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("Some prose.\nMore.\n", "it is not from"),
        ("7", "it is not from"),
        ('[{"role": "robot"}]', "'robot' is unknown"),
        ('{"timeline": 3}', "malformed"),
        (claude("Go.", FAILING), "does not end with an answer"),
    ],
)
def test_a_file_that_cannot_be_judged_is_refused(geode, server, workspace, text, cause):
    (workspace / "saved").write_text(text)
    done = geode("check", "saved")
    assert done.code == 2 and cause in done.err and server.requests == []
