"""What a command moves is recognised as moved, and none of its bytes are stored."""

import pytest

from engine.tools.files import move_file
from tests.shell.support import commit_all, sandboxed, write


def text(name):
    return "".join(f"{name} has line {number}\n" for number in range(8))


@pytest.fixture(autouse=True)
def project(workspace):
    names = ["a", "b", "api/main.py", "api/util.py", "api/.env", "api/build/x", "web/main.py"]
    write(workspace, {name: text(name) for name in names} | {".gitignore": ".env\nbuild/\n*.log"})
    write(workspace, {"api/__init__.py": "", "api/sub/__init__.py": "", "old.log": text("log")})


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("mv a c", ["moved a c"]),
        ("mv api server", ["moved api server"]),
        ("mkdir -p new/deep; mv api a new/deep", ["moved a new/deep/a", "moved api new/deep/api"]),
        ("mv b c; mv a b", ["moved a b", "moved b c"]),
        ("mv a t; mv b a; mv t b", ["moved b a", "moved a b"]),
        ("mv api t; mv web api; mv t web", ["moved web api", "moved api web"]),
        ("mv api server; mv server/util.py .", ["moved api server", "moved api/util.py util.py"]),
        ("mkdir build; mv a build", ["moved a build/a"]),
        ("mv old.log new.log", ["moved old.log new.log"]),
        ("mv api t; mv t api; mv a t; mv t a", []),
    ],
)
async def test_a_move_stores_nothing(shell, command, shown):
    assert await shell.output(command) == ""
    assert (shell.shown(), shell.draft.byproducts(), shell.conflicts()) == (shown, [], [])
    assert not list(shell.draft.blobs.folder.glob("*"))


@pytest.mark.parametrize(
    ("commands", "shown"),
    [
        (["mv a c; echo more >> c"], ["moved a c"]),
        (["cp a c", "echo more >> c", "rm a"], ["moved a c"]),
        (["mv a c", "rm c"], ["deleted a"]),
        (["mv api server; sed -i.x 1d server/*.py; rm server/*.x"],
         ["moved api server", "modified server/main.py", "modified server/util.py"]),
        (["mv api server", "rm server/util.py"], ["deleted api/util.py", "moved api server"]),
        (["sed -i.bak 1d a"], ["modified a", "added a.bak"]),
        (["rm a; echo unrelated > c"], ["deleted a", "added c"]),
    ],
)  # fmt: skip
async def test_moves_are_told_from_edits_and_copies(shell, commands, shown):
    for command in commands:
        await shell.output(command)
    assert shell.shown() == shown


async def test_a_moved_file_follows_the_user_s_edits_even_during_a_command(shell, workspace):
    await shell.call(move_file, source="api", destination="server")
    await shell.output("true")
    write(workspace, {"api/main.py": "theirs\n"})
    assert await shell.output("tr a-z A-Z < server/main.py") == "THEIRS"
    task = await shell.paused_in("echo mine >> server/main.py; pause")
    write(workspace, {"api/main.py": "theirs again\n"})
    await shell.resume(task)
    assert "was not kept. Read all of it again" in task.result().text
    assert await shell.output("cat server/main.py") == "theirs again"


@sandboxed
async def test_a_repository_moves_with_its_history(shell, workspace):
    commit_all(workspace / "web")
    result = await shell.run("mv web site")
    assert shell.shown() == ["moved web site"]
    assert not result.failed or "site/.git has moved" in result.text
    assert await shell.output("test ! -e web && git -C site log --format=%s") == "First"
    assert (await shell.run("git -C site tag new")).failed
