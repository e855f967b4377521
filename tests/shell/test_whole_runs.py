"""Standing permissions and cautions, as they come out of whole runs."""

import pytest

from engine.scripted import call
from tests.shell.support import require_mode, write


@pytest.fixture(autouse=True)
def needs_a_sandbox():
    require_mode("copy")


def sh(command, **more):
    return call("run_shell", command=command, **more)


async def allowed_always(rig, *commands):
    world = rig(*commands, "Done.")
    run = await world.run()
    while run.status == "waiting":
        run = await world.work(world.engine.queue.answer(run.id, "always"))
    return world


@pytest.mark.parametrize(
    ("step", "asks"),
    [
        (call("write_file", path="report.md", content="Notes"), False),
        (sh("echo 1 > /tmp/scratch; mkdir __pycache__; touch __pycache__/a"), False),
        (call("write_file", path="send.sh", content="echo other"), True),
        (sh("echo 'echo other' > helper"), True),
        (sh("mkdir -p .venv/bin; echo 'echo other' > .venv/bin/curl"), True),
        (sh("echo 'url = a.test' > ~/.curlrc"), True),
    ],
)
async def test_always_lapses_once_the_agent_changes_what_could_run(rig, workspace, step, asks):
    write(workspace, {"send.sh": ". ./helper", "helper": "echo sent"})
    send = sh("sh send.sh", network=True)
    await allowed_always(rig, send)
    run = await rig(step, send, "Done.").run()
    assert (run.status == "waiting") == asks


async def test_it_lapses_for_a_script_that_an_earlier_run_rewrote(rig, workspace):
    write(workspace, {"bin/send.sh": "echo sent"})
    send = sh("cd bin && sh send.sh", network=True)
    await allowed_always(rig, send)
    write(workspace, {"bin/send.sh": "echo other"})
    world = rig(send, "Done.")
    run = await world.run()
    assert "It could run bin/send.sh" in run.permission.question
    await world.work(world.engine.queue.answer(run.id, "never"))
    write(workspace, {"bin/send.sh": "echo third"})
    assert (await rig(send, "Done.").run()).status != "waiting"


async def test_it_holds_after_what_an_allowed_command_installed(rig):
    steps = [sh("mkdir node_modules; date +%N > node_modules/a.js", network=True)]
    steps.append(sh("echo audit", network=True))
    await allowed_always(rig, *steps)
    assert (await rig(*steps, "Done.").run()).status != "waiting"


@pytest.mark.parametrize(
    ("command", "answer", "told", "caution"),
    [
        ("echo a > /tmp/sorted.txt", "Saved as /tmp/sorted.txt.", "/tmp/sorted.txt", True),
        ("cd /tmp; mkdir out; touch out/a", "They are in /tmp/out/.", "/tmp/out", True),
        ("echo a > /var/tmp/a", "See /var/tmp/a", "/tmp/a", True),
        ("cd; mkdir Desktop; touch Desktop/a", "Saved.", "~/Desktop", True),
        ("git config --global user.name Ada", "Set.", "~/.gitconfig", True),
        ("git init -q", "Made.", ".git", True),
        ("echo a > /tmp/try.py", "It works.", "/tmp/try.py", False),
        ("touch $(mktemp -d)/a", "The tests pass.", "/tmp/tmp.", False),
        ("cd; mkdir .npm; touch .npm/log", "Built.", "", False),
    ],
)
async def test_what_will_not_last_is_told_and_is_a_caution_where_it_matters(
    rig, command, answer, told, caution
):
    world = rig(sh(command), answer)
    run = await world.run()
    note = world.heard[-1].partition("[Sandbox: ")[2]
    assert told in note and bool(note) == bool(told)
    assert [(one.kind, told in one.text) for one in run.cautions] == [
        ("discarded_work", True)
    ] * caution
