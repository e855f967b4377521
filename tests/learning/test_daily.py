import json
from contextlib import closing

import pytest
from sqlite_utils import Database

from engine import LlmJudge
from engine.base.errors import Refused, UsageError
from engine.base.text import estimate_tokens
from engine.ledger import migrations
from engine.records.cases import PARTICULAR, STANDING, Case
from engine.records.events import Briefed, Noted, Reviewed
from engine.records.standing_words import states_a_rule
from engine.scripted import ScriptedModel, call
from tests.rig import everything_in, weights

BRITISH = "Always use British spelling."


def outcomes(desk):
    return [(case.outcome, case.correction) for case in desk.cases.latest(100)]


async def test_a_reason_reaches_agent_and_judge_word_for_word_on_an_unrelated_task(desk):
    reason = "Use  British spelling, always\n[b]please[/b] — even in 'code'."
    await desk.reject("Describe the logo", reason, "The color is gray.")
    briefing = await desk.briefing("Count invoices")
    assert reason in desk.model.requests[-1].system
    assert reason in desk.judged["task_rules"]
    assert "Use British spelling" in briefing.case_titles[0]


async def test_an_old_answer_goes_to_the_agent_and_never_to_the_judge(desk):
    run = await desk.held("Total the March invoices", "They come to 4100.")
    desk.reviews.approve(run.id, text="They come to 4217.")
    await desk.briefing("Total the April invoices")
    assert "changed “4100.” to “4217.”" in desk.model.requests[-1].system
    assert "Worked: “They come to 4217.”" in desk.model.requests[-1].system
    assert "4217" not in str(desk.judged) and "4100" not in str(desk.judged)


async def test_an_unrelated_approval_is_not_given(desk):
    desk.reviews.approve((await desk.held("Total the March invoices")).id)
    assert (await desk.briefing("Describe the logo")).past_cases == ""


async def test_cases_stay_in_their_workspace(desk, tmp_path):
    await desk.reject("Describe the logo", BRITISH)
    (other := desk.workspace / "inner").mkdir()
    desk.reviews.approve((await desk.held("Count invoices", workspace=other)).id)
    assert (await desk.briefing("Describe the logo", workspace=other)).past_cases == ""


async def test_a_verdict_alone_makes_no_case(rig, desk):
    assert (await rig("An answer.").run()).status == "delivered"
    await desk.held("Still undecided")
    assert outcomes(desk) == []


async def test_a_note_becomes_a_case_for_other_runs_but_not_its_own(desk):
    run = await desk.held("Describe the logo")
    desk.model.steps.append("Better.")
    await desk.work(desk.engine.revise(run.id, BRITISH))
    assert BRITISH not in desk.model.requests[-1].system
    desk.reviews.approve(run.id)
    assert outcomes(desk) == [("approved", ""), ("revised", BRITISH)]
    assert BRITISH in (await desk.briefing("Count invoices")).lessons


async def test_a_later_decision_overrules_an_approval(desk):
    run = desk.reviews.approve((await desk.held("Total the invoices", "4100")).id)
    desk.reviews.mark(run.id, "wrong", "It left out credit notes.")
    assert outcomes(desk) == [("wrong", "It left out credit notes.")]
    past = (await desk.briefing("Total the invoices")).past_cases
    assert "Already failed: “4100”" in past and "Worked" not in past


async def test_undoing_and_leaving_out_are_learned(desk):
    writes = [call("write_file", path=name, content="x") for name in ("a.txt", "b.txt")]
    run = await desk.held("Write notes", [writes, "Done."])
    desk.reviews.approve(run.id, leave_out=["b.txt"])
    desk.reviews.undo(run.id)
    assert outcomes(desk) == [("undone", ""), ("undone", "left out the changes to b.txt")]


async def test_editing_a_drafted_file_is_a_correction(desk):
    run = await desk.held("Write notes")
    desk.reviews.record(run.id, Reviewed("approved", edited_files=("a.txt",)))
    assert outcomes(desk) == [("approved", "edited a.txt before approving")]


async def test_redoing_or_just_not_wanting_a_run_teaches_nothing(desk):
    desk.engine.redo((await desk.held("Describe the logo")).id)
    await desk.reject("Count invoices", "", mark="right")
    later = await desk.reject("Count receipts", "")
    desk.reviews.mark(later.id, "right")
    assert outcomes(desk) == []


async def test_a_standing_correction_outlasts_many_later_ones_in_a_small_window(desk):
    desk.model.context_window = 4096
    await desk.reject("Describe the logo", BRITISH)
    for number in range(100, 115):
        await desk.reject(f"Total ledger {number}", f"That total is off by {number}.")
        await desk.reject("Draft a memo", f"Far too wordy{'!?' * (number - 99)}")
    briefing = await desk.briefing("Total ledger 7")
    assert BRITISH in briefing.lessons and "off by 114." in briefing.lessons
    assert estimate_tokens(briefing.past_cases) <= 4096 / 8


async def test_an_old_note_returns_for_a_closely_similar_task_or_when_pinned(desk):
    await desk.reject("Summarise the Okafor contract", "Clause 14 was superseded.")
    [oldest] = desk.cases.latest(1)
    for number in range(100, 115):
        await desk.reject(f"Total ledger {number}", f"Off by {number}.")
    assert "Clause 14" in (await desk.briefing("Check the Okafor contract")).lessons
    assert "Clause 14" not in (await desk.briefing("Bake bread")).lessons
    desk.ledger.cases.set_standing(oldest.id, standing=True)
    assert "Clause 14" in (await desk.briefing("Bake bread")).lessons


async def test_a_correction_is_not_buried_by_later_approvals_of_the_same_task(desk):
    run = await desk.reject("Total the invoices", "Row 14 is a duplicate.")
    later = {"run_id": run.id, "at": 0, "reach": PARTICULAR, "edit": "", "answer": "4217"}
    for _ in range(150):
        desk.cases.add(outcome="approved", task="Total the invoices", note="", **later)
    for number in range(100, 115):
        desk.cases.add(outcome="rejected", task="Weigh flour", note=f"Off by {number}.", **later)
    briefing = await desk.briefing("Total the invoices")
    assert "Row 14" in briefing.lessons and "Worked: “4217”" in briefing.past_cases


async def test_corrections_come_oldest_first_and_a_repeated_one_only_once(desk):
    for reason in (BRITISH, "Always use American spelling.", "always use british spelling"):
        await desk.reject("Describe the logo", reason)
    lines = (await desk.briefing("Count invoices")).lessons.splitlines()[2:]
    assert [line.rpartition(": ")[2] for line in lines] == [
        "Always use American spelling.",
        "always use british spelling",
    ]


async def test_a_reason_too_long_for_the_window_is_reported_and_never_cut(desk):
    desk.model.context_window = 4096
    await desk.reject("Describe the logo", "Always do it thus. " * 200)
    briefing = await desk.briefing("Count invoices")
    assert briefing.past_cases == "" and "no room for 1 correction" in briefing.case_titles[0]


async def test_a_reason_for_a_similar_task_is_reported_too_if_it_does_not_fit(desk):
    desk.model.context_window = 4096
    await desk.reject("Total the invoices", "Row 14 is a duplicate. " * 200)
    assert "no room for 1 correction" in (await desk.briefing("Total the invoices")).case_titles[-1]


@pytest.mark.parametrize("later", [40, 300])
async def test_a_standing_correction_is_given_while_there_is_room_and_else_counted(desk, later):
    run = await desk.reject("Describe the logo", "British spelling, please", remember=True)
    for number in range(later):
        fields = {"task": "Memo", "note": f"Too much w{number}", "edit": "", "answer": ""}
        desk.cases.add(run_id=run.id, at=0, outcome="rejected", reach=STANDING, **fields)
    briefing = await desk.briefing("Count invoices")
    missing = later + 1 - briefing.lessons.count("\n- ")
    assert ("British" in briefing.lessons) == (later == 40) == (missing == 0)
    assert (f"no room for {missing} corrections" in briefing.case_titles[-1]) == bool(missing)


async def test_an_answer_that_was_right_but_unwanted_is_not_taught_as_a_failure(desk):
    await desk.reject("Total the invoices", "Not needed until Friday", "4217", mark="right")
    past = (await desk.briefing("Total the invoices")).past_cases
    assert "Not needed until Friday" in past and "4217" not in past


async def test_a_task_in_an_unspaced_script_finds_its_like(desk):
    desk.reviews.approve((await desk.held("请统计三月份的发票总额", "四千")).id)
    assert "四千" in (await desk.briefing("统计四月份的发票总额")).past_cases


async def test_deleting_a_run_leaves_no_trace_of_its_cases(desk, home):
    run = await desk.reject("Describe the zebrafish", "Always say quagga.")
    desk.engine.delete([run.id])
    stored = everything_in(home.data_dir)
    assert outcomes(desk) == [] and b"quagga" not in stored and b"zebrafish" not in stored


async def test_forgetting_is_all_or_nothing_and_keeps_the_run(desk):
    run = await desk.reject("Describe the logo", BRITISH)
    [case] = desk.cases.latest(1)
    with pytest.raises(Refused, match="no case 9999999999999999999999"):
        desk.ledger.cases.forget([case.id, 9999999999999999999999])
    assert desk.cases.count() == 1
    desk.ledger.cases.forget([case.id])
    assert (await desk.briefing("Describe the logo")).past_cases == ""
    assert desk.ledger.run(run.id).cause == BRITISH


async def test_with_learning_off_no_case_is_made_or_given(desk):
    await desk.reject("Describe the logo", BRITISH)
    desk.engine.settings = desk.engine.settings.changed(learning=False)
    await desk.reject("Describe the logo", "Never use tables.")
    assert desk.cases.count() == 1 and BRITISH not in desk.model.requests[-1].system


async def test_a_secret_in_a_reason_is_not_kept(desk):
    key = "sk-ant-api03-" + "aB3dE9fG" * 8
    await desk.reject("Describe the logo", f"Never print {key}")
    assert key not in str(outcomes(desk))


async def test_a_fault_in_learning_never_fails_the_decision(desk, monkeypatch):
    monkeypatch.setattr("engine.ledger.cases.words_of", lambda text: 1 / 0)
    run = await desk.reject("Describe the logo", BRITISH)
    assert run.status == "rejected" and outcomes(desk) == []
    assert "Nothing was learned" in desk.events(run, Noted)[-1].text


@pytest.mark.parametrize(
    "note",
    [
        BRITISH,
        "Wrong tone. Never use emoji",
        "Fine, but please always update notes.md",
        "Dates should always be ISO 8601",
        "A report must always have a summary",
        "We never round VAT.",
        "I always want the sources listed",
        "Don't ever touch the archive",
        "From now on, amounts in euros",
        "Next time ask first",
        "Cite the page every time.",
        "Use metric units, always",
        "Never embed images",
        "Always address her as Dr Okafor",
    ],
)
def test_a_note_that_states_a_rule(note):
    assert states_a_rule(note)


@pytest.mark.parametrize(
    "note",
    [
        "Please undo that rename",
        "Use sales.csv instead",
        "Don't use emoji",
        "British spelling, please",
        "You never ran the tests",
        "The import was never used",
        "Never mind, I did it myself",
        "I never asked for a chart",
        "We never got that invoice",
        "You should never have deleted it",
        "It compiles but always returns 0",
        "The test fails every time",
        "That date is in the future",
        "Should we always round up?",
        "Remove the word always from the title",
        "Always the same mistake",
        "",
    ],
)
def test_a_note_that_only_remarks(note):
    assert not states_a_rule(note)


async def test_a_passing_remark_stays_with_its_thread_and_closely_similar_tasks(desk):
    run = await desk.reject("Rename the holiday photos", "Please undo that rename")
    for task in ("Bake bread", "Rename the function parse", "Undo the last commit"):
        assert "Please undo" not in (await desk.briefing(task)).past_cases
    assert "Please undo" in (await desk.briefing("Rename the wedding photos")).lessons
    desk.model.steps.append("Sorted.")
    later = await desk.work(desk.engine.follow_up(run.id, "Now sort them"))
    assert "Please undo" in desk.events(later, Briefed)[-1].lessons


async def test_short_follow_ups_in_two_threads_are_not_alike(desk):
    for task in ("Rename the photos", "Total the invoices"):
        first = desk.reviews.approve((await desk.held(task)).id)
        desk.model.steps.append("Again.")
        again = await desk.work(desk.engine.follow_up(first.id, "Try again"))
        assert desk.events(again, Briefed)[-1].lessons == ""
        desk.reviews.reject(again.id, "Wrong folder")


async def test_remember_makes_a_reason_or_a_note_standing(desk):
    await desk.reject("Describe the logo", "Grey, not gray", remember=True)
    run = await desk.held("Count invoices")
    desk.model.steps.append("Better.")
    await desk.work(desk.engine.revise(run.id, "Amounts in euros", remember=True))
    given = (await desk.briefing("Bake bread")).lessons
    assert "Grey, not gray" in given and "Amounts in euros" in given


@pytest.mark.parametrize(("reason", "learning"), [(" ", True), ("Shorter", False)])
async def test_remembering_in_vain_is_refused_and_decides_nothing(desk, reason, learning):
    run = await desk.held("Describe the logo")
    desk.engine.settings = desk.engine.settings.changed(learning=learning)
    with pytest.raises(UsageError, match="remember"):
        desk.reviews.reject(run.id, reason, remember=True)
    assert desk.ledger.run(run.id).status == "held"


async def test_an_answer_delivered_as_not_done_is_no_example(rig, desk):
    completion = {"weights": {"done": 0, "blocked": 1, "needs_input": 0, "unfinished": 0}}
    blocked = json.dumps(json.loads(weights("supported")) | {"completion": completion})
    agent = rig("The file is missing.", judge=LlmJudge(ScriptedModel([blocked])), review="always")
    run = agent.reviews.approve((await agent.run("Total the invoices")).id)
    assert run.not_done and outcomes(desk) == []
    desk.reviews.mark(run.id, "right", "It was on the other drive")
    assert "is missing" not in (await desk.briefing("Total the invoices")).past_cases


@pytest.mark.parametrize(
    ("note", "released_reach", "standing"),
    [
        ("Please undo that rename", 1, False),
        ("Use a table", 2, False),
        ("You never ran the tests", 2, False),
        ("Never change totals.", 2, True),
        ("Never change totals.", 0, False),  # unpinned
        ("British spelling, please", 2, True),  # pinned
        ("Row 14 is a duplicate.", 2, True),  # pinned
        ("", 2, True),  # an edit, pinned
    ],
)
def test_released_cases_are_upgraded_by_the_same_rule(note, released_reach, standing):
    with closing(Database(memory=True)) as db:
        migrations.initial(db)
        case = {"run_id": "r", "at": 0, "outcome": "rejected", "workspace": "/", "task": "T"}
        case |= {"note": note, "edit": "" if note else "edited the answer", "answer": "A"}
        db["cases"].insert(case | {"reach": released_reach})
        migrations.details(db)
        [row] = db["cases"].rows
    assert row.items() >= case.items() and Case(**row).standing == standing
    assert row["lesson_state"] == "none"


async def test_rag_serves_daily_work_within_the_same_share_of_the_window(desk):
    desk.model.context_window = 4096
    await desk.reject("Describe the logo", BRITISH, "Long. " * 400)
    briefing = await desk.briefing("Describe the sign", options={"learning_method": "rag"})
    assert "# Past cases" in briefing.past_cases and BRITISH in briefing.lessons
    assert estimate_tokens(briefing.past_cases) <= 4096 / 8
    assert briefing.case_titles[-1] == "what rag chose, cut to fit"


async def test_blind_is_given_nothing(desk):
    await desk.reject("Describe the logo", BRITISH)
    assert not (await desk.briefing("Logo", options={"learning_method": "blind"})).past_cases


COUNTER = """
from engine.learning import Method

class Counter(Method):
    name, learns, rewards = "counter", True, ()

    def update(self, results):
        self.rewards += tuple(result.reward for result in results)

    def context(self, task, phase, window):
        return f"Rewards so far: {self.rewards}"

class Broken(Method):
    def context(self, task, phase, window):
        return {}["missing"]
"""


async def test_a_users_method_loads_from_a_file_or_an_entry_point(desk, tmp_path, monkeypatch):
    (info := tmp_path / "site/mine-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[geode_tui.methods]\ncounting = my_method:Counter\n")
    (file := tmp_path / "site/my_method.py").write_text(COUNTER)
    monkeypatch.syspath_prepend(file.parent)
    await desk.reject("One", "")
    desk.reviews.approve((await desk.held("Two")).id)
    for name in (f"{file}:Counter", "counting"):
        briefing = await desk.briefing("Three", options={"learning_method": name})
        assert "Rewards so far: (0.0, 1.0)" in briefing.past_cases


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mine.py:Counter", "Give the full path"),
        ("{}/mine.py:Nobody", "has no class Nobody"),
        ("{}/gone.py:Counter", "There is no file"),
        ("{}/mine.py:Broken", "KeyError: 'missing' (mine.py, line 15)"),
        ("oracle", "secret policy"),
        ("lesons", "one of blind, oracle, rag, lessons"),
    ],
)
async def test_a_bad_method_stops_the_run_with_its_cause(desk, monkeypatch, name, cause):
    (desk.workspace / "mine.py").write_text(COUNTER)
    monkeypatch.chdir(desk.workspace)
    options = {"learning_method": name.format(desk.workspace)}
    if name.endswith(("Broken", "oracle")):  # these load, and fail only in use
        run = await desk.held("A task", options=options)
        assert run.status == "failed" and cause in run.cause
    else:
        with pytest.raises(UsageError, match=cause):
            await desk.held("A task", options=options)


async def test_a_methods_context_loses_the_configured_key(rig, tmp_path):
    key = "plainwordsthatnobodywouldguess"
    (file := tmp_path / "leaky.py").write_text(
        "from engine.learning import Method\n"
        f"class Leaky(Method):\n    def context(self, *_): return 'Sign in with {key}'\n"
    )
    agent = rig("Done.", api_key=key, learning_method=f"{file}:Leaky")
    await agent.run()
    assert "Sign in with [REDACTED" in agent.model.requests[0].system
    assert key.encode() not in everything_in(agent.engine.home.data_dir)
