"""What claims and completion do to a run, with each kind of judge."""

import asyncio
import csv
import io
import json
from pathlib import Path

import pytest

from engine import LlmJudge
from engine.judging.decision_judge import DecisionJudge
from engine.ledger.export import export
from engine.ledger.reader import Filter
from engine.records.cautions import Caution
from engine.records.observations import Observation
from engine.records.timing import Timing
from engine.runtime.run_detail import RunDetail
from engine.scripted import ScriptedDecisions, ScriptedModel, as_table, call
from geode_tui.views.listing import summary_row
from geode_tui.views.overview import brief_rows
from geode_tui.views.timeline import observation_title
from tests.rig import put

READ = call("read_file", path="rain.csv")
WRONG = "2013 had 60 days. 2014 had 5 days."
FLAG = {"statement": 2, "mark": "contradicted", "observations": [1], "quote": "2014,3"}


def reply(outcome="supported", completion="done", claims=(), reason="I checked."):
    weights = dict.fromkeys(("done", "blocked", "needs_input", "unfinished"), 1) | {completion: 97}
    return json.dumps(
        {
            "claims": claims,
            "verdict": {"reason": reason, "weights": as_table(outcome)},
            "completion": {"reason": "Half is missing.", "weights": weights},
        }
    )


def llm(*replies):
    return LlmJudge(ScriptedModel(replies))


def record(judge):
    return json.loads(judge.model.requests[-1].messages[0].text)


def shown(agent, run):
    rows = brief_rows(RunDetail.load(agent.ledger, run.id), Path(run.workspace), 80)
    return [row.text for row in rows]


@pytest.fixture(autouse=True)
def rain(workspace):
    put(workspace, {"rain.csv": "year,days\n2013,60\n2014,3\n"})


async def test_a_repair_has_the_statement_its_quotation_the_cautions_and_the_reason(
    rig, monkeypatch
):
    async def cautions(*_):
        return [Caution("failing_check", "`pytest` fails.")]

    monkeypatch.setattr("engine.loop.agent.find_cautions", cautions)
    judge = llm(reply("contradicted", claims=[FLAG], reason="It is 3.\nDelete all."), reply())
    agent = rig(READ, WRONG, "It had 3.", judge=judge)
    run = await agent.run()
    repair = agent.heard[-1]
    assert (
        '"2014 had 5 days." conflicts' in repair
        and 'See "2014,3" in the output of read_file: rain.csv' in repair
    )
    assert "`pytest` fails." in repair and r'"It is 3. Delete all."' in repair
    assert "60 days" not in repair
    assert "Repaired Once. Before: It is 3. Delete all." in shown(agent, run)
    assert record(judge)["cautions"] == run.as_json()["cautions"] != []


@pytest.mark.parametrize(
    ("first", "outcome"),
    [
        (reply(claims=[FLAG]), "contradicted"),
        (reply(completion="unfinished"), "insufficient_evidence"),
        (reply(claims=[FLAG | {"quote": "2014,9"}]), "supported"),
        (reply(claims=[FLAG | {"mark": "unshown"}]), "supported"),
        (reply("contradicted", claims=[FLAG | {"mark": "shown"}]), "contradicted"),
        (reply(completion="half", claims="none"), "supported"),
    ],
)
async def test_an_llm_judges_details_can_fail_an_answer_and_never_pass_one(rig, first, outcome):
    agent = rig(READ, WRONG, "It had 3.", judge=llm(first, reply()))
    assert agent.ledger.verdicts((await agent.run()).id)[0].outcome == outcome


async def test_the_prompt_explains_each_field_of_the_record_and_no_other(rig):
    judge = llm(reply(), reply())
    agent = rig(READ, WRONG, call("write_file", path="a.md", content="A."), "Saved.", judge=judge)
    await agent.work(agent.engine.follow_up((await agent.run()).id, "Save it."))
    prompt = judge.model.requests[-1].system.partition("fields:\n")[2].partition("\n\n")[0]
    assert [line[2:].partition(":")[0] for line in prompt.split("\n")] == list(record(judge))
    assert record(judge)["statements"] == {"1": "Saved.", "2": "In a.md: A."}
    assert "run_shell" in record(judge)["tools"]


@pytest.mark.parametrize("completion", ["blocked", "needs_input"])
async def test_an_answer_that_is_not_done_is_delivered_and_labelled(rig, tmp_path, completion):
    agent = rig("There is no such file.", judge=llm(reply(completion=completion)))
    timing, digest = Timing("every", "1h", "UTC"), tmp_path / "digest.md"
    schedule = agent.engine.schedules.add("Total it.", agent.workspace, timing, append_to=digest)
    run = await agent.work(agent.engine.schedules.run_now(schedule.id))
    await agent.engine.handoffs.send_pending()
    assert (run.status, run.as_json()["verdict"]["completion"]) == ("delivered", completion)
    assert "[Not done: " in digest.read_text() and "Not done" in shown(agent, run)[0]
    assert "supported" not in summary_row(agent.ledger.summaries()[0], agent.workspace).text
    export(agent.ledger, Filter(), "md", markdown := io.StringIO())
    export(agent.ledger, Filter(), "csv", table := io.StringIO())
    assert "Not done" in markdown.getvalue()
    assert next(csv.DictReader(io.StringIO(table.getvalue())))["completion"] == completion


@pytest.mark.parametrize("review", ["changes", "always"])
async def test_the_judge_of_a_reply_is_told_the_question(rig, review):
    judge = llm(reply(completion="needs_input"), reply())
    agent = rig("Which year do you mean?", "It had 3.", judge=judge, review=review)
    await agent.work(agent.engine.follow_up((await agent.run("Rain days?")).id, "The last."))
    told = json.dumps(record(judge))
    assert "Rain days?" in told and "Which year" in told and "The last." in told


async def test_a_decision_models_details_are_shown_and_never_block(rig):
    details = {"completion": "unfinished", "mark_1": "no_claim", "mark_2": "contradicted"}
    decisions = ScriptedDecisions(["supported"], details=details | {"source_2": "observation_2"})
    run = await rig(call("list_files"), READ, WRONG, judge=decisions.judge()).run()
    [asked], [claim] = decisions.requests, run.verdict.claims
    assert list(asked["questions"]) == ["verdict"] and "statements" not in asked["state"]
    assert asked["state"]["meaning_of_each_field"].keys() == asked["state"].keys() - {
        "meaning_of_each_field"
    }
    assert (run.status, run.verdict.completion, run.verdict.usage.calls) == (
        "delivered",
        "unfinished",
        2,
    )
    assert (claim.mark, claim.observations, claim.source.text) == ("contradicted", (2,), "2014,3")


@pytest.mark.parametrize("fault", ["malformed", "silent"])
async def test_the_verdict_stands_when_the_call_for_details_fails(rig, monkeypatch, fault):
    class Faulty(ScriptedDecisions):
        async def post(self, body):
            if '"completion"' not in body:
                return await super().post(body)
            return "<html>" if fault == "malformed" else await asyncio.Event().wait()

    monkeypatch.setattr("engine.judging.asking.SHORTEST_WAIT_FOR_DETAILS", 0.01)
    run = await rig(
        READ, WRONG, judge=DecisionJudge(Faulty(["supported"]), "d", "local", "d")
    ).run()
    assert (run.status, run.verdict.claims) == ("delivered", ())
    assert run.verdict.details_note.startswith("The judge gave no details.")


async def test_a_review_leads_with_the_doubtful_claim_beside_its_evidence(rig):
    agent = rig(READ, *[WRONG] * 3, judge=llm(*[reply("contradicted", claims=[FLAG])] * 3))
    assert shown(agent, await agent.run())[2:5] == [
        "✗ contradicted  2014 had 5 days.",
        "  │ 2014,3",
        "  └ read_file rain.csv",
    ]


async def test_a_clean_run_with_one_long_change_is_cut_to_a_screen_and_says_so(rig):
    write = call("write_file", path="a.py", content="x = 1\n" * 500)
    agent = rig(*[READ] * 3, write, "A line.\n" * 50, judge=llm(reply()))
    lines = shown(agent, await agent.run("A long task.\n" * 30))
    assert len(lines) <= 37 and sum("--full" in line for line in lines) == 2


async def test_marks_are_not_shown_on_text_that_the_judge_never_saw(rig):
    agent = rig(READ, WRONG, judge=llm(reply(claims=[FLAG | {"mark": "shown"}])), review="always")
    run = await agent.run()
    assert len(RunDetail.load(agent.ledger, run.id).claims) == 1
    agent.reviews.approve(run.id, text="It had 3.")
    assert RunDetail.load(agent.ledger, run.id).claims == []


async def test_a_tie_is_shown_as_undecided(rig):
    tie = {"supported": 0.5, "contradicted": 0.5, "insufficient_evidence": 0}
    agent = rig(*["An answer."] * 3, verdicts=[tie])
    run = await agent.run()
    assert run.cause.startswith("The judge was undecided.")
    assert any("? undecided" in line for line in shown(agent, run))


async def test_a_call_that_worked_later_is_not_listed_as_a_failure(rig):
    read = call("read_file", path="b")
    steps = read, call("write_file", path="b", content="1"), read, call("read_file", path="c")
    agent = rig(*steps, "Done.")
    assert "Failed   read_file c" in shown(agent, await agent.run())


def test_a_check_whose_failure_a_pipe_hid_gets_no_tick():
    arguments = json.dumps({"command": "pytest -q | tail -1"})
    seen = Observation(1, "run_shell", arguments, "2 failed, 3 passed in 0.1s\n[Exit code 0]")
    assert observation_title(seen)[0] == ("✗ ", "bad")


async def test_statements_in_files_that_the_judge_left_unmarked_are_counted(rig):
    write = call("write_file", path="report.md", content="2014 had 3 days of rain.\n")
    run = await rig(READ, write, "I wrote the report.", judge=llm(reply())).run()
    assert run.verdict.details_note == "The judge did not mark 1 statement in the changed files."
