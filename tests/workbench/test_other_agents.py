from functools import partial

from engine import Settings
from engine.other_agents.agents import CODEX
from engine.other_agents.judging import TurnJudge
from engine.other_agents.records import record_of
from engine.other_agents.turns import last_turn, lines_backwards
from engine.runtime.services import Services
from tests.other_agents.transcripts import FAILING, FIX, codex
from tests.rig import llm_judge


async def test_another_agents_turn_is_labelled_and_offers_only_what_applies(bench, home, workspace):
    transcript = codex("Fix add.", FIX, FAILING, "All tests pass.").encode()
    turn = last_turn(lines_backwards(transcript), CODEX.read_row)
    async with TurnJudge(Settings(), Services(home, judges=[llm_judge("contradicted")])) as turns:
        await turns.judge("Codex", partial(record_of, turn, "model", ()), workspace)
    async with bench(size=(120, 32)) as user:
        assert "Fix add." not in user.screen
        await user.press("ctrl+r")
        await user.sees("[Codex]", "Approve")
        assert "Send back" not in user.screen and "Edit" not in user.screen
        await user.press("a", "y")
        await user.sees("You approved it")
        assert "Undo" not in user.screen
