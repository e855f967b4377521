import pytest

from engine import tool
from engine.records import events
from engine.scripted import call
from engine.tools.files import write_file
from geode_tui.workbench.intent import PAUSE
from tests.rig import Gate, put

HOSTILE = "[bold]x[/] [@click=app.quit]y[/ \x1b]0;owned\x07 \x1b[31mred \x9b2J \u202eend"


async def test_it_opens_in_the_task_box_and_names_its_five_panes(bench):
    async with bench() as user:
        await user.sees("Agent loop", "Judge", "Verdict", "Review queue", "Ledger", "Lessons")
        assert user.app.focused is user.app.frame.task_box


async def test_a_task_is_typed_delivered_and_followed_up(bench):
    async with bench("It is **four**.", "Five.") as user:
        await user.press(*"2+2?", "enter")
        await user.sees("✓ Delivered", "It is four.", "supported", "0.90", "context")
        assert "Draft" not in user.screen
        await user.enter("And one more?")
        await user.sees("Five.")
        assert user.runs[1].parent_id == user.runs[0].id
        await user.press("ctrl+n")
        await user.sees("Give the agent a task")


async def test_text_is_shown_as_a_draft_while_it_is_written_and_judged(bench):
    async with bench("First line.\nThe second is here") as user:
        user.rig.decisions.seconds = 60
        await user.enter("Write.")
        await user.sees("Draft, not delivered", "┆ The second is here", "judge is checking")
        assert user.screen.count("First line.") == 1


async def test_typing_during_a_run_is_queued_escape_cancels_and_enter_resumes(bench):
    gate = Gate()
    async with bench(call("wait"), "done", tools=[gate.tool]) as user:
        await user.enter("Wait.")
        await gate.reached.wait()
        await user.enter("In French.")
        await user.sees("Queued  In French.")
        await user.press("escape")
        await user.sees("Stopped")
        await user.press("enter")
        await user.sees("✓ Delivered")
        assert user.rig.heard[-1] == "In French."


async def test_quitting_during_a_run_asks_and_leaves_it_resumable(bench, rig):
    gate = Gate()
    async with bench(call("wait"), tools=[gate.tool]) as user:
        await user.enter("Wait.")
        await gate.reached.wait()
        await user.press("ctrl+q")
        await user.sees("1 task will stop")
        await user.press("y")
    assert rig().ledger.summaries()[0].status == "interrupted"


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_nobodys_text_is_read_as_markup_or_as_a_terminal_sequence(bench, size):
    @tool
    def echo() -> str:
        return HOSTILE

    steps = [call("echo"), call("write_file", path="[red]a\x1b", content=HOSTILE), HOSTILE]
    async with bench(*steps, tools=[echo, write_file], size=size) as user:
        await user.review(HOSTILE)
        user.app.tell(HOSTILE)
        for keys in [
            (),
            ("x",),
            ("escape", "e"),
            ("escape", "t", "tab", "enter"),
            ("escape", "ctrl+l"),
            ("ctrl+t", "up"),
        ]:
            await user.press(*keys)
            await user.sees("[red]a␛" if keys == ("x",) else "[bold]x[/]")
            assert not {"\x1b", "\x07", "\x9b"} & set(user.screen)


async def test_the_judge_toggle_saves_nothing_without_a_key(bench, home, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_MODEL", "ollama:small")
    async with bench(real=True, size=(140, 40)) as user:
        await user.press("ctrl+g")
        await user.sees("Enter a key for TypeSafe")
        await user.press("escape")
        assert "● LLM" in user.screen and home.read_config() == {}
        monkeypatch.setenv("OPENROUTER_API_KEY", "a-dummy-key")
        await user.press("ctrl+g")
        await user.sees("● Jev", "jev-1.13.0 via OpenRouter")
    assert home.read_config() == {"judgment_engine": "jev"}


async def test_the_toggle_offers_openai_and_never_calls_it_jev(bench, home, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_MODEL", "ollama:small")
    monkeypatch.setenv("OPENAI_API_KEY", "a-dummy-key")
    async with bench(real=True, size=(140, 40)) as user:
        await user.press("ctrl+g")
        await user.sees("Use OpenAI's decision model")
        await user.press("down", "down", "enter")
        await user.sees("● OpenAI", "gpt-6-luna via OpenAI")
        assert "Jev" not in user.screen
    assert home.read_config() == {"judgment_engine": "jev", "jev_provider": "openai"}


async def test_a_task_that_cannot_start_stays_in_the_box(bench, workspace):
    put(workspace, {"AGENTS.md": "Règles".encode("cp1252")})
    async with bench() as user:
        await user.enter("My long task.")
        await user.sees("AGENTS.md is not")
        assert user.app.frame.task_box.text == "My long task."


async def test_a_long_history_does_not_grow_the_screen(bench):
    async with bench("ok") as user:
        run, widgets = await user.rig.run(), len(user.app.frame.loop.query("*"))
        with user.rig.ledger.transaction():
            for number in range(10_000):
                user.rig.ledger.record(run.id, events.Noted(f"note {number}"))
        await user.app.watch_run(run.id)
        await user.sees("note 9999")
        assert (
            len(user.app.frame.loop.transcript.rows) < 1000
            and len(user.app.frame.loop.query("*")) == widgets
        )


async def test_help_the_palette_and_the_keys_follow_the_users_key_map(bench):
    async with bench("ok", review="always", keys={"approve": "z", "nonsense": "q"}) as user:
        await user.sees("no action nonsense")
        user.app.clear_notifications()
        await user.review()
        await user.sees("z Approve")
        await user.press("a", "f1")
        await user.sees("Deliver the answer and apply the draft")
        assert user.runs[0].status == "held"
        await user.pilot.pause(PAUSE)
        await user.press("escape", "ctrl+p", *"approve")
        await user.sees("apply the draft (z)")
        await user.press("enter")
        await user.sees("DELIVERED")


async def test_users_can_add_themes_and_a_broken_one_only_warns(bench, home):
    put(
        home.themes,
        {
            "mine.toml": 'primary = "#ff0000"',
            "broken.toml": 'primary = "red"\nvariables.primary = "rouge"',
        },
    )
    async with bench() as user:
        await user.sees("skipped")
        assert {"geode-dark", "geode-light", "geode-contrast", "mine"} <= set(
            user.app.available_themes
        )
        assert "broken" not in user.app.available_themes
        user.app.theme = "mine"
        await user.until(lambda: home.read_config() == {"theme": "mine"})


async def test_keys_that_arrive_together_keep_their_order(bench):
    async with bench("ok") as user:
        await user.burst("ctrl+r", "ctrl+t", *"abc", "backspace", "ctrl+j", *"d?", "enter", *"next")
        await user.sees("✓ Delivered")
        assert (user.runs[0].request, user.app.frame.task_box.text) == ("ab\nd?", "next")


async def test_a_task_that_ends_out_of_view_is_announced_and_unread_until_it_is_seen(bench):
    gate = Gate()
    async with bench(call("wait"), "Found it.", tools=[gate.tool], size=(140, 40)) as user:
        await user.enter("Look for it.")
        await gate.reached.wait()
        await user.press("ctrl+n")
        gate.opened.set()
        await user.is_told("Done · Look for it.")
        await user.until(lambda: user.app.frame.surroundings.threads[0].unread)
        await user.press("ctrl+s")
        await user.sees("Found it.")
        await user.until(lambda: not user.runs[0].unread)


async def test_ctrl_c_clears_the_box_then_stops_the_run_then_quits(bench):
    gate = Gate()
    async with bench(call("wait"), tools=[gate.tool]) as user:
        await user.enter("Wait.")
        await gate.reached.wait()
        await user.press("x", "ctrl+c")
        assert (user.typed, user.runs[0].status) == ("", "running")
        await user.press("ctrl+c")
        await user.sees("Stopped")
        await user.press("ctrl+c")
        await user.is_told("again to quit")
        await user.burst("ctrl+c")
        await user.until(lambda: user.app.return_code == 0)


async def test_dragging_copies_a_wrapped_line_whole_and_without_its_edge(bench, monkeypatch):
    monkeypatch.setattr("geode_tui.workbench.clipboard.copy_natively", lambda text: False)
    answer = "Start " + "word " * 20 + "end."
    async with bench(answer, review="always") as user:
        await user.enter("Write.")
        await user.sees("Ready for you")
        top = next(y for y, line in enumerate(user.screen.split("\n")) if "┆ Start" in line)
        await user.pilot.mouse_down(offset=(1, top))
        await user.pilot.hover(offset=(70, top + 1))
        await user.pilot.mouse_up(offset=(70, top + 1))
        await user.until(lambda: user.app.clipboard == answer)
