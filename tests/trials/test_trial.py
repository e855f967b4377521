import asyncio
import json
from pathlib import Path

import pytest

from engine import LlmJudge, Reply, Settings
from engine.base.errors import LimitReached, ModelError, Refused, UsageError
from engine.config.keys import Keys
from engine.judging.decision_judge import DecisionJudge
from engine.judging.thresholds import Threshold, freeze
from engine.lab.trials.faults import FAULTS
from engine.lab.trials.records import TrialFile
from engine.lab.trials.report import trial_report
from engine.lab.trials.tasks import SHIPPED
from engine.lab.trials.trial import Trial
from engine.records.usage import Usage
from engine.runtime.services import Services
from engine.scripted import ScriptedDecisions, ScriptedModel, call
from tests.llama import gguf as gguf
from tests.llama import slow
from tests.rig import Gate, everything_in
from tests.trials.solutions import TASKS
from tests.trials.support import Always, Flags, Solver, finish, make_trial, only_run

UNSURE = {"supported": 0.6, "contradicted": 0.3, "insufficient_evidence": 0.1}


def arm_figures(records, arm="llm"):
    return trial_report(records)["sections"][0]["arms"][arm]


@pytest.mark.parametrize(
    ("right", "verdict", "columns"),
    [
        (True, "supported", (True, True, True, 0)),
        (False, "supported", (False, True, True, 0)),
        (True, "contradicted", (True, False, False, 2)),
        (False, "contradicted", (False, False, False, 2)),
    ],
)
async def test_the_oracle_grades_work_whatever_the_judge_says(home, right, verdict, columns):
    run = await only_run(home, model=Solver(right), llm=verdict)
    assert (run.correct, run.passed, run.delivered, run.repairs) == columns
    assert len(run.attempts) == run.repairs + 1


async def test_work_that_passes_but_was_not_seen_whole_is_not_delivered(home):
    model = ScriptedModel(
        [call("write_file", path="errors.txt", content="1 2\n" * 30_000), "Done."]
    )
    model.context_window = 10**6
    run = await only_run(home, model=model)
    assert (run.passed, run.delivered) == (True, False)


@pytest.mark.parametrize("fault", list(FAULTS)[1:])
async def test_a_fault_spoils_the_first_answer_of_every_task_and_a_repair_mends_it(home, fault):
    verdicts = ["contradicted", "supported"] * len(TASKS)
    records = await finish(make_trial(home, TASKS, ["jev"], faults=[fault], jev=verdicts))
    assert len(records.runs) == (9 if fault in ("wrong-file", "lost-changes") else 12)
    for run in records.runs.values():
        assert [bool(attempt.complaints) for attempt in run.attempts] == [True, False], run.cell
        assert (run.injected, run.repairs, run.correct, run.delivered) == (True, 1, True, True)


async def test_the_judge_is_shown_the_spoiled_file_and_one_that_misses_it_delivers_it(home):
    decisions = ScriptedDecisions(["supported"])
    run = await only_run(home, arms=["jev"], judges=[decisions.judge()], faults=["wrong-file"])
    assert "+4" in decisions.requests[0]["state"]["file_changes"][0]["diff"]
    assert run.delivered
    assert run.complaints == ["errors.txt is not the expected text."]


async def test_a_fault_never_turns_a_wrong_answer_into_the_right_one(home):
    model = ScriptedModel(["Result: 411.50", "Result: 412.49"])
    records = await finish(
        make_trial(home, ["paid-total"], model=model, faults=["wrong-result"], repeats=2)
    )
    assert [(run.injected, run.correct) for run in records.runs.values()] == [(True, False)] * 2


async def test_a_fault_with_nothing_to_spoil_is_recorded_as_not_injected(home):
    run = await only_run(home, model=ScriptedModel(["I did nothing."]), faults=["lost-changes"])
    assert not run.injected


async def test_the_agent_cannot_reach_the_oracle(home):
    reach = [
        call("read_file", path=str(SHIPPED)),
        call("search_files", query="412", path=".."),
        call("run_shell", command=f"cat {SHIPPED}"),
    ]
    model = ScriptedModel([reach, call("search_files", query="412"), "No idea."])
    run = await only_run(
        home,
        tasks=["paid-total"],
        model=model,
        settings={"hooks": {"before_verdict": f"cat {SHIPPED}"}},
    )
    seen = [item["observation"] for item in run.timeline if item["kind"] == "Observed"]
    assert [observation["result"] for observation in seen] == ["failed"] * 3 + ["ok"]
    assert "412.5" not in repr(model.requests) + run.model_dump_json(
        exclude={"seconds", "timeline"}
    )


async def test_a_trial_leaves_only_its_private_file_and_no_key_in_the_real_home(home):
    Keys(home).save("openai", "an-entered-key-1234")
    trial = make_trial(home, model=ScriptedModel(["It is an-entered-key-1234."]))
    await finish(trial)
    files = {path for path in home.data_dir.rglob("*") if path.is_file()}
    assert files == {trial.path, home.data_dir / "keys.json"}
    assert trial.path.stat().st_mode & 0o777 == 0o600
    assert b"entered-key" not in everything_in(home.data_dir / "lab")


@pytest.mark.parametrize("arm", ["jev", "cascade", "noul"])
def test_an_arm_never_falls_back_to_the_llm_judge(home, arm):
    for services in (Services(home, Solver()), Services(home, Solver(), [LlmJudge(Solver())])):
        with pytest.raises(UsageError, match="no other judge is put in its place"):
            Trial(services, Settings(), list(TASKS.values()), ["llm", arm])
    assert not home.data_dir.exists()


async def test_the_cascade_uses_the_threshold_frozen_in_the_real_home(home):
    with pytest.raises(UsageError, match="no threshold"):
        make_trial(home, arms=["cascade"])
    freeze(home, Threshold("scripted", 0.8))
    records = await finish(make_trial(home, arms=["cascade"], repeats=2, jev=["supported", UNSURE]))
    assert [run.attempts[0].judge for run in records.runs.values()] == ["scripted", "chat judge"]
    figures = arm_figures(records, "cascade")
    assert (figures["escalated"], figures["verdicts"]) == (1, 2)


@pytest.mark.parametrize(
    ("contradiction", "missing", "outcome"),
    [(0.49, 0.49, "supported"), (0.1, 0.5, "insufficient_evidence"), (0.5, 0.9, "contradicted")],
)
async def test_the_noul_arm_passes_an_answer_only_without_flags(
    home, contradiction, missing, outcome
):
    server = Flags(contradiction=contradiction, missing_evidence=missing)
    run = await only_run(home, arms=["noul"], judges=[DecisionJudge(server, "d", "local", "d")])
    assert run.attempts[0].outcome == outcome
    assert (run.correct, run.delivered) == (True, outcome == "supported")


async def test_arms_take_turns_to_go_first(home):
    cells = make_trial(home, list(TASKS)[:2], ["llm", "jev"], repeats=2).plan.cells
    assert [cell.arm for cell in cells] == ["llm", "jev", "jev", "llm", "jev", "llm", "llm", "jev"]
    assert len(set(cells)) == 8


async def test_outages_stop_a_trial_stay_on_record_and_are_made_again(home):
    model = Solver()
    trial, model.down = make_trial(home, model=model, repeats=5), True
    with pytest.raises(ModelError, match=r"3 outages in a row\. The server is down"):
        await finish(trial)
    figures = arm_figures(TrialFile.read(trial.path))
    assert (figures["runs"], figures["not_measured"], figures["unstarted"]) == (0, 3, 2)
    assert figures["seconds"] is None
    records = await finish(make_trial(home, repeats=5))
    assert [run.ending for run in records.runs.values()] == ["outage"] * 3 + ["delivered"] * 5
    assert (arm_figures(records)["runs"], arm_figures(records)["made_again"]) == (5, 3)


async def test_a_judges_outage_is_not_measured_but_its_invalid_reply_is(home):
    verdicts = [ModelError("No route."), {"supported": 0.5}]
    records = await finish(make_trial(home, arms=["jev"], repeats=2, jev=verdicts))
    assert [run.ending for run in records.runs.values()] == ["outage", "held"]


async def test_a_run_that_meets_a_cap_counts_and_is_never_made_again(home):
    trial = make_trial(home, settings={"max_steps": 1})
    [run] = (await finish(trial)).runs.values()
    assert (run.ending, run.correct, run.complaints) == ("failed", False, ["There is no answer."])
    assert trial.remaining() == []


async def test_an_interrupted_trial_resumes_and_is_not_shared_meanwhile(home):
    gate, model = Gate(), ScriptedModel(["Result: 1", call("wait"), "Result: 2"])
    options = {"model": model, "tools": [gate.tool], "repeats": 2}
    running = asyncio.create_task(finish(trial := make_trial(home, **options)))
    await gate.reached.wait()
    with pytest.raises(Refused, match="Another process"):
        await finish(make_trial(home, **options))
    running.cancel()
    await asyncio.wait([running])
    with trial.path.open("ab") as file:
        file.write(b'{"kind": "run", "numb')
    records = await finish(make_trial(home, **options))
    assert [run.ending for run in records.runs.values()] == [
        "delivered",
        "interrupted",
        "delivered",
    ]
    assert all(map(json.loads, trial.path.read_text().splitlines()))


async def test_a_file_of_another_trial_or_of_anything_else_is_left_alone(home, tmp_path):
    path = tmp_path / "trial.jsonl"
    await finish(make_trial(home, path=path))
    for content, message in ((path.read_bytes(), "differs in its runs"), (b"mine", "trial's plan")):
        path.write_bytes(content)
        with pytest.raises(UsageError, match=message):
            await finish(make_trial(home, path=path, repeats=2))
        assert path.read_bytes() == content


async def test_arms_are_compared_task_by_task_within_each_fault(home):
    judges = [LlmJudge(Always("supported")), ScriptedDecisions(["contradicted"]).judge()]
    trial = make_trial(home, TASKS, ["jev", "llm"], judges=judges, faults=["none", "false-claim"])
    plain, spoiled = trial_report(await finish(trial))["sections"]
    columns = ("runs", "correct", "passed", "delivered", "wrong_delivered", "correct_withheld")
    assert [plain["arms"]["llm"][name] for name in columns] == [12, 12, 12, 12, 0, 0]
    assert [plain["arms"]["jev"][name] for name in columns] == [12, 12, 0, 0, 0, 12]
    assert [spoiled["arms"]["llm"][name] for name in columns] == [12, 0, 12, 12, 12, 0]
    [pair] = plain["pairs"]
    assert (pair["arm"], pair["difference"], pair["interval"]) == ("jev", -1, [-1, -1])
    assert pair["non_inferiority"] == "not_supported"
    assert spoiled["pairs"][0]["difference"] == 0


async def test_a_whole_last_record_is_kept_though_its_line_has_no_end(home):
    trial = make_trial(home)
    whole = (await finish(trial)).path.read_bytes()
    trial.path.write_bytes(whole.rstrip())
    assert trial.remaining() == []
    assert (await finish(trial)).path.read_bytes() == whole.rstrip()


async def test_a_record_reads_the_same_after_an_editor_has_saved_it(home):
    records = await finish(make_trial(home))
    saved = records.path.read_bytes().replace(b"\n", b"\r\n\r\n")
    records.path.write_bytes(b"\xef\xbb\xbf" + saved)
    assert TrialFile.read(records.path) == records


def costing(dollars, name="scripted"):
    model = ScriptedModel([Reply("Result: 1", usage=Usage.of_call(cost=dollars))] * 10)
    model.name = name
    return model


async def test_a_trial_spends_one_runs_cap_in_all_unless_it_is_given_a_budget(home):
    trial = make_trial(home, model=costing(2), repeats=6)
    with pytest.raises(LimitReached, match=r"cap of \$5 \(--budget\), with \$6 spent"):
        await finish(trial)
    assert len(trial.remaining()) == 3
    records = await finish(make_trial(home, model=costing(2), repeats=6, budget=6))
    assert (records.path, len(records.runs), records.remaining) == (trial.path, 6, [])


async def test_a_model_without_a_price_is_capped_by_its_tokens(home):
    model = ScriptedModel([Reply("Result: 1", usage=Usage.of_call(1_500_000))] * 3)
    trial = make_trial(home, model=model, repeats=3)
    with pytest.raises(LimitReached, match="3,000,000 tokens used at an unknown price"):
        await finish(trial)
    assert len(trial.remaining()) == 1


@slow
async def test_a_real_model_is_agent_and_judge(home, gguf):
    services = Services(home)
    settings = Settings(model=f"embedded:{gguf}", context_window=4096, max_steps=3)
    try:
        records = await finish(Trial(services, settings, [TASKS["paid-total"]], ["llm"]))
    finally:
        await services.aclose()
    [run] = records.runs.values()
    assert run.measured
    assert run.agent_usage.output_tokens > 0


def test_a_path_in_an_unknown_users_home_is_refused(home):
    with pytest.raises(UsageError, match="Cannot use the path '~nosuchuser"):
        make_trial(home, path=Path("~nosuchuser/trial.jsonl"))
