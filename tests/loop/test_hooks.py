import pytest

from engine.loop.policy import Decision
from engine.scripted import call
from tests.rig import put, snapshot
from tests.shell.support import require_mode


def saying(*decisions):
    waiting = list(decisions)

    async def hook(candidate):
        if isinstance(decision := waiting.pop(0) if len(waiting) > 1 else waiting[0], Exception):
            raise decision
        return decision

    return [hook]


async def test_a_hook_cannot_accept_what_failed(rig):
    agent = rig("1", "2", "3", verdicts=["contradicted"], hooks=saying(Decision("accept")))
    assert (await agent.run()).status == "held"


async def test_a_hook_can_send_a_passed_answer_back(rig):
    agent = rig("long", "short", hooks=saying(Decision("revise", "Too long."), None))
    assert (await agent.run()).text == "short"
    assert "Too long." in agent.heard[-1]


@pytest.mark.parametrize(
    ("decision", "cause"),
    [
        (Decision("escalate", "Mentions money."), "Mentions money."),
        (Decision("revise", "Never good enough."), "2 repairs did not help"),
        (ZeroDivisionError("oops"), "failed to run"),
    ],
)
async def test_a_hook_that_escalates_persists_or_breaks_holds_the_answer(rig, decision, cause):
    run = await rig("1", "2", "3", hooks=saying(decision)).run()
    assert run.status == "held" and cause in run.cause


class TestCommands:
    @pytest.fixture(autouse=True)
    def sandboxed(self):
        require_mode("copy")

    async def test_a_check_runs_on_the_draft_and_its_output_is_evidence(self, rig, workspace):
        put(workspace, {"a.txt": "old"})
        before = snapshot(workspace)
        agent = rig(
            call("write_file", path="a.txt", content="new"),
            "done",
            hooks_table={"before_verdict": "cat a.txt; touch litter; exit 1"},
        )
        run = await agent.run()
        checked = agent.judged["observations"][-1]
        assert checked["output"] == "new\nExit code 1." and "FAILED" in checked["note"]
        assert [change.path for change in run.changes] == ["a.txt"]
        assert snapshot(workspace) == before

    async def test_a_check_runs_again_on_a_repaired_answer(self, rig):
        agent = rig(
            "1",
            "2",
            verdicts=["contradicted", "supported"],
            hooks_table={"before_verdict": "echo ran"},
        )
        await agent.run()
        assert len(agent.judged["observations"]) == 2 and "ran" in agent.heard[-2]

    @pytest.mark.parametrize("kind", ["before_verdict", "post_verify", "stop"])
    @pytest.mark.parametrize("command", ["no-such-program", "sleep 30"])
    async def test_a_command_that_fails_to_run_holds_the_answer(self, rig, kind, command):
        run = await rig("done", hooks_table={kind: command}, shell_timeout=0.5).run()
        assert run.status == "held" and "failed to run" in run.cause

    async def test_post_verify_reads_the_candidate_and_can_escalate(self, rig):
        hook = {"post_verify": "if grep -q refund; then echo 'escalate: about a refund'; fi"}
        agent = rig("A refund is due.", "Nothing is due.", hooks_table=hook)
        assert (await agent.run()).cause == "A hook objects: about a refund"
        assert (await agent.run()).status == "delivered"

    async def test_stop_can_make_the_agent_continue(self, rig):
        hook = {"stop": "grep -q Regards || echo continue Sign it."}
        agent = rig("Hello.", "Hello. Regards.", hooks_table=hook)
        assert (await agent.run()).text == "Hello. Regards."
        assert "Sign it." in agent.heard[-1]
