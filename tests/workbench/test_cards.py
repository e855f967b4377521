"""Deciding without leaving the conversation."""

import pytest

from engine import tool
from engine.records.permissions import Permission
from engine.scripted import ScriptedDecisions, call
from engine.tools.tool import ToolContext
from geode_tui.workbench.conversation.replies import typed_decision
from tests.rig import put
from tests.workbench.contrast import assert_readable

WRITE = call("write_file", path="a.txt", content="new\n")


@tool
def send(context: ToolContext, to: str) -> str:
    context.require(Permission("mail", to, f"Write to {to}?"))
    return "sent"


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        *(
            (t, "agree")
            for t in ["y", "Y", "approve", "Looks good, approve!", "LGTM 👍", "ok do it"]
        ),
        *((t, "refuse") for t in ["n", "No thanks.", "reject it"]),
        ("always allow", "always"),
        *(
            (t, None)
            for t in ["", "ok, but rename it", "don't approve", "is it ok?", "no, y", "it"]
        ),
    ],
)
def test_a_message_is_a_decision_only_if_it_says_nothing_more(text, decision):
    assert typed_decision(text) == decision


async def test_a_clean_answer_is_approved_with_one_key_and_can_be_undone(bench, workspace):
    async with bench(WRITE, "Done.") as user:
        await user.enter("Write it.")
        await user.sees("Ready for you · 1 file +1", "^y Approve")
        await user.press("ctrl+y")
        await user.sees("You approved it")
        assert (workspace / "a.txt").read_text() == "new\n" and "Ready for you" not in user.screen
        await user.press(*"/undo", "enter")
        await user.sees("Undo this run?")
        await user.press("y")
        await user.sees("You undid its changes")


async def test_a_typed_approval_is_offered_and_never_sent_back(bench):
    async with bench(WRITE, "Done.") as user:
        await user.enter("Write it.")
        await user.sees("Ready for you")
        await user.enter("looks good, approve")
        await user.sees("Approve it?")
        await user.press("y")
        await user.sees("You approved it")
        assert len(user.rig.model.requests) == 2


async def test_a_typed_y_offers_the_permission_and_a_held_chord_grants_only_one(bench, monkeypatch):
    monkeypatch.setattr("geode_tui.workbench.conversation.pane.KEY_REPEAT", 60)
    async with bench(call("send", to="Ann"), call("send", to="Bo"), "Sent.", tools=[send]) as user:
        await user.enter("Write.")
        await user.sees("Write to Ann?")
        await user.press("ctrl+y")
        await user.sees("Write to Bo?")
        await user.press("ctrl+y", "y", "enter")
        await user.sees("Allow it once?")
        await user.press("y")
        await user.sees("✓ Delivered")
        assert "y" not in user.rig.heard


async def test_a_card_leads_with_a_conflict_that_arose_while_it_was_in_view(bench, workspace):
    put(workspace, {"a.txt": "old\n"})
    async with bench(WRITE, "Done.") as user:
        await user.enter("Write it.")
        await user.sees("Ready for you")
        put(workspace, {"a.txt": "mine\n"})
        await user.press("ctrl+t")
        await user.sees("It conflicts with your edits", "a.txt: you edited")
        await user.press("ctrl+y")
        assert (user.runs[0].status, (workspace / "a.txt").read_text()) == ("held", "mine\n")


async def test_a_reason_keeps_the_lines_of_a_pasted_list(bench):
    async with bench(WRITE, "Done.") as user:
        await user.enter("Write it.")
        await user.sees("Ready for you")
        await user.press("/", "ctrl+y", "backspace")
        assert user.runs[0].status == "held"  # the list of commands had the card's place
        await user.press("ctrl+d")
        await user.enter("- one\n- two")
        await user.sees("You rejected it")
        assert user.runs[0].cause == "- one\n- two"


async def test_a_false_claim_is_beside_its_evidence_and_approving_it_asks(bench, workspace):
    put(workspace, {"log": "start\n4985 passed\n"})
    judge = ScriptedDecisions(["contradicted"], details={"mark_1": "contradicted"}).judge()
    async with bench(call("read_file", path="log"), *["4966 passed."] * 3, judge=judge) as user:
        await user.enter("Check the tests.")
        await user.sees("The evidence contradicts this", "Approve anyway")
        card = [line.text for line in user.app.frame.loop.card.rows]
        assert card[:2] == ["✗ contradicted  4966 passed.", "  │ 4985 passed"]
        await assert_readable(user.pilot)
        await user.press(*"/approve", "enter")
        await user.sees("Deliver against the verdict?")
        assert user.runs[0].status == "held"
