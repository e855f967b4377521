import pytest

from engine.records.runs import RunSummary, Status
from geode_tui.views.search import state


async def test_a_thread_unfolds_and_a_search_shows_the_words_that_matched(bench):
    async with bench("It is 42.", "The zebra has stripes.") as ui:
        first = await ui.rig.run("What is the total?")
        later = await ui.rig.work(ui.rig.engine.follow_up(first.id, "And the animal?"))
        await ui.press("ctrl+l", "down")
        await ui.sees("▸ 2 runs  What is the total?")
        assert ui.cursor == later.id

        await ui.press("right", "j")
        await ui.sees("└ And the animal?")
        assert ui.cursor == first.id

        await ui.press("slash", *"zeb")
        await ui.sees("answer: The zebra has stripes.")


@pytest.mark.parametrize(
    ("status", "outcome", "not_done", "label"),
    [
        ("delivered", "supported", None, "✓ delivered"),
        ("delivered", "supported", "blocked", "■ not done"),
        ("held", "supported", "needs_input", "◆ needs input"),
        ("held", "contradicted", None, "◆ contradicted"),
        ("rejected", "supported", "blocked", "✗ rejected"),
    ],
)
def test_an_answer_that_is_not_done_or_did_not_pass_says_so(status, outcome, not_done, label):
    run = RunSummary(1, "id", Status(status), 0, outcome, not_done, "judge", False, "/", "A task")
    assert state(run)[0].strip() == label
