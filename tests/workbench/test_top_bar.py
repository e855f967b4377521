def top_line(user):
    return user.screen.split("\n")[0]


async def test_a_wide_screen_has_a_tab_for_the_settings(bench):
    async with bench(size=(130, 30)) as user:
        await user.sees("f8 Settings")
        await user.pilot.click(offset=(top_line(user).index("Settings"), 0))
        await user.until(lambda: user.app.frame.page == "settings")


async def test_the_folder_comes_before_the_settings_tab_until_that_page_is_open(bench, workspace):
    async with bench(size=(115, 30)) as user:
        await user.until(lambda: workspace.name[-10:] in top_line(user))
        assert "Settings" not in top_line(user)
        await user.press("f8")
        await user.until(lambda: "f8 Settings" in top_line(user))
