import signal
import threading

from tests.cli.conftest import cli as cli
from tests.server import Raw

ONE_TASK = ("lab", "trial", "--task", "paid-total")
JEV_HOLDS = {
    "model": "jev-1.13.0",
    "answers": {
        "verdict": {
            "type": "choice",
            "choice": "contradicted",
            "probabilities": {"supported": 0.1, "contradicted": 0.8, "insufficient_evidence": 0.1},
        }
    },
}


def test_a_trial_is_run_shown_bundled_and_reproduced(cli, server, home, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "a-key-for-the-test")
    monkeypatch.setenv("TYPESAFE_BASE_URL", server.url)
    server.chat(then="Result: 412.50")
    server.systemone(then=JEV_HOLDS)
    done = cli(*ONE_TASK)
    assert done.err.startswith("2 runs to make: 1 task by compatible:scripted.")
    assert "[2/2] paid-total jev: correct, held, 2 repairs" in done.err
    table = [line.split()[:6] for line in done.out.splitlines()]
    assert ["Arm", "Runs", "Correct", "Passed", "Delivered", "Repairs"] in table
    assert ["llm", "1", "1", "1", "1", "0"] in table
    assert ["jev", "1", "1", "0", "0", "2"] in table

    calls, records = len(server.requests), cli.json(*ONE_TASK)["records"]
    assert cli("lab", "trial-report", records).out == done.out
    assert all("lab trial-report" in cli("lab", verb, records).err for verb in ("report", "fit"))
    digest = cli("lab", "bundle", records).out.strip()
    again = cli("lab", "reproduce", "bundle", "--digest", digest)
    assert (again.returncode, done.out in again.out) == (0, True)
    assert len(server.requests) == calls
    assert not home.ledger.exists()


def test_a_trial_that_cannot_be_made_as_asked_calls_nothing(cli, server):
    for arguments, message in {
        (): "Jev needs TYPESAFE_API_KEY",
        ("--arm", "llm", "--repeats", "0"): "Repeats must be from 1",
        ("--arm", "llm", "--fault", "wrong-file"): "None of these faults suits",
        ("--arm", "gpt"): "There is no arm gpt",
        ("--judgment-engine", "jev"): "with --arm",
    }.items():
        refused = cli(*ONE_TASK, *arguments)
        assert (refused.returncode, message in refused.err) == (2, True)
    counted = cli.json("lab", "trial", "--arm", "llm", "--repeats", "2", "--estimate")
    assert (counted["remaining"], server.requests) == (24, [])


def test_a_signal_stops_a_trial_and_the_same_command_resumes_it(cli, server, tmp_path, monkeypatch):
    (scratch := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    reached, command = threading.Event(), (*ONE_TASK, "--arm", "llm", "--repeats", "2")
    server.chat("Result: 1", lambda _: reached.set() or Raw(delay=60), then="Result: 412.5")
    process = cli.start(*command)
    assert reached.wait(60)
    process.send_signal(signal.SIGTERM)
    assert "the same command resumes" in process.communicate(timeout=60)[1]
    assert list(scratch.iterdir()) == []
    figures = cli.json(*command)["sections"][0]["arms"]["llm"]
    assert (figures["runs"], figures["correct"], figures["made_again"]) == (2, 1, 1)
