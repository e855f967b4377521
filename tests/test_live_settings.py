import pytest

from engine import Engine
from engine.base.errors import UsageError
from engine.config.keys import Keys
from engine.config.live_settings import LiveSettings
from engine.ledger import ledger
from engine.records.timing import Timing
from engine.scripted import ScriptedDecisions, ScriptedModel
from engine.worker import Worker


def write(home, text):
    home.config.parent.mkdir(parents=True, exist_ok=True)
    home.config.write_text(text)


@pytest.fixture
async def engine(home):
    judge = ScriptedDecisions(["supported"]).judge()
    async with Engine(home=home, model=ScriptedModel(["Done."] * 5), judge=judge) as engine:
        yield engine


async def test_an_edit_by_hand_holds_for_the_next_run_and_the_next_follow_up(
    engine, home, workspace
):
    first = await engine.run("One.", workspace)
    assert first.status == "delivered"
    write(home, 'review = "always"')
    assert (await engine.run("Two.", workspace)).status == "held"
    assert (await engine.work(engine.follow_up(first.id, "Three.").id)).status == "held"


@pytest.mark.parametrize("broken", ['review = "alwys"', 'reveiw = "always"', "review = always"])
async def test_nothing_starts_while_the_file_is_broken(
    engine, home, workspace, monkeypatch, broken
):
    engine.schedules.add("Report.", workspace, Timing("every", "1h", "UTC"))
    queued = engine.submit("Queued before.", workspace)
    an_hour_on = ledger.now() + 3601
    monkeypatch.setattr(ledger, "now", lambda: an_hour_on)
    write(home, broken)

    with pytest.raises(UsageError, match=r"No run starts.*config\.toml"):
        await engine.run("One.", workspace)
    assert (await engine.work(queued.id)).status == "failed"
    warnings = []
    worker = Worker(engine, warnings.append)
    await worker.work(once=True)
    await worker.work(once=True)
    assert len(warnings) == len(engine.ledger.summaries()) == 1

    write(home, "max_steps = 7")
    await worker.work(once=True)
    assert engine.ledger.summaries()[0].status == "delivered"
    assert engine.settings.max_steps == 7


def test_a_change_keeps_comments_and_is_saved_with_its_own_type(home):
    write(home, '# mine\nreview = "always"  # careful\nmax_steps = 9\n\n[keys]\n# none\n')
    live = LiveSettings(home)
    live.change(review="changes", max_cost="2.5", readable_folders="/a, /b", max_steps=None)
    assert home.config.read_text() == (
        '# mine\nreview = "changes"  # careful\nmax_cost = 2.5\nreadable_folders = ["/a", "/b"]\n'
        "\n[keys]\n# none\n"
    )
    assert (live.origin("max_steps"), live.current.max_steps) == ("default", 50)
    assert (live.origin("max_cost"), live.overrides) == ("file", {})


def test_a_change_beats_a_flag_or_variable_until_the_file_is_edited_again(home, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_MAX_STEPS", "3")
    live = LiveSettings(home, {"review": "changes", "max_cost": "1"})
    assert [live.origin(name) for name in ("review", "max_steps")] == ["flag", "variable"]
    live.change(review="failures", max_steps=4)
    assert (live.for_a_run().review, live.current.max_steps) == ("failures", 4)

    write(home, 'review = "always"\nmax_steps = 4\nmax_cost = 9')
    settings = live.for_a_run()
    assert (settings.review, settings.max_steps, settings.max_cost) == ("always", 4, 1)


@pytest.mark.parametrize("address", ["http://two.example/v1", None])
def test_a_key_is_never_left_in_the_file_for_another_server(home, address):
    write(home, before := 'base_url = "http://one.example/v1"\napi_key = "for-one"\n')
    with pytest.raises(UsageError, match="another server"):
        LiveSettings(home).change(base_url=address)
    assert home.config.read_text() == before


def test_a_key_that_another_process_enters_is_seen(home):
    worker_keys = Keys(home)
    assert not worker_keys.has("openai")
    Keys(home).save("openai", "sk-entered-later")
    assert worker_keys.get("openai") == "sk-entered-later"
