"""Every role and selection is readable. `test_snapshots` checks each scene in the same way."""

from itertools import product

from textual.selection import SELECT_ALL
from textual.widgets import Static

from geode_tui.views.rows import Detail, row
from geode_tui.workbench.dialogs import Ask, Note, Pick, Reader
from geode_tui.workbench.widgets.document import ROLES, Document
from tests.workbench.contrast import LEAST_CONTRAST, THEMES, assert_readable, contrast

ONLY_FOR_LINES = {"faint"}


async def test_every_role_is_readable_on_every_background_with_or_without_the_cursor(bench):
    async with bench() as ui:
        await ui.app.push_screen(Reader(Detail("Roles", lambda: [row("text")])))
        document = ui.app.screen.query_one(Document)
        inks = [role for role in ROLES if role not in ONLY_FOR_LINES]
        faults = []
        for theme in THEMES:
            ui.app.theme = theme
            await ui.pilot.pause()
            grounds = [role for role in ROLES if document._role_style(role).bgcolor]
            for roles in product(["", *grounds], ["", *inks], ["", "cursor"]):
                style = document._style(" ".join(roles))
                if contrast(style) < LEAST_CONTRAST:
                    faults.append(f"{theme}: {roles} is {contrast(style):.2f} to 1")
        assert not faults, "\n".join(faults)


async def test_textuals_own_widgets_are_readable_when_highlighted_or_selected(bench):
    async with bench() as ui:
        await ui.app.push_screen(Pick("Pick", [("One", "highlighted"), ("Two", "not")], "A note"))
        ui.app.screen.selections = {ui.app.screen.query_one("#note", Static): SELECT_ALL}
        await assert_readable(ui.pilot)

        await ui.app.switch_screen(Ask("Ask", value="selected when it opens"))
        await assert_readable(ui.pilot)

        await ui.app.switch_screen(Note("Note", value="selected\ntext"))
        ui.app.screen.editor.select_all()
        await assert_readable(ui.pilot)

        await ui.app.pop_screen()
        for severity in ("information", "warning", "error"):
            ui.app.tell(f"A notice of {severity}", severity)
        await ui.sees("A notice of error")
        await assert_readable(ui.pilot)

        ui.app.clear_notifications()
        await ui.pilot.press("ctrl+p", *"the")
        await ui.sees("Choose a theme")
        await assert_readable(ui.pilot)
