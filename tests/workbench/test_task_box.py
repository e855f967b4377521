"""The prompt: its lists, its pastes and its images."""

import io

import pytest
from PIL import Image

from engine.base.errors import UsageError
from geode_tui.workbench.conversation.suggestions import matching_paths
from tests.rig import put


def png():
    Image.new("RGB", (3, 2)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_a_path_is_found_by_its_letters_and_its_own_name_counts_most(workspace):
    known = ["sessions/readme.md", "shop/http/sessions.py", "setup.py", "tests/test_sessions.py"]
    found = [each.text for each in matching_paths("sess", workspace, known)]
    assert found == ["shop/http/sessions.py", "tests/test_sessions.py", "sessions/readme.md"]
    assert matching_paths("httpsspy", workspace, known)[0].text == "shop/http/sessions.py"


async def test_paths_are_suggested_and_earlier_tasks_are_recalled_and_searched(bench, workspace):
    put(workspace, {"my docs/plan.txt": "", "reports/june.csv": ""})
    async with bench("ok") as user:
        await user.press(*"@my", "tab", "tab", "ctrl+j", *"@jne")
        await user.sees("reports/june.csv")
        await user.press("enter", "enter")
        await user.sees("✓ Delivered")
        assert user.runs[0].request == "@my docs/plan.txt \n@reports/june.csv"
        await user.press("x", "up")
        assert user.typed.startswith("@my docs")
        await user.press("down")
        assert user.typed == "x"
        await user.press("backspace", "ctrl+f", *"plan", "enter")
        assert user.typed.startswith("@my docs") and len(user.runs) == 1


async def test_a_command_runs_and_one_that_does_not_apply_is_not_sent(bench):
    async with bench() as user:
        await user.enter("/approve")
        await user.is_told("no command /approve")
        await user.press("ctrl+c", *"/led", "enter")
        await user.until(lambda: user.app.frame.page == "ledger")
        assert user.runs == []


async def test_a_long_paste_and_a_dropped_image_are_labels_until_they_are_sent(bench, tmp_path):
    log, shot = "\n".join(f"line {number}" for number in range(40)), tmp_path / "a shot.png"
    shot.write_bytes(png())
    async with bench("ok") as user:
        user.rig.model.vision = True
        await user.paste(log)
        await user.press("backspace")
        await user.paste(log)
        await user.paste(str(shot).replace(" ", "\\ "))
        assert user.typed == "[Paste 2: 40 lines][Image 1]"
        await user.press("enter")
        await user.sees("Attached Image 1, 3×2")
        await user.until(lambda: user.rig.model.requests)
        assert user.runs[0].request == f"{log}[Image 1]"
        [image] = [each for m in user.rig.model.requests[0].messages for each in m.images]
        assert image.data == png()


@pytest.mark.parametrize(
    ("vision", "data", "cause"), [(False, png(), "vision"), (True, b"text", "not a PNG")]
)
async def test_an_image_that_cannot_be_used_starts_no_run(rig, workspace, vision, data, cause):
    agent = rig("ok")
    agent.model.vision = vision
    with pytest.raises(UsageError, match=cause):
        agent.engine.submit("Look.", workspace, images={"Image 1": data})
    assert agent.ledger.summaries() == []


async def test_best_of_gives_the_next_task_several_attempts_and_one_entry(bench):
    async with bench("One.", "Two.", "Three.", "Four.") as user:
        await user.press(*"/best", "enter")
        await user.sees("Attempts at the next task")
        await user.press("enter")
        await user.sees("New task, best of 3")
        await user.enter("Name a number.")
        await user.until(lambda: [run.status for run in user.runs] == ["held"] * 3)
        await user.sees("Compare the attempts", "One of 3 attempts.")
        assert user.app.engine.ledger.review_queue_size() == 1
        await user.press("ctrl+n")
        await user.enter("Name another.")
        await user.sees("Delivered")
        assert len(user.runs) == 4


async def test_the_conversation_goes_on_from_the_attempt_that_was_taken(bench):
    async with bench("One.", "Two.", "Three.") as user:
        await user.press(*"/best", "enter", "enter")
        await user.enter("Name a number.")
        await user.until(lambda: [run.status for run in user.runs] == ["held"] * 3)
        await user.sees("Compare the attempts")
        assert not user.app._notifications
        other = next(run for run in user.runs if run.id != user.in_view.id)
        user.app.engine.reviews.approve(other.id)
        await user.sees("You approved it")
        assert user.in_view.id == other.id and "You rejected it" not in user.screen
