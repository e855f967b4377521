import json

import pytest

from engine.base.errors import ModelError
from engine.lab import history
from engine.lab.comparison import Comparison, to_settle
from engine.lab.judges import open_lab_judges
from engine.scripted import ScriptedDecisions
from geode_tui.views.lab import block_rows, comparison_blocks
from tests.lab.support import JEV, LLM, a_change, always, jev, llm
from tests.rig import llm_judge
from tests.server import Raw

GO = ("--yes", "--rate", "10000")


def past(made):
    return history.past_answers(made.ledger, made.engine.home)


@pytest.mark.parametrize(
    ("steps", "label"),
    [
        ([], None),
        ([("approve", {})], "supported"),
        ([("approve", {}), ("mark", {"mark": "wrong"})], "not_supported"),
        ([("approve", {}), ("undo", {})], None),
        ([("approve", {"text": "Better."})], None),
        ([("approve", {"text": "Better."}), ("mark", {"mark": "right"})], None),
        ([("approve", {"leave_out": ["note.txt"]})], None),
        ([("reject", {})], None),
        ([("reject", {"mark": "wrong"})], "not_supported"),
        ([("reject", {"mark": "right"})], "supported"),
    ],
)
async def test_a_review_is_a_label_only_if_it_speaks_of_what_was_judged(rig, steps, label):
    made = rig(a_change(), "Done.")
    run = await made.run()
    for name, options in steps:
        getattr(made.reviews, name)(run.id, **options)
    assert [(each.label, each.sample) for each in past(made)] == [(label, "held")]


async def test_a_label_is_about_the_last_answer_and_each_judges_first_word_on_it(rig):
    made = rig(
        "One.", "Two.", verdicts=["contradicted", "supported", "contradicted"], review="always"
    )
    run = await made.run()
    await made.engine.judge_again(run.id)
    made.reviews.approve(run.id)
    assert [a.choice for a in history.labelled_answers(past(made))] == ["supported"]


async def test_a_refused_reply_is_invalid_and_a_failed_call_is_an_outage(rig):
    lopsided = {"supported": 0.9, "contradicted": 0.9, "insufficient_evidence": 0}
    made = rig("One.", "Two.", verdicts=[lopsided, ModelError("Down.")])
    for _ in range(2):
        made.reviews.approve((await made.run()).id)
    assert [a.status for a in history.labelled_answers(past(made))] == ["outage", "invalid"]


async def test_repeats_of_a_task_and_its_follow_ups_are_one_cluster(rig):
    made = rig(*["Done."] * 4)
    first, _, _ = [await made.run(task) for task in ("Same.", "Same.", "Other.")]
    await made.work(made.engine.follow_up(first.id, "More."))
    follow_up, other, *same = (each.cluster for each in past(made))
    assert {follow_up} == set(same) != {other}


async def test_a_draw_takes_in_the_marked_answers_that_it_passes_over(rig, home):
    made = rig(*["Done."] * 4)
    for number in range(4):
        await made.run(f"Task {number}.")
    order = [each.run_id for each in history.to_spot_check(past(made))]
    for run_id in (order[0], order[3]):
        made.reviews.mark(run_id, "wrong")
    drawn = history.to_spot_check(known := past(made))[:1]
    history.note_spot_checks(home, known, drawn)
    made.reviews.mark(drawn[0].run_id, "right")
    samples = {each.run_id: each.sample for each in past(made)}
    assert [samples[run_id] for run_id in order] == [*["spot-checked"] * 2, "unchecked", "picked"]


def test_held_answers_and_spot_checks_are_reported_apart(cli, judges):
    assert cli.json("lab", "reviews")["judges"] == {} and "Too little data" in cli.err
    judges.chat(then="Hello.")
    judges.judge(then=llm(always("supported")))
    cli("review", "approve", cli.json("run", "One.", "--review", "always")["id"])
    cli("run", "Two.")
    [drawn] = cli.json("lab", "spot-check")
    cli("review", "mark", drawn["id"], "wrong")
    result = cli.json("lab", "reviews")
    assert [
        (section["sample"], section["judges"][LLM]["false_passes"], section["judges"][LLM]["n"])
        for section in (result, *result["other_sections"])
    ] == [("held", 0, 1), ("spot-checked", 1, 1)]
    assert cli.json("lab", "report", cli.err.split()[-1]) == result


def test_compare_replays_stored_states_once_and_leaves_the_ledger_alone(cli, judges):
    judges.chat(then="Hello.")
    judges.judge(then=llm(always("supported")))
    runs = [cli.json("run", task) for task in ("One.", "Two.\n\nTwo.", "Three.")]
    seen = [json.loads(r.json["messages"][1]["content"]) for r in judges.requests[1::2]]
    before = [cli.json("ledger", "show", run["id"]) for run in runs]
    judges.requests.clear()
    assert cli("lab", "compare", "jev") == 1
    assert f"3 calls to {judges.url}" in cli.err and judges.requests == []

    judges.systemone(jev(always("contradicted")), Raw(503), then=jev(always("supported")))
    first = cli.json("lab", "compare", "jev", "--concurrency", "1", *GO)
    assert [record(r.json["state"]) for r in judges.requests] == [*map(record, seen[::-1])]
    assert (first["n"], first["not_measured"], first["agreement"]) == (2, 1, 0.5)
    assert first["disagreements"] == [
        {"run": runs[2]["id"], "verdicts": {LLM: "supported", JEV: "contradicted"}, "label": None}
    ]
    assert first["dollars"] is None
    assert [cli.json("ledger", "show", run["id"]) for run in runs] == before

    cli("review", "mark", runs[2]["id"], "wrong")
    second = cli.json("lab", "compare", "jev", *GO)
    assert (second["n"], second["judge_right"], len(judges.requests)) == (3, 1, 4)
    assert cli.json("lab", "reviews")["judges"].keys() == {LLM, JEV}


def test_compare_goes_the_other_way_and_counts_the_money(cli, judges, home):
    home.config.parent.mkdir()
    home.config.write_text(f'[prices."{LLM}"]\ninput = 10\noutput = 0')
    judges.chat("Hello.")
    judges.systemone(jev(always("supported")))
    judges.judge(llm(always("supported")))
    cli("run", "One.", "--judgment-engine", "jev")
    assert cli("lab", "compare", "jev", *GO) == 1 and "nothing to compare" in cli.err
    figures = cli.json("lab", "compare", "llm", *GO)
    assert figures["dollars"]["saved"] == pytest.approx(1000 * 0.042e-6 - 100 * 10e-6)
    chat, decision = judges.requests[-1].json, judges.requests[-2].json
    assert json.loads(chat["messages"][1]["content"]) == record(decision["state"])


def record(state):
    """Without what only one kind of judge is given."""
    return {k: v for k, v in state.items() if k not in ("statements", "meaning_of_each_field")}


async def compared(rig, tasks, decisions):
    both = [llm_judge(*["supported"] * len(tasks)), decisions]
    made = rig(*["Done."] * len(tasks), judge=both, judgment_engine="llm")
    for task in tasks:
        await made.run(task)
    comparison = Comparison(
        made.engine, *open_lab_judges(made.engine, made.engine.settings, ["jev"])
    )
    await comparison.replay().run(rate=10_000)
    return made, comparison


async def test_a_state_too_large_for_the_other_judge_is_not_a_disagreement(rig):
    decisions = ScriptedDecisions(["contradicted"]).judge()
    decisions.context_window = 2000
    made, comparison = await compared(rig, ["1234567890 " * 500, "Short."], decisions)
    figures = comparison.figures()
    assert (figures["n"], figures["not_measured"], len(to_settle(past(made)))) == (1, 1, 1)


@pytest.mark.parametrize(("verdict", "advice"), [("supported", "✓ Yes"), ("contradicted", "✗ No")])
async def test_the_advice_waits_for_spot_checks(rig, home, verdict, advice):
    def said():
        return block_rows(comparison_blocks(comparison.figures(), ""), 80)[2].text

    tasks = [f"Task {number}." for number in range(60)]
    made, comparison = await compared(rig, tasks, ScriptedDecisions([verdict]).judge())
    for each in past(made):
        made.reviews.mark(each.run_id, "right")
    assert said().startswith("? Too little data")
    history.note_spot_checks(home, past(made), [])
    assert said().startswith(advice)
