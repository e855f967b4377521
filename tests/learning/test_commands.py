import json
from unittest.mock import Mock

import pytest

from engine.base.files import write_private
from engine.config.settings import save_settings
from geode_tui.cli import learn_background
from geode_tui.cli.commands import dispatch
from tests.learning.support import case_id, rows_in
from tests.llama import slow
from tests.rig import weights
from tests.server import Raw, call


@pytest.fixture
def cli(capsys, monkeypatch, workspace, server):
    monkeypatch.chdir(workspace)
    monkeypatch.setattr("geode_tui.cli.tasks._piped_input", lambda: "")
    settings = {
        "model": "compatible:org/tiny",
        "base_url": f"{server.url}/v1",
        "context_window": "8192",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"GEODE_TUI_{name.upper()}", value)

    def run(*arguments, code=0):
        result, (out, err) = dispatch(arguments), capsys.readouterr()
        assert result == code, err
        return json.loads(out) if "--json" in arguments else out + err

    return run


def approve(request):
    messages = request.json["messages"]
    decide = call("approve_case", case_id=case_id(messages[1]["content"]))
    return decide if len(messages) == 2 else call("finish")


def test_the_benchmark_runs_over_http_is_scored_and_leaves_the_ledger_alone(
    cli, server, home, workspace
):
    server.chat(then=approve)
    server.judge(then="Approve less.")
    cli("learn", "generate", "data", "--serving", "3", "--tests", "5")
    run = ("learn", "run", "--dataset", "data", "--method", "blind,lessons", "--windows", "0,1")
    shown = cli(*run)
    assert "Hidden score by window" in shown and not home.ledger.exists()
    files = sorted((workspace / "results/tiny").iterdir())
    assert [file.name for file in files] == ["drift_0_blind.jsonl", "drift_0_lessons.jsonl"]
    assert [len(rows_in(file)) for file in files] == [10, 16]
    blind, _ = cli("learn", "score", *map(str, files), "--json")
    assert blind["scenarios"]["drift_0"]["hidden"] == 0
    assert blind["scenarios"]["drift_0"]["input_tokens"] == 2000
    assert "--resume" in cli(*run, code=1)
    calls = len(server.requests)
    assert cli(*run, "--resume") == shown and len(server.requests) == calls


def test_a_refused_key_stops_the_benchmark_at_once(cli, server, home):
    save_settings(home, api_key="plain-words-as-a-key")
    server.chat(then=Raw(401, "Not accepted: plain-words-as-a-key"))
    cli("learn", "generate", "data", "--serving", "1", "--tests", "1")
    said = cli("learn", "run", "--dataset", "data", code=1)
    assert "api_key" in said and "plain-words" not in said


PRICED = '[prices."compatible:org/tiny"]\ninput = 10000\noutput = 0\n'  # a dollar a call

TALKER = """
from engine.learning import Method

class Talker(Method):
    def setup(self, bundle):
        while True:
            bundle["model"].complete([{"role": "user", "content": "Reflect."}])
"""


def test_max_cost_caps_all_methods_together_and_a_higher_one_resumes(cli, server, home, workspace):
    server.chat(then=approve)
    cli("learn", "generate", "data", "--serving", "1", "--tests", "2")
    write_private(home.config, PRICED.encode())
    run = "learn run --dataset data --method blind,oracle --windows 0 --workers 1"
    said = cli(*run.split(), code=1)
    assert "4 episodes" in said and "cap of $5" in said and "--resume" in said
    files = sorted((workspace / "results/tiny").iterdir())
    assert len(server.requests) == 5 and [len(rows_in(file)) for file in files] == [2, 0]
    assert "Spent $4." in cli(*run.split(), "--resume", "--max-cost", "20")
    assert [len(rows_in(file)) for file in files] == [2, 2]


def test_a_methods_own_calls_count_towards_the_cap(cli, server, home, workspace):
    server.judge(then="Noted.")
    cli("learn", "generate", "data", "--serving", "1", "--tests", "1")
    write_private(home.config, PRICED.encode())
    (workspace / "mine.py").write_text(TALKER)
    said = cli("learn", "run", "--dataset", "data", "--method", "mine.py:Talker", code=1)
    assert "cap of $5" in said
    assert len(server.requests) == 5


def test_a_hosted_model_without_a_price_is_capped_by_its_tokens(cli, server, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy")
    monkeypatch.setenv("OPENROUTER_BASE_URL", f"{server.url}/v1")
    server.chat(then=approve)
    cli("learn", "generate", "data", "--serving", "1", "--tests", "1")
    options = ["--model", "openrouter:org/unlisted", "--max-cost", "0.0001"]
    said = cli("learn", "run", "--dataset", "data", *options, code=1)
    assert "[prices]" in said and sum(r.method == "POST" for r in server.requests) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--scenario retail_l1", "benchmark's own code"),
        ("--scenario drift_0,pitch_l2", "benchmark's own code"),
        ("--scenario banking_l1", "It has drift_0"),
        ("--dataset nowhere", "Name a dataset folder"),
        ("--windows 6", "Use 0 to 5"),
        ("--windows first", "numbers with commas"),
        ("--max-cost 0", "max_cost"),
        ("--workers 0", "at least one"),
        ("--method rag,nobody", "no method nobody"),
        ("--method rag,blind --out one.jsonl", "share a file"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(cli, server, arguments, cause):
    cli("learn", "generate", "data", "--serving", "1", "--tests", "1")
    assert cause in cli("learn", "run", "--dataset", "data", *arguments.split(), code=2)
    assert server.requests == []


def test_cases_are_listed_pinned_and_forgotten(cli, server):
    server.chat(then="Gray.")
    server.judge(then=weights("supported"))
    assert "no cases" in cli("learn", "list")
    run = cli("run", "Name the colour", "--review", "always", "--json", code=3)
    cli("review", "reject", run["id"], "--reason", "Grey\x1b[2J, not gray.")
    assert "Grey␛[2J, not gray." in cli("learn", "list")
    cli("learn", "pin", "1")
    [case] = cli("learn", "list", "--json")
    assert (case["run_id"], case["standing"], case["answer"]) == (run["id"], True, "Gray.")
    assert cli("learn", "off", "--json") == {"learning": False}
    assert "Learning is off" in cli("learn", "list")
    assert cli("learn", "forget", "1", "--json") == {"forgotten": [1]}
    assert "no case 1" in cli("learn", "forget", "1", code=1)


def test_a_lesson_is_proposed_after_the_command_and_decided(cli, server, monkeypatch):
    def reject(*flags):
        run = cli("run", "Name the colour", "--review", "always", "--json", code=3)
        calls = len(server.requests)
        said = cli("review", "reject", run["id"], "--reason", "Grey, not gray.", *flags)
        assert len(server.requests) == calls
        return said

    def reply(request):
        return "Spell as in Britain." if "# Notebook" in str(request.json) else weights("supported")

    started = []
    monkeypatch.setattr(
        learn_background, "subprocess", Mock(Popen=lambda c, **_: started.append(c))
    )
    server.chat(then="Gray.")
    server.judge(then=reply)
    reject()
    assert started == [] and "Proposed: Spell as in Britain." in cli("learn", "propose")
    monkeypatch.setattr(learn_background, "sys", Mock())  # a terminal
    assert "1 proposed lesson" in reject() and started[0][-2:] == ["learn", "propose"]
    cli("learn", "propose")
    assert "wait on 2, 1" in cli("learn", "list")
    assert cli("learn", "ignore", "2", "--json")["lesson_state"] == "ignored"
    assert "every task: Spell as in Britain." in cli("learn", "accept", "1")
    assert cli("learn", "edit", "1", "UK spelling.", "--json")["lesson"] == "UK spelling."
    reject("--remember")
    assert [case["standing"] for case in cli("learn", "list", "--json")] == [True, False, True]


@slow
def test_a_real_model_plays_episodes(cli, gguf, workspace, monkeypatch):
    # A small model may never finish, so its replies and its turns are kept short.
    monkeypatch.setenv("GEODE_TUI_CONTEXT_WINDOW", "1536")
    monkeypatch.setattr("engine.lab.serve_learn.referee.MAX_STEPS", 2)
    cli("learn", "generate", "data", "--serving", "1", "--tests", "1")
    options = f"--dataset data --windows 0 --out out.jsonl --model embedded:{gguf}"
    cli("learn", "run", *options.split())
    rows = rows_in(workspace / "out.jsonl")
    assert len(rows) == 2 and all(row["tokens"]["output"] and row["trace"] for row in rows)
