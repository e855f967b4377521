"""A process is killed at each point in turn; the next one finds a consistent state."""

import asyncio
import os
import signal
import sys
from itertools import count

import pytest

from engine import tool
from engine.records import events
from engine.scripted import call
from engine.tools.files import write_file
from tests.delivery.test_review import EVERY_KIND_OF_CHANGE, furnish
from tests.rig import Rig, put, snapshot

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

WRITES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "shutil.copyfile"}


def killed_in(action):
    """Do something in a child process. True if it was killed, False if it finished."""
    if (child := os.fork()) == 0:
        try:
            action()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitpid(child, 0)[1]
    assert os.WIFSIGNALED(status) or os.WEXITSTATUS(status) == 0
    return os.WIFSIGNALED(status)


def die_at(point):
    steps = count()
    return lambda *_: os.kill(os.getpid(), signal.SIGKILL) if next(steps) == point else None


def use(home, workspace, action, steps=(), **options):
    """Like a command: open the engine, do one thing and close it, as forking needs."""

    async def session():
        rig = Rig(home, workspace, steps, **options)
        async with rig.engine:
            result = action(rig)
            return await result if asyncio.iscoroutine(result) else result

    return asyncio.run(session())


def dying_at_write(point, decide):
    def action(rig):
        die = die_at(point)
        sys.addaudithook(lambda name, _: die() if name in WRITES else None)
        decide(rig.reviews)

    return action


def test_approval_and_undo_are_all_or_nothing_whenever_they_are_killed(home, workspace):
    old = furnish(workspace)
    run = use(home, workspace, lambda rig: rig.run(), [EVERY_KIND_OF_CHANGE, "done"])
    states = {"held": old, "undone": old}
    for decision, done in (("approve", "delivered"), ("undo", "undone")):
        for point in count():
            action = dying_at_write(
                point, lambda reviews, name=decision: getattr(reviews, name)(run.id)
            )
            killed_in(lambda action=action: use(home, workspace, action))
            status = use(home, workspace, lambda rig: rig.ledger.run(run.id).status)
            assert snapshot(workspace) == states.setdefault(status, snapshot(workspace))
            if status == done:
                break
        assert point > 15
    assert states["delivered"]["was_folder"][1] == b"now a file"


def test_recovery_keeps_an_edit_made_after_the_crash(home, workspace):
    put(workspace, {"a": "old", "b": "old", "c": "old"})
    steps = [[call("write_file", path=name, content="new") for name in "abc"], "done"]
    run = use(home, workspace, lambda rig: rig.run(), steps)

    def die_before_the_last_file(rig):
        die = die_at(0)
        sys.addaudithook(
            lambda name, args: (
                die() if name == "os.rename" and str(args[1]).endswith("/c") else None
            )
        )
        rig.reviews.approve(run.id)

    assert killed_in(lambda: use(home, workspace, die_before_the_last_file))
    put(workspace, {"a": "mine"})
    assert use(home, workspace, lambda rig: rig.ledger.run(run.id).status) == "held"
    assert {name: data for name, (_, data) in snapshot(workspace).items()} == {
        "a": b"mine",
        "b": b"old",
        "c": b"old",
    }


@pytest.mark.parametrize("point", range(12))
def test_a_killed_run_is_interrupted_and_resumes_without_repeating_a_call(
    home, workspace, tmp_path, point
):
    log = tmp_path / "effects"

    @tool
    def effect(name: str) -> str:
        with log.open("a") as file:
            file.write(name)
        return "done"

    steps = [
        call("write_file", path="a", content="a"),
        [call("effect", name=n) for n in "xy"],
        "done",
    ]
    options = {"tools": [write_file, effect]}

    def run_and_die(rig):
        die = die_at(point)
        rig.engine.listen(lambda news: die() if isinstance(news, events.Recorded) else None)
        return rig.run()

    async def resume(rig):
        [summary] = rig.ledger.summaries()
        assert summary.status == "interrupted"
        rig.model.steps = steps[len(rig.events(summary, events.ModelReplied)) :]
        run = await rig.work(rig.engine.resume(summary.id))
        return run, [event.observation.result for event in rig.events(run, events.Observed)]

    assert killed_in(lambda: use(home, workspace, run_and_die, steps, **options))
    run, results = use(home, workspace, resume, **options)
    assert (run.text or run.pending_text, len(results)) == ("done", 3)
    assert results.count("unknown") <= 1
    assert bool(run.changes) == (results[0] == "ok")
    assert log.read_text() == "".join(
        n for n, r in zip("xy", results[1:], strict=True) if r == "ok"
    )
