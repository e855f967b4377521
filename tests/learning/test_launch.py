"""`run` from Python, on a dataset and on a stand-in for the package `servelearnbench`."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace

import pytest

from engine.base.errors import ModelError, UsageError
from engine.lab.serve_learn import ModelConfig, protocol, run
from engine.lab.serve_learn.drift import generate, write_scenario
from engine.learning import RAG, Blind, Oracle, read_rows
from tests.server import call


def spec(name):
    return {"type": "function", "function": {"name": name, "description": "", "parameters": {}}}


class Shop:
    """Half marks for a look at the stock, and half for the right final answer."""

    def __init__(self, bundle):
        self.actions = []

    def reset(self, task):
        self.task = task

    def step(self, action):
        self.actions.append(action)
        return SimpleNamespace(observation="3 left")

    def compute_reward(self):
        looked = any(action.name == "stock" for action in self.actions)
        is_right = self.actions[-1].kwargs == {"answer": self.task.answer}
        return SimpleNamespace(reward=(looked + is_right) / 2, answer_detail={"kind": "value"})


def get_bundle(name, fresh):
    def task(task_id, window, answer):
        secrets = {"window": window, "slice": "general", "family": "count"}
        return SimpleNamespace(task_id=task_id, instruction="How many?", z=secrets, answer=answer)

    return {
        "meta": {"domain": name.partition("_")[0], "tier": "L1", "system_prompt": "Sell."},
        "load_data": lambda: {"stock": {"mugs": 3}},
        "tools": [SimpleNamespace(get_info=lambda: spec("stock"))],
        **dict.fromkeys(("policy_md", "workflow_md", "docs_toc"), ""),
        "serving": [task("s1", 0, 3), task("s2", 1, 4)],
        "test_set": lambda window: [task(f"t{window}", window, 3 + window)],
        "rules": SimpleNamespace(WINDOW_STARTS=[1, 2], oracle_note=lambda t: f"Secret {t}."),
    }


@pytest.fixture
def judges(monkeypatch):
    """Installs the stand-in, and lists the judges that it is given."""
    given = []

    def judge():
        if not given:
            raise RuntimeError("no judge")

    modules = {
        "": {},
        ".engine": {},
        ".engine.types": {"Action": SimpleNamespace},
        ".scenarios": {"SCENARIOS": ["retail_l1", "pitch_l1"], "get_bundle": get_bundle},
        ".scoring": {"category": lambda d, _: "hidden" if d == "pitch" else "fully_specified"},
        ".agent": {
            "new_env": Shop,
            "tool_specs": lambda tools, domain: [*tools, spec("finish")],
            "finish_tool_spec": lambda domain: spec("finish"),
            "finish_args_error": lambda given, spec: None if given else "not executed: answer.",
        },
        ".llm": {
            "ModelConfig": ModelConfig,
            "set_judge": given.append,
            "judge": judge,
            "usage_reset": lambda: None,
            "judge_usage": lambda: {"calls": len(given)},
        },
    }
    for suffix, members in modules.items():
        module = ModuleType(f"servelearnbench{suffix}")
        vars(module).update(members, __spec__=ModuleSpec(module.__name__, None))
        monkeypatch.setitem(sys.modules, module.__name__, module)
    return given


@pytest.fixture
def model(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    turns = {2: call("stock"), 4: call("finish")}
    server.chat(then=lambda r: turns.get(len(r.json["messages"]), call("finish", answer=3)))
    return ModelConfig("org/tiny", f"{server.url}/v1", extra_body={"seed": 7})


def test_a_dataset_runs_with_the_configured_request(model, server, tmp_path):
    write_scenario(generate(0, 1, 1), tmp_path)
    out = str(tmp_path / "new/out.jsonl")
    assert run("drift_0", Blind(), model, out, windows=[0], dataset=tmp_path) == out
    config, rows = read_rows(out)
    assert (config["reasoning_effort"], config["max_tokens"], len(rows)) == ("high", 65_536, 1)
    wanted = {"model": "org/tiny", "seed": 7, "max_tokens": 65_536, "parallel_tool_calls": False}
    assert server.requests[-1].json.items() >= wanted.items()
    assert "for-openai-alone" not in str(server.requests[-1].headers)


async def test_the_packages_own_tools_and_grader_run_even_inside_a_loop(judges, model, tmp_path):
    _, rows = read_rows(run("retail_l1", RAG(), model, tmp_path / "out.jsonl"))
    assert [(row["task_id"], row["timestamp"], row["reward"]) for row in rows] == [
        ("s1", 1, 1),
        ("t0", 1, 1),
        ("s2", 2, 0.5),
        ("t1", 2, 0.5),
    ]
    looked, refused, _ = rows[0]["trace"]
    assert looked["obs"] == "3 left" and refused["rejected"]
    assert rows[0]["instruction"] == "Current timestamp: 1\n\nHow many?"


def test_pitch_needs_a_judge_which_gets_no_other_providers_key(judges, model, server, tmp_path):
    out = tmp_path / "out.jsonl"
    with pytest.raises(UsageError, match="--judge-model"):
        run("pitch_l1", Oracle(), model, out)
    assert server.requests == []
    _, [row] = read_rows(run("pitch_l1", Oracle(), model, out, windows=[1], judge=model))
    assert (row["category"], row["judge_tokens"]["calls"]) == ("hidden", 1)
    assert judges[0].api_key == "EMPTY"
    assert server.requests[-1].json["messages"][0]["content"] == "Sell.\n\nSecret 2."


def test_a_failure_of_the_grader_is_never_scored(judges, model, tmp_path, monkeypatch):
    monkeypatch.setattr(protocol, "RETRY_PAUSES", (0,))
    monkeypatch.setattr(Shop, "compute_reward", lambda self: int("garbled"))
    with pytest.raises(ModelError, match="grader failed with ValueError"):
        run("retail_l1", Blind(), model, tmp_path / "out.jsonl")
    assert read_rows(tmp_path / "out.jsonl")[1] == []


def test_an_unknown_scenario_is_refused_with_those_that_there_are(judges, model, tmp_path):
    with pytest.raises(UsageError, match="It has retail_l1, pitch_l1"):
        run("retail", Blind(), model, tmp_path / "out.jsonl")
