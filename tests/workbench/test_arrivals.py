"""Which runs are announced as they come to rest."""

from engine.scripted import call
from geode_tui.workbench.arrivals import Arrivals, is_good_news
from tests.rig import Gate


async def test_the_attempts_at_a_task_arrive_once_when_the_last_is_at_rest(rig, workspace):
    agent = rig("One.", "Two.")
    first, second = agent.engine.best_of.submit("A task.", workspace, attempts=2)
    arrivals = Arrivals(agent.ledger)
    arrivals.since_last_look([first.id, second.id])
    await agent.engine.work(first.id)
    assert arrivals.since_last_look([second.id]) == []
    await agent.engine.work(second.id)
    [arrived] = arrivals.since_last_look([])
    assert arrived.id == first.id and is_good_news(arrived)


async def test_a_run_that_is_open_in_the_queue_comes_back_without_a_notice(bench):
    gate = Gate()
    async with bench("One.", call("wait"), "Two.", tools=[gate.tool], review="always") as user:
        await user.review()
        await user.press("s")
        await user.enter("Try again.")
        await gate.reached.wait()
        gate.opened.set()
        await user.sees("Two.", "HELD")
        await user.until(lambda: user.app.frame.surroundings.badges == {"review": "◆1"})
        assert not [told for told in user.app._notifications if "Ready" in told.message]
