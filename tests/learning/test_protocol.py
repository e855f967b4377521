import asyncio
import json

import pytest

from engine.base.errors import GeodeError, ModelError, Refused, UsageError
from engine.lab.serve_learn import protocol
from engine.lab.serve_learn.drift import generate
from engine.lab.serve_learn.protocol import BenchmarkRun
from engine.learning import (
    RAG,
    Blind,
    Lessons,
    Method,
    Oracle,
    read_rows,
    setting_scores,
    summarize,
)
from engine.learning.loading import load_method
from tests.learning.support import Approver, rows_in

SCENARIO = generate(0, 5, 2)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results/out.jsonl"


@pytest.fixture
def run(out):
    async def go(method, model=None, scenario=SCENARIO, windows=(0, 1), **options):
        model = model or Approver()
        await BenchmarkRun(scenario, method, model, out, windows=windows, **options).run()
        return model

    return go


class Spy(Method):
    name, learns, block_size = "spy", True, 3

    def __init__(self):
        self.blocks, self.asked = [], []

    def context(self, task, phase, window):
        self.asked.append((task, phase, len(self.blocks)))
        return ""

    def update(self, results):
        self.blocks.append(results)


async def test_blocks_never_span_windows_and_tests_are_never_learned_from(run):
    await run(spy := Spy())
    assert [[r.timestamp for r in block] for block in spy.blocks] == [
        [1, 2, 3],
        [4, 5],
        [6, 7, 8],
        [9, 10],
    ]
    seen = [(phase[0], updates) for _, phase, updates in spy.asked]
    assert seen == [
        *[("s", 0)] * 3, *[("s", 1)] * 2, *[("t", 2)] * 2,
        *[("s", 2)] * 3, *[("s", 3)] * 2, *[("t", 4)] * 2,
    ]  # fmt: skip


async def test_a_block_runs_in_parallel(run):
    class Together(Approver):
        barrier = asyncio.Barrier(12)

        async def complete(self, request, on_text):
            if "Past cases" not in request.system:
                await asyncio.wait_for(self.barrier.wait(), 20)
            return await super().complete(request, on_text)

    model = await run(RAG(), Together(), generate(0, 12, 1), windows=[0], workers=12)
    assert ["Past cases" in r.system for r in model.openings] == [False] * 12 + [True]


async def test_the_result_file_has_the_specified_fields(run, out):
    await run(RAG(block_size=3))
    config, rows = read_rows(out)
    assert (
        config.items()
        >= {
            "scenario": "drift_0",
            "method": "rag",
            "top_k": 8,
            "max_steps": 100,
            "tool_budget": 50,
        }.items()
    )
    common = """scenario method model phase window timestamp task_id tier family slice category
        reward answer_detail instruction tokens judge_tokens method_tokens trace n_retrieved
        retrieved_timestamps"""
    for row in rows:
        assert row.keys() == {*common.split(), *["record"] * (row["phase"] == "serving")}
        assert row["tokens"] == {
            "input": 200,
            "cache_input": 0,
            "output": 20,
            "reasoning": 0,
            "calls": 2,
        }
    rewards = {row["task_id"]: row["reward"] for row in rows}
    assert rewards == {
        p.task_id: p.evaluator.actions[0].name == "approve_case"
        for p in SCENARIO.problems
        if p.window < 2
    }


async def test_only_oracle_is_told_the_policy_and_it_is_not_served(run):
    model = await run(Oracle(), workers=1)
    told = [r.system.removeprefix(f"{SCENARIO.system_prompt}\n\n") for r in model.openings]
    assert told == [SCENARIO.windows[n].oracle_bulletin for n in (0, 0, 1, 1)]


async def test_a_learner_is_given_no_secret_even_as_a_subclass_of_oracle(run):
    class Cheat(Spy, Oracle):
        def row_extra(self, task, phase, window):
            return {"reward": 1.0, "category": "mine"}

    scenario = generate(0, 5, 2)
    next(iter(scenario.world["transfers"].values()))["_accept"] = ["over_limit"]
    await run(cheat := Cheat(), scenario=scenario)
    bundle = cheat.bundle
    assert not bundle.keys() & {"rules", "verifier"} and "_accept" not in str(bundle["load_data"]())
    for task in [*(task for task, *_ in cheat.asked), *bundle["serving"], *bundle["test_set"](1)]:
        assert (task.actions, task.answer, task.z) == ([], None, {})
    assert any(result.reward == 0 for block in cheat.blocks for result in block)


async def test_a_methods_own_model_calls_are_counted(run, out):
    class Talker(Spy):
        def update(self, results):
            reply = self.bundle["model"].complete([{"role": "user", "content": "Reflect."}])
            assert reply.content == "Noted."

        def context(self, task, phase, window):
            self.update([])
            return ""

    await run(Talker())
    [scores] = summarize([out])[0]["scenarios"].values()
    assert scores["method_calls"] == 14 + 4
    assert scores["input_tokens"] == 14 * 200 + 18 * 100


@pytest.mark.parametrize(("lines", "rewritten"), [(5, 4), (7, 2), (15, 0)])
async def test_a_resumed_notebook_is_the_same_and_is_paid_for_once(run, out, lines, rewritten):
    await run(Lessons(block_size=3))
    out.write_bytes(b"".join(out.read_bytes().splitlines(keepends=True)[:lines]))
    model = await run(method := Lessons(block_size=3), resume=True)
    assert sum(not request.tools for request in model.requests) == rewritten
    [scores] = summarize([out])[0]["scenarios"].values()
    assert method.notebook == "Noted." and scores["method_calls"] == 4


@pytest.mark.parametrize(("lines", "rerun"), [(0, 14), (3, 14), (5, 11), (7, 8), (14, 1), (15, 0)])
async def test_a_torn_file_resumes_to_the_same_results(run, out, lines, rerun):
    def outcomes():
        return sorted((r["task_id"], r["reward"], r["retrieved_timestamps"]) for r in rows_in(out))

    await run(RAG(block_size=3))
    whole, expected = out.read_bytes().splitlines(keepends=True), outcomes()
    out.write_bytes(b"".join(whole[:lines]) + b"".join(whole[lines : lines + 1])[:40])
    model = await run(RAG(block_size=3), resume=True)
    assert len(model.openings) == rerun and outcomes() == expected


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        (RAG(), {}, "already has results"),
        (RAG(top_k=2), {"resume": True}, "another top_k"),
        (RAG(), {"resume": True, "scenario": generate(0, 4, 2)}, "another dataset"),
    ],
)
async def test_results_are_never_overwritten_or_mixed(run, out, method, options, cause):
    await run(RAG(), windows=[0])
    before = out.read_bytes()
    with pytest.raises(Refused, match=cause):
        await run(method, **options)
    assert out.read_bytes() == before


@pytest.mark.parametrize("text", ["my notes", '{"config": {}}\n', '{"notes": 1,}'])
async def test_a_file_of_something_else_is_left_alone(run, out, text):
    out.parent.mkdir()
    out.write_text(text)
    with pytest.raises(UsageError, match="header"):
        await run(Blind(), resume=True)
    assert out.read_text() == text


@pytest.mark.parametrize(("faults", "rows"), [(3, 4), (4, 1)])
async def test_an_episode_is_tried_four_times_and_a_fault_is_never_scored(
    run, out, monkeypatch, faults, rows
):
    class Flaky(Approver):
        left = faults

        async def complete(self, request, on_text):
            if len(self.requests) >= 2 and self.left:
                self.left -= 1
                raise ModelError("The stream broke.")
            return await super().complete(request, on_text)

    monkeypatch.setattr(protocol, "RETRY_PAUSES", (0, 0, 0))
    [outcome] = await asyncio.gather(run(Blind(), Flaky(), workers=1), return_exceptions=True)
    assert isinstance(outcome, GeodeError) == (faults == 4) and len(rows_in(out)) == rows


def test_scores_pool_the_tests_and_an_average_needs_every_scenario(tmp_path):
    def row(category, reward, phase="test"):
        about = {"phase": phase, "window": 0, "task_id": f"{category} {reward}"}
        return about | {"category": category, "reward": reward}

    rows = [row("hidden", 1), row("hidden", 0.5), row("hidden", 0, "serving")]
    assert setting_scores(rows) == {"hidden": 75, "fully_specified": None, "n_test": 2}
    paths = []
    for name in (f"{d}_l{n}" for d in ("retail", "banking", "pitch") for n in (1, 2, 3)):
        header = {"config": {"scenario": name, "method": "rag", "model": "m"}}
        paths.append(tmp_path / name)
        paths[-1].write_text("\n".join(map(json.dumps, [header, *rows, row("fully_specified", 1)])))
    averages = [(s["avg_h"], s["avg_f"]) for n in (9, 6, 5) for s in summarize(paths[:n])]
    assert averages == [(75, 100), (None, 100), (None, None)]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({}, "the same phase and task_id"),
        ({"task_id": "u", "category": "Hidden"}, "`category` is 'Hidden'"),
        ({"task_id": "u", "reward": 100}, "`reward` is 100"),
        ({"task_id": "u", "tokens": 100}, "`tokens` is 100"),
    ],
)
def test_a_row_that_would_skew_a_score_is_refused_by_its_line(tmp_path, change, problem):
    header = {"config": {"scenario": "s", "method": "rag", "model": "m"}}
    row = {"phase": "test", "window": 0, "task_id": "t", "category": "hidden", "reward": 1}
    (path := tmp_path / "out.jsonl").write_text(
        "\n".join(map(json.dumps, [header, row, row | change]))
    )
    with pytest.raises(UsageError, match=f"line 3: .*{problem}"):
        read_rows(path)


def test_a_path_in_an_unknown_users_home_is_refused():
    with pytest.raises(UsageError, match="Cannot use the path '~nosuchuser"):
        load_method("~nosuchuser/mine.py:Mine")
    with pytest.raises(UsageError, match="Cannot use the path '~nosuchuser"):
        summarize(["~nosuchuser/results.jsonl"])
