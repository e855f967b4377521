import pytest

from engine.config.settings import Settings
from screenshots.scenes import scene
from tests.workbench.driver import Driver

REVIEWS = [
    ("Summarise the supplier contract", "It runs to May.", "Clause 14 extends it to August."),
    ("Describe the new logo", "The color is gray.", "Always use British spelling."),
    ("List [b]overdue[/b] invoices", "None are overdue.", "[red]INV-204[/] is \x1b[2Jlate."),
]


async def review_some(engine, workspace):
    model = engine.services.model(engine.settings)
    for task, answer, reason in REVIEWS:
        model.steps.append(answer)
        run = await engine.run(task, workspace, options={"review": "always"})
        engine.reviews.reject(run.id, reason)


async def test_the_empty_page_explains_itself_and_its_keys_do_no_harm(bench):
    async with bench() as user:
        await user.press("f7")
        await user.sees("No cases in this folder yet")
        await user.press("j", "d", "p", "enter", "space")
        assert user.app.frame.page == "cases" and user.app.screen is user.app.frame


async def test_the_live_pane_shows_the_cases_that_a_run_was_given(bench, workspace):
    async with bench() as user:
        await review_some(user.app.engine, workspace)
        user.rig.model.steps.append("Done.")
        await user.enter("Bake bread")
        await user.sees("Lessons: Always use British spelling.")


async def test_a_case_is_read_pinned_forgotten_and_followed_to_its_run(bench, workspace):
    async with bench() as user:
        await review_some(user.app.engine, workspace)
        cases = user.app.engine.ledger.cases.of(str(workspace))
        await user.press("f7")
        await user.sees("3 cases", "[red]INV-204[/] is ␛[2Jlate.", "List [b]overdue[/b]")
        await user.press("p")
        await user.sees("Given to every task here")
        await user.press("j", "d")
        await user.sees("Forget case 2?")
        await user.press("y")
        await user.sees("2 cases", "It runs to May.")
        assert [(case.id, case.standing) for case in cases.latest(9)] == [(3, True), (1, False)]
        await user.press("enter")
        await user.until(lambda: user.app.frame.page == "loop")
        assert user.app.frame.loop.run.request == REVIEWS[0][0]


async def test_learning_is_turned_off_for_now_and_for_next_time(bench, home):
    async with bench() as user:
        await user.press("f7")
        await user.sees("learning with lessons")
        await user.press("o")
        await user.sees("LEARNING OFF")
        assert not user.app.engine.settings.learning and not Settings.load(home).learning


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
def test_the_page_looks_right(snap_compare, tmp_path, size):
    async def play(pilot):
        await finish_the_tour(pilot)
        engine = pilot.app.engine
        first, second, third = engine.ledger.ids(["held"])
        engine.reviews.approve(first, text=engine.ledger.run(first).pending_text + " Checked.")
        engine.reviews.reject(second, "The figure on line 3 is last year's.")
        engine.reviews.reject(third, "Use British spelling, and always name the file you read.")
        await pilot.press("f7")
        await Driver(pilot).sees("3 cases", "You said")

    with scene("empty", tmp_path.resolve()) as (app, finish_the_tour):
        assert snap_compare(app, terminal_size=size, run_before=play)


async def test_a_long_list_grows_as_the_cursor_nears_its_end(bench, workspace, monkeypatch):
    monkeypatch.setattr("geode_tui.workbench.panes.cases.PAGE", 2)
    async with bench() as user:
        await review_some(user.app.engine, workspace)
        await user.press("f7")
        await user.sees("3 cases")
        assert "Clause 14" not in user.screen
        await user.press("j")
        await user.sees("Clause 14", "Case 2")
