"""Output, time-outs, cancelling and crashes."""

import asyncio
import subprocess
import sys

import pytest

from engine.base.errors import ToolError
from engine.base.redaction import MARKER, Redactor
from engine.workspace.sandbox import live_output, process
from tests.shell.support import MODES, is_locked, only, until, write

# Holds a lock for as long as it lives, which shows its death without a look at any process list.
LINGER = """\
import fcntl, os, time
if os.fork():
    os._exit(0)
if os.uname().sysname == "Linux":
    os.setsid()
lock = open(os.environ["TMPDIR"] + "/lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
open(os.environ["TMPDIR"] + "/lingering", "w")
time.sleep(300)
"""
START = 'python3 linger.py; until [ -e "$TMPDIR/lingering" ]; do sleep .01; done'

OWNER = """\
import asyncio, sys
from pathlib import Path
from engine.config.settings import Settings
from engine.tools.shell import run_command
from engine.tools.tool import ToolContext
from engine.workspace.draft import Draft

root, store, sandbox, command = sys.argv[1:]
context = ToolContext(Draft(Path(root), Path(store)), Settings(sandbox=sandbox), require=id)
asyncio.run(run_command(context, command))
"""


@pytest.fixture(autouse=True)
def linger(workspace):
    write(workspace, {"linger.py": LINGER})


async def has_died(shell):
    await until(lambda: not is_locked(shell.tmp / "lock"))
    return True


async def test_both_streams_come_in_order_and_end_with_the_exit_code(shell):
    result = await shell.run(r"echo out; echo err >&2; printf 'caf\351'; exit 3")
    assert (result.text, result.failed) == ("out\nerr\ncaf\\xe9\n[Exit code 3]", True)
    assert (await shell.run("kill -9 $$")).text.endswith("[Exit code 137]")
    assert await shell.output("cat; yes | head -1") == "y"


async def test_endless_output_keeps_its_start_and_end(shell, monkeypatch):
    monkeypatch.setattr(process, "KEPT_AT_EACH_END", 1000)
    text = await shell.output("seq 100000 200000")
    assert text.startswith("100000\n") and text.endswith("\n200000") and len(text) < 2100
    assert [line for line in text.splitlines() if len(line) not in (0, 6)] == [
        "[… 698 kB of output left out …]"
    ]


async def test_a_running_command_s_last_lines_are_reported_without_secrets(shell):
    reports = []
    shell.context.show_output = reports.append
    task = await shell.paused_in(f"seq 20; echo sk-{'Dummy1' * 5}; printf sk-Dum; pause")
    await until(lambda: reports and reports[-1][-1] == MARKER)
    assert reports[-1] == (*map(str, range(14, 21)), MARKER)
    await shell.resume(task)


def test_a_private_key_is_held_back_until_it_can_be_recognised(monkeypatch):
    monkeypatch.setattr(live_output, "SECONDS_BETWEEN_REPORTS", 0)
    reports = []
    live = live_output.LiveOutput(Redactor(), reports.append)
    body = b"Dummy1Ab" * 8 + b"\n"
    for part in (b"key:\n-----BEGIN PRIVATE KEY-----\n", body, b"-----END PRIVATE KEY-----\n"):
        live.add(part)
    assert reports[1] == ("key:",) and MARKER in reports[2] and "Dummy" not in str(reports)


async def test_a_background_child_neither_hangs_the_call_nor_survives_it(shell):
    assert await shell.output(f"{START}; echo done") == "done"
    assert await has_died(shell)


async def test_a_time_out_ends_the_tree_and_keeps_output_and_changes(make_shell):
    shell = make_shell(shell_timeout=1.5)
    result = await shell.run(f"echo partial | tee a; {START}; sleep 300", timeout=1000)
    first, *_, last = result.text.splitlines()
    assert (first, last, result.failed) == ("partial", "[Timed out after 1.5 s]", True)
    assert shell.text("a") == "partial\n"
    assert await has_died(shell)


async def test_a_cancel_does_the_same_however_often_it_comes(shell):
    task = await shell.paused_in(f"echo partial | tee a; {START}; pause")
    while task.cancel():
        await asyncio.sleep(0.005)
    assert task.cancelled()
    assert (shell.context.partial_output, shell.text("a")) == ("partial\n", "partial\n")
    assert await has_died(shell)


@pytest.mark.parametrize("next_use", ["settle", "resolve", "command"])
async def test_a_command_dies_with_its_owner_and_its_work_is_kept(make_shell, mode, next_use):
    shell = make_shell()
    draft = shell.draft
    command = f"echo partial > a; {START}; sleep 300"
    owner = subprocess.Popen(
        [sys.executable, "-P", "-c", OWNER, draft.root, draft.store, MODES[mode], command]
    )
    try:
        await until((shell.tmp / "lingering").exists)
        draft.settle()
        assert draft.changes == {}, "a live command is left alone"
    finally:
        owner.kill()
        owner.wait()
    if next_use == "command":
        await shell.output("true")
    else:
        draft.settle() if next_use == "settle" else draft.resolve("a")
    assert shell.text("a") == "partial\n"
    assert await has_died(shell)


async def test_commands_on_one_draft_take_turns(shell):
    await asyncio.gather(*(shell.output("echo line >> a") for _ in range(3)))
    assert shell.text("a") == "line\n" * 3


@only("ask")
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"command": f"echo {MARKER} > .env"}, "stands for a real value"),
        ({"command": " "}, "empty"),
        ({"command": "a\0b"}, "NUL"),
        ({"command": "x" * 200_000}, "at most"),
        ({"command": "true", "timeout": 0}, "more than 0"),
    ],
)
async def test_a_bad_call_is_refused_before_anyone_is_asked(shell, arguments, complaint):
    with pytest.raises(ToolError, match=complaint):
        await shell.run(**arguments)
    assert (shell.asked, shell.draft.store.exists()) == ([], False)


def test_a_run_without_commands_loads_no_stage_and_writes_nothing(workspace, tmp_path):
    script = """\
import sys
from pathlib import Path
import engine.tools.shell
from engine.workspace.draft import Draft
draft = Draft(Path(sys.argv[1]), Path(sys.argv[2]))
draft.settle(), draft.byproducts(), draft.children(draft.resolve(".")), draft.drop_stage()
print([name for name in sys.modules if ".stage" in name or ".sandbox" in name])
"""
    store = tmp_path / "store"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script, workspace, store])
    assert (loaded, store.exists()) == (b"[]\n", False)
