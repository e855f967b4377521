import random
import threading

import pytest

from engine import Engine
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.thresholds import frozen_thresholds, lab_folder, question_hash
from engine.lab.answers import write_answers
from geode_tui.workbench.app import Workbench
from tests.lab.support import JEV, LLM, always, answer, jev, llm, starter_file
from tests.server import Raw
from tests.workbench.conftest import bench  # noqa: F401
from tests.workbench.driver import Driver


@pytest.fixture
def workbench(bench, judges):  # noqa: F811
    judges.chat(then="[bold]Hello.")
    return lambda: bench(real=True)


def record_answers(home, items=300):
    """Two judges that are right about as often as they say."""
    chance, answers = random.Random(1), []
    for number in range(items):
        for judge, least, seconds in ((LLM, 0.7, 9.5), (JEV, 0.45, 0.25)):
            sure = round(min(chance.uniform(least, 1.2), 0.99), 2)
            label, other = ("supported", "contradicted")[:: 1 if number % 2 else -1]
            choice = label if chance.random() < sure else other
            fields = {"latency_s": seconds, "question_hash": question_hash(VERDICT_QUESTION)}
            answers.append(answer(number, judge, choice, sure, label, **fields))
    write_answers(lab_folder(home) / "inbox.jsonl", answers)


async def open_answers(user):
    await user.press("f6")
    await user.sees("Run some tasks")
    await user.press("o")
    await user.sees("inbox.jsonl")
    await user.press("enter")
    await user.sees("Error AUROC")


async def test_spot_checks_become_a_report(workbench, judges, workspace):
    judges.judge(then=llm(always("supported")))
    async with workbench() as user:
        for task in ("One.", "Two.", "Three."):
            await user.app.engine.run(task, workspace)
        await user.press("f6")
        await user.sees("s  Check answers that went through")
        await user.press("s")
        for number, key in enumerate(["minus", "n", "escape"], 1):
            await user.sees(f"Was this answer right? {number} of 3", "[bold]Hello.")
            assert "supported" not in user.screen
            await user.press(key)
        await user.sees("spot checks of delivered answers", "0 of 1", "too few for rates")
        assert "Brier" not in user.screen and "%" not in user.screen
        assert sorted(str(run.mark) for run in user.runs) == ["None", "None", "wrong"]


async def test_compare_asks_first_and_its_disagreements_take_a_key_each(
    workbench, judges, workspace
):
    judges.judge(then=llm(always("supported")))
    judges.systemone(jev(always("contradicted")))
    async with workbench() as user:
        await user.app.engine.run("One.", workspace)
        await user.press("f6", "c")
        await user.sees(f"1 call to {judges.url}")
        await user.press("n")
        assert len(judges.requests) == 2
        await user.press("c")
        await user.sees("Ask the judges?")
        await user.press("y")
        await user.sees(f"Should you switch to {JEV}?", "1 disagreement", "not labelled")
        await user.press("l")
        await user.sees("Was this answer right?")
        await user.press("minus")
        await user.sees(f"side with {JEV} on 1")


async def test_a_panel_can_be_stopped_and_resumed(workbench, judges, workspace):
    never = threading.Event()
    judges.judge(then=llm())
    judges.systemone(*[jev()] * 3, Raw(delay=never), then=jev())
    starter_file(workspace, "verdict")
    async with workbench() as user:

        async def start(calls):
            await user.press("f6", "p")
            await user.sees("Which panel?")
            await user.enter("panel.jsonl")
            await user.sees(f"{JEV}: {calls}")
            await user.press("y")

        await start("8 calls")
        await user.sees("75%")
        await user.until(lambda: sum(r.path.endswith("one") for r in judges.requests) >= 4)
        await user.press("escape")
        await user.sees("3 of 3")
        await start("2 calls")
        await user.until(lambda: user.screen.count("4 of 4") == 2)


async def test_a_file_can_be_opened_fitted_and_saved(workbench, home):
    record_answers(home, items=1500)
    async with workbench() as user:
        await open_answers(user)
        await user.press("f")
        await user.sees("Freeze 0.")
        assert frozen_thresholds(home) == {}
        await user.press("y")
        await user.sees("Selection", "Frozen")
        assert list(frozen_thresholds(home)) == [JEV]
        await user.press("w")
        await user.sees("Save the report as")
        await user.press("enter")
        await user.until((lab_folder(home) / "inbox.html").exists)
        await user.press("r")
        await user.sees("Since then no verdict", "Your reviews")


async def test_a_file_that_cannot_be_read_is_explained(workbench):
    async with workbench() as user:
        await user.press("f6", "o")
        await user.sees("Which file")
        await user.enter("missing.jsonl")
        await user.sees("Cannot read")


@pytest.mark.parametrize(
    ("size", "keys"),
    [((80, 24), []), ((80, 24), ["space"]), ((140, 40), [])],
    ids=["small", "small-plots", "large"],
)
def test_a_report_looks_right(snap_compare, judges, home, workspace, size, keys):
    async def play(pilot):
        await pilot.app.connected.wait()
        await open_answers(Driver(pilot))
        await pilot.press(*keys)

    record_answers(home)
    app = Workbench(workspace, home, Engine, banner="Lab")
    assert snap_compare(app, terminal_size=size, run_before=play)
