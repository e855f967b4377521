import asyncio

import pytest

from engine import Engine
from engine.adapters import downloads
from engine.config.keys import Keys
from engine.records import events
from engine.scripted import call
from geode_tui.workbench.app import Workbench
from tests import llama
from tests.adapters.test_llama import greedy
from tests.rig import put, weights


@pytest.fixture(autouse=True)
def own_ollama(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url)


async def test_a_running_ollama_is_offered_and_the_typed_task_then_runs(bench, server, home):
    server.on("/api/tags", then={"models": [{"name": "small:1b"}]})
    server.on("/api/show", then={"capabilities": ["completion", "tools"]})
    server.chat("Hello.")
    server.judge(weights("supported"))
    async with bench(real=True) as user:
        await user.sees("No model is set yet", "ollama:small:1b")
        await user.enter("Greet me.")
        await user.sees("Choose a model")
        await user.press("enter")
        await user.sees("✓ Delivered", "Hello.")
    assert home.read_config() == {"model": "ollama:small:1b"}


async def test_the_picker_shows_a_providers_whole_list(bench, server, home, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-dummy-key")
    monkeypatch.setenv("GEMINI_BASE_URL", server.url)
    server.on("/models", {"data": [{"id": "models/gemini-9"}]})
    async with bench(real=True) as user:
        user.app.action_choose_model()
        await user.sees("More from Gemini")
        await user.press("down", "enter")
        await user.sees("Which model?", "gemini:gemini-9")
        await user.press("enter")
        await user.app.workers.wait_for_complete(w for w in user.app.workers if w.group == "setup")
    assert home.read_config() == {"model": "gemini:gemini-9"}


async def test_an_entered_key_is_never_shown_and_is_kept_out_of_the_settings(bench, home):
    async with bench(real=True) as user:
        await user.press("ctrl+o")
        await user.sees("Enter a key")
        await user.press("enter")
        await user.sees("Whose key?")
        await user.press("enter")
        await user.paste("my-dummy-key-123")
        assert "dummy" not in user.screen
        await user.press("enter")
        await user.sees("anthropic:claude")
        await user.press("enter")
        await user.until(lambda: home.read_config().get("model", "").startswith("anthropic:"))
    assert (
        Keys(home).get("anthropic") == "my-dummy-key-123" and "dummy" not in home.config.read_text()
    )


async def test_the_embedded_model_is_downloaded_only_after_its_size_is_accepted(
    bench, home, monkeypatch
):
    started, finish = [], asyncio.Event()

    async def size(spec, home):
        return 2_700_000_000

    async def download(spec, home, on_progress):
        started.append(spec)
        await asyncio.sleep(0.1)
        on_progress(1_350_000_000, 2_700_000_000)
        await finish.wait()
        return home.models / spec

    monkeypatch.setattr(downloads, "download_size", size)
    monkeypatch.setattr(downloads, "download", download)
    async with bench(real=True) as user:
        for answer in "ny":
            await user.press("ctrl+o")
            await user.sees("Use the embedded model")
            await user.press("down", "enter")
            await user.sees("Download 2.7 GB?")
            assert started == []
            await user.press(answer)
        await user.sees("50%", "1.4 GB of 2.7 GB")
        finish.set()
        await user.until(lambda: home.read_config() == {"model": f"embedded:{started[0]}"})


async def test_started_in_the_home_folder_it_offers_a_scratch_folder(bench, workspace, monkeypatch):
    monkeypatch.setenv("HOME", str(workspace))
    async with bench("ok") as user:
        await user.sees("Work in a scratch folder?")
        await user.press("enter")
        await user.sees("Give the agent a task in ~/geode-tui-scratch")
        await user.enter("A task.")
        await user.sees("✓ Delivered")
        assert user.runs[0].workspace == str(workspace / "geode-tui-scratch")


async def test_ones_own_server_is_saved_only_with_a_good_address_and_a_model(bench, server, home):
    server.on("/v1/models", then={"data": [{"id": "first"}, {"id": "second"}]})
    async with bench(real=True) as user:
        for last_key in ("escape", "enter"):
            assert home.read_config() == {}
            await user.press("ctrl+o")
            await user.sees("Use your own server")
            await user.press("down", "down", "enter")
            await user.enter("localhost")
            await user.sees("starts with http://", "localhost")
            await user.enter(f"{server.url}/v1")
            await user.sees("Which model?")
            await user.press("down", last_key)
    assert home.read_config() == {"base_url": f"{server.url}/v1", "model": "compatible:second"}


async def test_bad_settings_end_the_workbench_with_their_cause(home, workspace):
    put(home.config_dir, {"config.toml": "max_steps = 0"})
    app = Workbench(workspace, home, Engine)
    await app.run_async(headless=True)
    assert app.return_code == 2 and "max_steps" in app.return_value


gguf = llama.gguf


async def test_real_llama_cpp_calls_a_tool_and_is_judged_held_and_approved(
    bench, rig, workspace, gguf, monkeypatch
):
    """This weak model calls a tool once its thread has shown it how."""
    put(workspace, {"a.txt": "hello", "b.txt": "hello", "c.txt": "pelican"})
    teacher = rig(
        *[
            step
            for name in "ab"
            for step in (call("read_file", path=f"{name}.txt"), "It says hello.")
        ]
    )
    shown = await teacher.work(
        teacher.engine.follow_up((await teacher.run("Read a.txt.")).id, "Read b.txt.")
    )
    monkeypatch.setenv("GEODE_TUI_MODEL", f"embedded:{gguf}")
    monkeypatch.setenv("GEODE_TUI_REFLECTION", "off")
    monkeypatch.setattr("engine.loop.policy.MOST_REPAIRS", 0)  # each call is slow on a busy machine
    async with bench(real=True) as user:
        greedy(user.app.engine.services.model(user.app.engine.settings), 100)
        await user.app.watch_run(shown.id)
        await user.enter("Read c.txt.")
        await user.until(lambda: len(user.runs) == 3)
        run = await user.app.engine.rest(user.runs[-1].id)
        assert (run.status, run.verdict.judge) == ("held", f"embedded:{gguf}"), run.cause
        assert teacher.events(run, events.Observed)[0].observation.output == "1→pelican"
        await user.press("ctrl+r")
        await user.sees("Approve")
        await user.press(*("ay" if user.app.engine.reviews.is_override(run) else "a"))
        await user.sees("DELIVERED")
        await user.press("ctrl+l", *"pelican")
        await user.sees(f"run {run.id}")
