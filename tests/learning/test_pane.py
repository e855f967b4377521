import pytest

from engine.config.settings import Settings
from tests.workbench.contrast import assert_readable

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
        await user.sees("No lessons in this folder yet")
        await user.press("j", "d", "p", "enter", "space")
        assert user.app.frame.page == "cases" and user.app.screen is user.app.frame


async def test_the_live_pane_shows_the_cases_that_a_run_was_given(bench, workspace):
    async with bench() as user:
        await review_some(user.app.engine, workspace)
        user.rig.model.steps.append("Done.")
        await user.enter("Bake bread")
        await user.sees("Lessons: Always use British spelling. (from “Describe")
        await user.press("ctrl+b")
        await user.sees("Standing, from")
        assert user.screen.count("Standing, from") == 1


async def test_a_case_is_read_pinned_forgotten_and_followed_to_its_run(bench, workspace):
    async with bench() as user:
        await review_some(user.app.engine, workspace)
        cases = user.app.engine.ledger.cases.of(str(workspace))
        await user.press("f7")
        await user.sees(
            "Told to every task here", "[red]INV-204[/] is ␛[2Jlate.", "List [b]overdue[/b]"
        )
        await user.press("j", "p")
        await user.sees("★ [red]INV-204")
        await user.press("j", "d")
        await user.sees("Forget this?")
        await user.press("y")
        await user.until(lambda: "British" not in user.screen)
        await user.press("j")
        await user.sees("It runs to May.")
        assert [(case.id, case.standing) for case in cases.latest(9)] == [(3, True), (1, False)]
        await user.press("enter")
        await user.until(lambda: user.app.frame.page == "loop")
        assert user.app.frame.loop.run.request == REVIEWS[0][0]


async def test_learning_is_turned_off_for_now_and_for_next_time(bench, home):
    async with bench() as user:
        await user.press("f7")
        await user.sees("No lessons")
        await user.press("o")
        await user.sees("LEARNING OFF")
        assert not user.app.engine.settings.learning and not Settings.load(home).learning


async def test_proposals_are_accepted_edited_or_ignored(bench, workspace):
    async with bench() as user:
        await review_some(user.app.engine, workspace)
        table = user.app.engine.ledger.cases
        table.set_standing(2, standing=False)
        for case_id in (1, 2, 3):
            table.set_lesson(case_id, f"Proposal {case_id}.", "proposed")
        await user.sees("Lessons ?3")
        await user.press("f7")
        await user.sees("Proposed by the model", "? Proposal 3.")
        await assert_readable(user.pilot)
        await user.press("a")
        await user.sees("★ Proposal 3.", "Lessons ?2")
        await user.press("k", "e")
        await user.enter(" Reworded.")
        await user.sees("★ Proposal 1. Reworded.")
        await user.press("k", "k", "i")
        await user.until(lambda: "Proposed by" not in user.screen)
        await user.until(lambda: "Lessons ?" not in user.screen)
        assert [(case.correction, case.standing) for case in map(table.get, (1, 2, 3))] == [
            ("Proposal 1. Reworded.", True),
            ("Always use British spelling.", False),
            ("Proposal 3.", True),
        ]


@pytest.mark.parametrize("decision", ["r", "s"], ids=["reject", "send back"])
async def test_a_key_in_the_dialog_makes_a_note_standing(bench, workspace, decision):
    async with bench("Done.", "Done again.", review="always") as user:
        await user.review()
        await user.press(decision, "ctrl+r")
        await user.sees("[x] Remember this")
        await user.enter("Use euros.")
        [case] = user.app.engine.ledger.cases.of(str(workspace)).latest(9)
        assert (case.note, case.standing) == ("Use euros.", True)
        await user.press("f7")
        await user.sees("You said", {"r": ", rejected", "s": ", sent back"}[decision])


async def test_a_long_list_grows_as_the_cursor_nears_its_end(bench, workspace, monkeypatch):
    monkeypatch.setattr("geode_tui.workbench.panes.cases.PAGE", 2)
    async with bench() as user:
        await review_some(user.app.engine, workspace)
        await user.press("f7")
        await user.sees("INV-204")
        assert "Clause 14" not in user.screen
        await user.press("j")
        await user.sees("Clause 14", "Lesson 3")
