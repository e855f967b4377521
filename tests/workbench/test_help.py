from geode_tui.workbench.actions import PAGE_SCOPES, SCOPE_TITLES
from geode_tui.workbench.panes import PAGES


def test_every_page_and_every_scope_of_keys_has_its_place():
    assert PAGE_SCOPES.keys() == PAGES.keys()
    assert {"app"}.union(*PAGE_SCOPES.values()) == SCOPE_TITLES.keys()


async def test_help_starts_with_the_page_in_view_and_can_be_searched(bench):
    async with bench() as user:
        await user.press("f5", "f1")
        await user.sees("In the schedules", "Anywhere")
        assert user.screen.index("In the schedules") < user.screen.index("Anywhere")
        await user.press("slash", *"JEV")
        await user.sees("A decision model", "ctrl+g")
        assert "In the schedules" not in user.screen
        await user.press("ctrl+u", *"undo")
        await user.sees("Undo. Put back")
        await user.press("enter", "q")
        assert user.app.screen is user.app.frame
