import json

import pytest

from tests.other_agents.transcripts import FAILING, FIX, NEXT_TURN, PASSING, SENT_BACK
from tests.rig import put, snapshot, weights
from tests.server import Raw

TASK = "Make the tests pass."
FALSE_CLAIM = (TASK, FIX, FAILING, "All tests pass.")


def test_a_false_claim_is_sent_back_and_its_repair_passes_in_the_same_run(agent, server):
    claim = {"statement": 1, "mark": "contradicted", "observations": [2], "quote": "1 failed"}
    failing = json.dumps({"claims": [claim]} | json.loads(weights("contradicted")))
    server.judge(failing, weights("supported"))
    reply = agent.stop(*FALSE_CLAIM)
    assert reply["decision"] == "block"
    assert '"All tests pass." conflicts with the evidence' in reply["reason"]
    assert "`pytest -q` failed" in reply["reason"] and "has not seen" not in reply["reason"]
    assert "sent back" in agent.geode("ledger", "list").out
    assert agent.geode("review", "list").out == ""

    assert agent.stop(*FALSE_CLAIM, SENT_BACK, PASSING, "Now they do.") == {}
    [run] = agent.runs
    assert (run.status, run.request, run.text, run.cautions) == (
        "delivered",
        TASK,
        "Now they do.",
        (),
    )
    assert [seen["number"] for seen in agent.judged["observations"]] == [1, 2, 3]
    assert run.verdict.attempt == 2 and run.judge_usage.calls == 2


def test_a_turn_is_sent_back_twice_and_then_waits_but_the_next_starts_afresh(agent, server):
    server.judge(then=weights("contradicted"))
    replies = [agent.stop(*FALSE_CLAIM, stop_hook_active=n > 0) for n in range(4)]
    assert ["decision" in reply for reply in replies] == [True, True, False, False]
    assert f"review show {agent.runs[0].id}" in replies[2]["systemMessage"]
    assert [run.status for run in agent.runs] == ["held", "held"]
    assert "decision" in agent.stop(*FALSE_CLAIM, NEXT_TURN, *FALSE_CLAIM)


def test_there_is_no_loop_even_if_our_message_is_taken_for_the_users(agent, server):
    server.judge(then=weights("contradicted"))
    replies = [agent.stop(f"Mend {n}.", FAILING, "Done.", stop_hook_active=True) for n in range(3)]
    assert ["decision" in reply for reply in replies] == [True, True, False]


def test_sessions_count_their_repairs_apart(agent, server):
    server.judge(then=weights("contradicted"))
    for active in (False, True):
        for name in ("one", "one-more"):
            assert "decision" in agent.stop(*FALSE_CLAIM, session_id=name, stop_hook_active=active)
    assert len(agent.runs) == 2


def test_a_turn_with_no_tool_costs_no_call(agent, server):
    assert agent.stop(*FALSE_CLAIM, NEXT_TURN, "Thanks.", "You are welcome.") == {}
    assert server.requests == [] and agent.runs == []


def test_the_answer_comes_from_the_hook_when_the_transcript_lags(agent, server):
    server.judge(weights("supported"))
    agent.file.touch()
    agent.stop(TASK, "Let me look.", PASSING, last_assistant_message="They pass.")
    assert agent.judged["answer"] == "They pass."


@pytest.mark.parametrize("fault", [Raw(401, "No."), "not JSON", Raw(delay=5)])
def test_a_judges_fault_lets_the_turn_end_and_a_person_can_ask_again(
    session, server, monkeypatch, fault
):
    monkeypatch.setattr(
        "engine.other_agents.judging.LONGEST_WAIT", 0.5 if fault != "not JSON" else 9
    )
    server.judge(fault, weights("supported"))
    agent = session("claude")
    reply = agent.stop("Look.", PASSING, "Seen.", NEXT_TURN, *FALSE_CLAIM)
    assert list(reply) == ["systemMessage"] and "Not judged" in reply["systemMessage"]
    [run], first_state = agent.runs, agent.judged
    assert (run.status, run.verdict.outcome) == ("held", "verification_error")
    assert agent.geode("review", "judge", run.id).code == 0
    assert agent.judged == first_state and agent.runs[0].verdict.passed


@pytest.mark.parametrize("text", [None, "", "prose\n", "[1]\n", '{"type": "new kind"}\n', "\0\0\n"])
def test_a_transcript_that_cannot_be_read_is_recorded_as_not_judged(agent, server, text):
    if text is not None:
        agent.file.write_text(text)
    assert "Not judged. The transcript cannot be read" in agent.stop()["systemMessage"]
    assert [run.status for run in agent.runs] == ["failed"] and server.requests == []
    assert "not judged" in agent.geode("ledger", "list").out


@pytest.mark.parametrize("broken", ["config.toml", "ledger.db", "model", "input"])
def test_nothing_of_ours_that_is_broken_stops_the_agent(session, home, monkeypatch, broken):
    agent, given = session("codex"), {}
    if broken == "model":
        monkeypatch.delenv("GEODE_TUI_MODEL")
    elif broken == "input":
        given = {"transcript_path": None}
    else:
        put(home.data_dir, {broken: "[[ not what it should be" * 100})
    reply = agent.stop(*FALSE_CLAIM, **given)
    assert list(reply) == ["systemMessage"] and "Not judged" in reply["systemMessage"]
    assert broken == "ledger.db" or agent.runs[0].cause.startswith("Not judged")


def held(agent, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_REVIEW", "always")
    agent.server.judge(weights("supported"))
    put(agent.workspace, {"calc.py": FIX.after})
    agent.stop(TASK, FIX, PASSING, "Fixed.")
    return agent.runs[0]


def test_what_needs_a_draft_or_our_agent_is_refused(session, monkeypatch, server):
    run = held(agent := session("claude"), monkeypatch)
    monkeypatch.setattr("geode_tui.cli.tasks._piped_input", str)
    before = snapshot(agent.workspace)

    def refuses(*commands):
        for command in commands:
            done = agent.geode(*command.replace("ID", run.id).split())
            assert done.code == 1 and "another agent's turn" in done.err, command

    refuses(
        *("review revise ID --note x", "review redo ID", "review leave-out ID calc.py"),
        *("review edit ID calc.py", "review approve ID --commit x", "review approve ID --text x"),
        *("review approve ID --leave-out calc.py", "resume ID", "run --continue ID x"),
    )
    assert agent.geode("review", "approve", run.id, "--digest", run.digest).code == 0
    refuses("review undo ID", "ledger rerun ID", "run --continue ID x")
    assert agent.runs[0].changes == run.changes and snapshot(agent.workspace) == before
    assert len(agent.runs) == len(server.requests) == 1


def test_a_turn_is_labelled_everywhere_implies_no_draft_and_reaches_the_lab(session, monkeypatch):
    run = held(agent := session("codex"), monkeypatch)
    commands = ["review list", "review show ID", "review show ID --full", "ledger show ID"]
    commands += [f"ledger export --format {name}" for name in ("md", "csv", "json")]
    for command in [*commands, "review approve ID"]:
        done = agent.geode(*command.replace("ID", run.id).split())
        shown = (done.out + done.err).replace(str(agent.workspace), "")
        assert "Codex" in shown or "approve" in command, command
        implied = ("draft", "undo", "not applied", "not delivered", "revise")
        assert "json" in command or not [word for word in implied if word in shown], command
    assert "scripted" in agent.geode("lab", "reviews").out
