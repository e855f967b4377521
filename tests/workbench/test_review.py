import subprocess

import pytest

from engine import Status, tool
from engine.base.errors import ModelError
from engine.records import events
from engine.records.permissions import Permission
from engine.scripted import ScriptedDecisions, call
from engine.tools.tool import ToolContext
from geode_tui.workbench import decisions
from geode_tui.workbench.intent import PAUSE
from tests.rig import llm_judge, put, snapshot


def write(path="a.txt"):
    return call("write_file", path=path, content="new\n")


async def test_a_held_run_is_approved_by_key_found_in_the_ledger_and_undone(bench, workspace):
    async with bench(write(), "A zeppelin.") as user:
        await user.review()
        await user.press("a")
        await user.sees("You approved it.")
        assert (workspace / "a.txt").read_text() == "new\n"
        await user.press("ctrl+l", *"zzz")
        await user.sees("No runs here")
        await user.press("ctrl+u", *"zepp", "enter")
        await user.sees("A zeppelin.", "Undo")
        await user.press("minus")
        await user.sees("Marked wrong")
        await user.press("2")
        await user.sees("1 + new")
        await user.press("slash", "enter", "u", "y")
        await user.sees("UNDONE")
        assert snapshot(workspace) == {}


async def test_a_repeated_key_does_not_approve_the_next_run(bench):
    async with bench("one", "two", review="always") as user:
        await user.rig.run()
        await user.review()
        await user.press("a", "a", "a")
        await user.sees("You approved it.")
        await user.press("a")
        assert [run.status for run in user.runs] == ["held", "delivered"]


async def test_an_arrival_moves_neither_the_focus_nor_the_cursor(bench, rig):
    async with bench("mine", review="always") as user:
        await user.press(*"approve a")
        first = await rig("elsewhere", review="always").run()
        await user.sees("◆1")
        await user.press(*"ay")
        assert (user.app.frame.task_box.text, user.runs[0].status) == ("approve aay", "held")
        await user.press("ctrl+r")
        await user.sees("elsewhere")
        await rig("newer", review="always").run("The newer task")
        await user.sees("The newer task")
        assert user.cursor == first.id and "elsewhere" in user.screen


async def test_delivering_against_a_verdict_takes_a_confirmation_and_is_an_override(bench):
    async with bench("1", "2", "3", verdicts=["contradicted"]) as user:
        await user.review()
        await user.press("a", "enter")
        await user.sees("Deliver against the verdict?")
        await user.press(*"do my taxes", "n")
        assert user.runs[0].status == "held"
        await user.press("a", "y")
        await user.sees("against the verdict.")
        assert user.runs[0].override


async def test_send_back_then_reject_with_a_reason(bench):
    async with bench("one", "two", review="always") as user:
        await user.review()
        await user.press("s")
        await user.enter("Try again.")
        await user.sees("Then     Try again.", "two", "Approve")
        await user.press("r")
        await user.enter("Still no.")
        await user.sees("REJECTED  Still no.")


async def test_edit_the_text_and_leave_a_file_out(bench, workspace):
    async with bench([write("a.txt"), write("b.txt")], "draft") as user:
        await user.review()
        await user.press("x", "j", "space")
        await user.sees("[ ] A b.txt")
        await user.press("escape", "ctrl+l", "enter")
        await user.sees("Left out b.txt")
        await user.press("e", *"My ", "ctrl+s")
        await user.sees("DELIVERED")
        assert (user.runs[0].text, set(snapshot(workspace))) == ("My draft", {"a.txt"})


async def test_a_conflict_is_explained_and_the_task_can_be_redone(bench, workspace):
    async with bench(write(), "one", write(), "two") as user:
        await user.review()
        put(workspace, {"a.txt": "mine"})
        await user.press("a")
        await user.sees("Conflict: a.txt")
        await user.press("d", "y")
        await user.until(lambda: [run.status for run in user.runs] == ["rejected", "held"])
        assert (workspace / "a.txt").read_text() == "mine"


async def test_an_error_draws_no_bars_and_both_judges_stand_side_by_side(bench):
    decision_judge = ScriptedDecisions([ModelError("The service is down."), "supported"]).judge()
    async with bench(
        "ok", judge=[decision_judge, llm_judge("contradicted")], size=(140, 40)
    ) as user:
        await user.review()
        assert "The service is down." in user.screen and "━" not in user.screen
        await user.press("g")
        await user.sees("0.90")
        await user.press("o")
        await user.sees("estimate", "Next check, for the agent")
        assert any("0.90" in line and "0.05" in line for line in user.screen.split("\n"))
        assert user.runs[0].status == "held"


async def test_tab_steps_through_claims_with_their_source_lines(bench, workspace):
    put(workspace, {"log": "start\n4985 passed in 12.50 s\n"})
    details = {"mark_1": "shown", "mark_2": "contradicted"}
    judge = ScriptedDecisions(["supported"], details=details).judge()
    steps = call("read_file", path="log"), "It took 12.5 s. 4966 passed."
    async with bench(*steps, review="always", judge=judge) as user:
        await user.review("Check the tests.")
        await user.sees("✗ contradicted  4966 passed.", "│ 4985 passed in 12.50 s")
        await user.press("tab", "tab")
        await user.sees("Claim 2 of 2", "✓ shown  It took 12.5 s.", "read_file log")
        await user.press("enter")
        await user.sees("Observation 1", "start")
        await user.press("escape")
        await user.click_on("4966 passed.", last=True)
        await user.sees("Claim 1 of 2")


async def test_failures_come_first_and_the_timeline_reaches_the_judges_exact_input(bench):
    steps = [call("calculate", expression="1+1"), call("read_file", path="missing"), "ok"]
    async with bench(*steps, review="always", size=(140, 40)) as user:
        await user.review()
        await user.press("3")
        assert user.screen.index("[FAILED] read_file") < user.screen.index("✓ calculate")
        await user.press("t", "tab", "shift+tab", "shift+tab", "enter")
        await user.sees("Raw reply", "Exact input", '"observations"')


async def test_a_permission_request_waits_in_the_queue_and_its_rule_can_be_revoked(bench):
    @tool
    def send(context: ToolContext) -> str:
        context.require(Permission("mail", "ann", "Write to Ann?"))
        return "sent"

    async with bench(call("send"), "Sent.", tools=[send]) as user:
        await user.enter("Write.")
        await user.sees("Write to Ann?")
        await user.press("y", "Y")
        assert (user.app.frame.task_box.text, user.runs[0].status) == ("yY", "waiting")
        await user.press("ctrl+r")
        await user.sees("Allow once")
        await user.press("Y")
        await user.sees("DELIVERED")
        await user.press("ctrl+p", *"permission rules")
        await user.sees("List and revoke")
        await user.press("enter")
        await user.sees("always mail: ann")
        await user.press("enter")
        await user.until(lambda: not user.rig.ledger.rules())


@pytest.mark.parametrize(("worked", "said"), [(True, "Copied."), (False, "may not have")])
async def test_copying_claims_success_only_when_it_is_known(
    bench, monkeypatch, workspace, worked, said
):
    monkeypatch.setattr(decisions, "copy_natively", lambda text: worked)
    async with bench("The answer.", review="always") as user:
        await user.review()
        await user.press("c")
        await user.sees(said)
        await user.press("w", "enter")
        await user.sees("Saved to")
        assert [path.read_text() for path in workspace.glob("undelivered-*")] == ["The answer.\n"]


async def test_the_ledger_pages_filters_reruns_and_deletes(bench, workspace):
    async with bench("again") as user:
        ledger = user.rig.ledger
        with ledger.transaction():
            for number in range(150):
                fields = {
                    "workspace": str(workspace),
                    "model": "m",
                    "review": "changes",
                    "options": {},
                }
                ledger.create(f"run{number:05}", f"Task {number}.", **fields)
                ledger.move(f"run{number:05}", Status.FAILED if number else Status.CANCELLED)
        await user.press("ctrl+l", "down")
        await user.sees("Task 149.")
        for _ in range(5):
            user.app.focused.step(40)
            await user.pilot.pause(0.05)
        await user.sees("Request  Task 0.")
        await user.press("slash", *"status:canc", "enter")
        await user.until(lambda: "Task 1." not in user.screen)
        await user.press("R")
        await user.sees("✓ Delivered")
        await user.press("ctrl+l", "enter")
        await user.sees("Request  Task 0.")
        await user.press("D", "y")
        await user.sees("No runs here")
        assert ledger.timeline("run00000") == []
        assert user.rig.events(user.runs[-1], events.MessageReceived)[0].text == "Task 0."


async def test_the_mouse_changes_page_picks_a_run_and_presses_a_key(bench):
    async with bench("one", "two", review="always") as user:
        older, _ = await user.rig.run(), await user.rig.run()
        await user.pilot.click(offset=(20, 0))
        await user.sees("two")
        await user.pilot.click("QueueList", offset=(5, 2))
        await user.sees(f"run {older.id}", "a Approve")
        await user.pilot.click("KeyBar", offset=(3, 0))
        await user.until(lambda: user.runs[0].status == "delivered")


@pytest.mark.parametrize("sentence", ["add a test", "please add a test", "rbad", "a summary"])
@pytest.mark.parametrize("way", ["press", "burst"])
async def test_a_sentence_typed_on_the_wrong_page_approves_nothing(
    bench, monkeypatch, sentence, way
):
    monkeypatch.setattr("geode_tui.workbench.intent.GRACE", 1.0)  # room for a busy machine to stall
    monkeypatch.setattr("geode_tui.workbench.intent.PAUSE", 5.0)
    async with bench(write(), "done") as user:
        await user.review()
        await (user.burst(*sentence) if way == "burst" else user.type(sentence))
        await user.pilot.pause(1.3)
        assert user.runs[0].status == "held"


async def test_a_held_key_grants_only_the_request_that_was_read(bench):
    @tool
    def send(context: ToolContext, to: str) -> str:
        context.require(Permission("mail", to, f"Write to {to}?"))
        return "sent"

    async with bench(call("send", to="ann"), call("send", to="bob"), "done", tools=[send]) as user:
        await user.review(state="WAITING")
        await user.type("y" * 30)
        await user.sees("Write to bob?")
        await user.pilot.pause(PAUSE + 0.2)
        assert user.runs[0].status == "waiting"
        await user.press("y")
        await user.sees("DELIVERED")


async def test_a_long_request_must_be_read_to_its_end(bench):
    @tool
    def run(context: ToolContext) -> str:
        context.require(Permission("run", "x", "echo hi" + "\n" * 60 + "echo HIDDEN"))
        return "ran"

    async with bench(call("run"), "done", tools=[run]) as user:
        await user.review(state="WAITING")
        await user.sees("[59 blank lines]", "echo HIDDEN")
        await user.press("y", "ctrl+y")
        await user.sees("too long for one glance")
        await user.press(*["space"] * 4, "ctrl+y")
        await user.sees("DELIVERED")


async def test_no_run_takes_the_place_of_one_deleted_elsewhere(bench, rig):
    async with bench("older", "newer", review="always") as user:
        await user.rig.run()
        await user.review()
        rig().engine.delete([user.runs[1].id])
        await user.until(lambda: user.cursor is None and user.app.frame.loop.run is None)
        await user.press("a")
        assert user.runs[0].status == "held"


async def test_an_edit_stays_on_screen_and_is_what_a_later_approval_delivers(bench):
    async with bench("1", "2", "wrong", verdicts=["contradicted"]) as user:
        await user.review()
        await user.press("e", *"Not ", "escape", "e", "ctrl+s")
        await user.sees("Deliver against")
        await user.press("n")
        await user.sees("This is your edit", "Not wrong")
        await user.press("a", "y")
        await user.until(lambda: user.runs[0].text == "Not wrong")


async def test_a_run_of_another_folder_says_so_wherever_it_can_be_acted_on(bench, tmp_path):
    (other := tmp_path.resolve() / "elsewhere").mkdir()
    async with bench(write(), "Done.", size=(200, 40)) as user:
        await user.rig.engine.run("A task.", other)
        await user.press("ctrl+r")
        await user.sees("elsewhere/ A task.", f"Folder   {other}")
        await user.press("f")
        await user.sees(f"Send it back, in {other}")


async def test_a_delivered_run_shows_what_the_reviewer_changed(bench):
    async with bench([write(), write("b.txt")], "Done.") as user:
        await user.review()
        user.rig.reviews.approve(user.runs[0].id, text="Half done.", leave_out=["b.txt"])
        await user.sees("Left out b.txt", "Edited")


async def test_an_edit_of_a_run_that_was_decided_meanwhile_is_kept(bench):
    async with bench(write(), "Done.") as user:
        await user.review()
        await user.press("e", "x")
        user.rig.reviews.reject(user.runs[0].id)
        await user.press("ctrl+s")
        await user.is_told("in the task box")
        assert user.app.frame.task_box.text == "xDone."


async def test_the_queue_is_filtered_and_several_runs_are_rejected_at_once(bench):
    async with bench("1", "2", "3", review="always") as user:
        for task in ("Paint the shed.", "Feed the cat.", "Paint the door."):
            await user.rig.run(task)
        await user.press("ctrl+r", "slash")
        await user.enter("paint")
        await user.sees("Filtered queue 1 of 2")
        await user.press("V", "a", "r")
        await user.enter("Not today.")
        await user.is_told("Rejected 2 runs.")
        assert [run.status for run in user.runs] == ["rejected", "held", "rejected"]


async def test_attempts_are_one_entry_and_any_of_them_can_be_taken(bench, workspace):
    async with bench(write("a.txt"), "First.", write("b.txt"), "Second.") as user:
        engine = user.rig.engine
        for attempt in engine.best_of.submit("A task.", workspace, attempts=2):
            await engine.work(attempt.id)
        await engine.best_of.rest(attempt.id)
        await user.press("ctrl+r")
        await user.sees("Queue 1 of 1", "attempt 1 of 2", "First.", "Second.")
        await user.press("greater_than_sign")
        await user.sees("Queue 1 of 1", "attempt 2 of 2")
        await user.press("a")
        await user.sees("You approved it.")
        assert set(snapshot(workspace)) == {"b.txt"}


async def test_approve_and_commit(bench, workspace):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=workspace, text=True)

    git("init", "-q")
    git("config", "user.name", "A")
    git("config", "user.email", "a@example.com")
    async with bench(write(), call("git_commit", message="Add a"), "Done.") as user:
        await user.review()
        await user.sees("Commit   Add a", "made on approval")
        await user.press("A")
        await user.enter(" file")
        await user.sees("You approved it.")
        assert git("log", "--format=%s", "--name-only").split() == ["Add", "a", "file", "a.txt"]
