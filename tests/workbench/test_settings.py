from engine.config.settings import Settings
from tests.test_live_settings import write
from tests.workbench.contrast import assert_readable


async def test_the_page_shows_origins_hides_keys_and_saves_a_choice(bench, home, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_MAX_STEPS", "7")
    monkeypatch.setenv("OPENAI_API_KEY", "hush-variable")
    write(home, 'api_key = "hush-file"\n[headers.openai]\nX-Token = "hush-header"\n')
    async with bench(real=True, size=(100, 100)) as user:
        await user.press("f8")
        await user.sees("GEODE_TUI_MAX_STEPS", "OPENAI_API_KEY", "set, and hidden", "Headers")
        assert "hush" not in user.screen
        await assert_readable(user.pilot)

        await user.press(*"jjjjj", "enter", "down", "enter")
        await user.sees("always: every answer")
        assert Settings.load(home).review == "always"

        await user.press("j", "enter", "down", "enter")
        await user.is_told("needs a key")
        assert "judgment_engine" not in home.read_config()


async def test_an_edit_by_hand_shows_at_once_and_so_does_a_fault(bench, home):
    async with bench(real=True) as user:
        await user.press("f8")
        write(home, 'review = "always"\ntheme = "geode-light"')
        await user.sees("always: every answer")
        assert user.app.theme == "geode-light"
        write(home, 'review = "alwys"')
        await user.is_told("Bad value for review")
        user.app.clear_notifications()
        await user.sees("config.toml has a fault", "always: every answer")


async def test_the_judge_has_its_own_picker_which_never_moves_the_agent(bench, home, server):
    write(home, f'model = "compatible:agent"\nbase_url = "{server.url}/v1"\n')
    async with bench(real=True) as user:

        async def choose(*keys):
            await user.press("enter")
            await user.sees("Choose the judge's model")
            await user.press("end", *keys, "enter")

        await user.press("f8", "j")
        await choose("up")
        await user.enter(f"{server.url}/other")
        await user.is_told("would move too")
        await choose()
        await user.enter("compatible:judge")
        await user.sees("compatible:judge")
        saved = Settings.load(home)
        assert (saved.model, saved.judge_model) == ("compatible:agent", "compatible:judge")
        assert saved.base_url == f"{server.url}/v1"
