"""Committing at approval with a real git, and taking the commit back."""

import subprocess

import pytest

from engine.base.errors import Refused, UsageError
from engine.scripted import call
from engine.workspace.apply import WorkspaceWriter
from engine.workspace.git.program import Git
from tests.rig import put, snapshot

LINES = "".join(f"{n}\n" for n in range(1, 10))
EDIT = call("edit_file", path="a", old="9", new="nine")
COMMIT = call("git_commit", message="Spell it out")


@pytest.fixture
def git(workspace, tmp_path, monkeypatch):
    put(tmp_path, {"user/.gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n"})
    monkeypatch.setenv("HOME", str(tmp_path / "user"))

    def git(words, at=""):
        done = subprocess.run(["git", *words.split()], cwd=workspace / at, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    put(workspace, {"a": LINES, "b": "b\n", "src/c": "c\n"})
    for words in ("init -b main", "add .", "commit -m First"):
        git(words)
    return git


def state(git, workspace):
    files = {path: entry for path, entry in snapshot(workspace).items() if ".git/" not in path}
    return files, git("for-each-ref"), git("ls-files -s"), (workspace / ".git/HEAD").read_text()


@pytest.mark.parametrize("start", ["switch main", "switch --detach"])
@pytest.mark.parametrize("branch", [None, "topic"])
async def test_only_the_approved_changes_go_in_and_undo_restores_all(
    rig, git, workspace, branch, start
):
    git(start)
    put(workspace, {"a": LINES.replace("1", "staged"), "b": "staged\n", "src/c": "theirs\n"})
    git("add a b")
    put(workspace, {"a": LINES.replace("1", "staged").replace("5", "unstaged"), "src/new": "x"})
    before = state(git, workspace)
    world = rig(
        EDIT,
        call("move_file", source="src", destination="lib"),
        *(call("write_file", path=name, content=".env\n") for name in (".env", ".gitignore", "no")),
        call("git_commit", message="Spell it out", branch=branch),
        "Done.",
    )
    run = await world.run()
    assert run.git_commit.message == "Spell it out" and state(git, workspace) == before
    run = world.reviews.approve(run.id, leave_out=["no"])
    assert git("log -1 --format=%an:%s:%H") == f"Ada:Spell it out:{run.git_commit.id}"
    assert git("branch --show-current") == (branch or ("main" if "main" in start else ""))
    assert git("ls-tree -r --name-only HEAD").split() == [".gitignore", "a", "b", "lib/c"]
    assert (git("show HEAD:a").split(), git("show HEAD:lib/c")) == ([*"12345678", "nine"], "c")
    assert git("show :a").split() == ["staged", *"2345678", "nine"]
    assert git("status --short").splitlines() == ["MM a", "M  b", " M lib/c", "?? lib/new"]
    world.reviews.undo(run.id)
    assert state(git, workspace) == before


async def test_the_reviewer_can_commit_reword_or_decline(rig, git):
    world = rig(EDIT, "Done.")
    run = await world.run()
    with pytest.raises(UsageError, match="needs a commit"):
        world.reviews.approve(run.id, branch="topic")
    world.reviews.undo(world.reviews.approve(run.id, commit="Mine", branch="topic").id)
    assert git("reflog --format=%s").split("\n").count("Mine") >= 1
    for message, subject in (("", "First"), ("Reworded", "Reworded")):
        world = rig(EDIT, COMMIT, "Done.")
        planned = await world.run()
        with pytest.raises(Refused, match="changed since it was shown"):
            world.reviews.approve(planned.id, shown=run.digest)
        world.reviews.approve(planned.id, commit=message)
        assert git("log -1 --format=%s") == subject
        world.reviews.undo(planned.id)


async def test_the_user_s_work_goes_in_only_as_it_was_named_and_always_waits(rig, git, workspace):
    put(workspace, {"b": "theirs\n", "src/new": "x"})
    (workspace / "src/c").unlink()
    world = rig(call("git_commit", message="Save", paths=["src"]), "Done.", review="failures")
    run = await world.run()
    assert (run.status, sorted(run.git_commit.paths)) == ("held", ["src/c", "src/new"])
    put(workspace, {"src/new": "later"})
    with pytest.raises(Refused, match="src/new changed after"):
        world.reviews.approve(run.id)
    put(workspace, {"src/new": "x"})
    world.reviews.approve(run.id)
    assert git("status --short") == "M b"
    world.reviews.undo(run.id)
    assert git("status --short").split() == ["M", "b", "D", "src/c", "??", "src/new"]


@pytest.mark.parametrize(
    ("words", "theirs", "cause"),
    [
        ("status", LINES.replace("9", "99"), "overlaps uncommitted work"),
        ("branch topic", LINES, "topic exists"),
        ("update-ref CHERRY_PICK_HEAD HEAD", LINES, "middle of a merge"),
        ("config commit.gpgSign true", LINES, "commit-tree failed"),
    ],
)
async def test_a_commit_that_cannot_be_made_changes_nothing(
    rig, git, workspace, words, theirs, cause
):
    git("config gpg.program false")
    put(workspace, {"a": theirs})
    world = rig(call("edit_file", path="a", old="9\n", new="nine\n"), "Done.")
    run = await world.run()
    git(words)
    before = state(git, workspace)
    with pytest.raises(Refused, match=cause):
        world.reviews.approve(run.id, commit="Mine", branch="topic")
    assert state(git, workspace) == before


@pytest.mark.parametrize("fault", ["index", "files"])
async def test_a_fault_half_way_takes_the_commit_back(rig, git, workspace, monkeypatch, fault):
    def fail(writer):
        raise OSError(28, "No space left on device")

    world = rig(EDIT, "Done.")
    run, before = await world.run(), state(git, workspace)
    if fault == "index":
        (workspace / ".git/index.lock").touch()
    else:
        monkeypatch.setattr(WorkspaceWriter, "write", fail)
    with pytest.raises(Refused):
        world.reviews.approve(run.id, commit="Mine", branch="topic")
    assert (state(git, workspace), world.ledger.run(run.id).status) == (before, "held")


@pytest.mark.parametrize("last", ["update-ref", "symbolic-ref", "update-index"])
async def test_stopping_after_any_of_git_s_steps_is_taken_back(
    rig, git, workspace, monkeypatch, last
):
    usual, stops = Git.run, []

    def run_then_stop(self, *arguments, stdin=b"", **options):
        output = usual(self, *arguments, stdin=stdin, **options)
        if arguments[0] == last and not isinstance(stdin, bytes) and stops:
            raise stops.pop()
        return output

    monkeypatch.setattr(Git, "run", run_then_stop)
    world = rig(EDIT, call("git_commit", message="Spell it out", branch="topic"), "Done.")
    run = await world.run()
    for decide in (world.reviews.approve, world.reviews.undo):
        before = state(git, workspace)
        stops.append(Refused("Stopped."))
        with pytest.raises(Refused, match="Stopped"):
            decide(run.id)
        assert state(git, workspace) == before
        decide(run.id)
    assert git("branch") == "* main"


async def test_nothing_that_the_draft_wrote_is_run(rig, git, workspace, tmp_path):
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n"
    hooks = [f"hooks/{name}" for name in ("pre-commit", "reference-transaction")]
    put(workspace, dict.fromkeys([*hooks, "clean.sh"], "#!/bin/sh\ncat\n"))
    put(workspace, {".gitattributes": "a filter=own\n"})
    for name in (*hooks, "clean.sh"):
        (workspace / name).chmod(0o755)
    for words in ("add .", "commit -m Set-up", "config core.hooksPath hooks"):
        git(words)
    git("config filter.own.clean ./clean.sh")
    edits = (
        call("edit_file", path=n, old="#!/bin/sh\ncat\n", new=script) for n in [*hooks, "clean.sh"]
    )
    run = await rig(*edits, EDIT, COMMIT, "Done.", review="failures").run()
    assert run.git_commit.id and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "words", ["commit --allow-empty -m Later", "update-ref refs/remotes/origin/main HEAD"]
)
async def test_undo_leaves_a_commit_that_is_pushed_or_built_on(rig, git, workspace, words):
    world = rig(EDIT, COMMIT, "Done.", review="failures")
    run = await world.run()
    git(words)
    assert "commit stays" in world.reviews.undo(run.id).cause
    assert "Spell it out" in git("log") and (workspace / "a").read_text() == LINES


async def test_the_first_commit_of_a_repository_below_the_workspace(rig, git, workspace):
    git("init -b main app")
    world = rig(call("write_file", path="app/é f", content="1"), COMMIT, "Done.", review="failures")
    run = await world.run()
    assert (git("log --format=%s", "app"), git("status -s", "app")) == ("Spell it out", "")
    world.reviews.undo(run.id)
    assert git("for-each-ref", "app") == git("ls-files", "app") == ""


async def test_the_history_can_be_read_and_a_file_restored_with_no_sandbox(rig, git, workspace):
    put(workspace, {".env": "MAPS=Zq7vLm2x9Kp4Wb8nRt5c\n", "b": "second\n"})
    (workspace / "src/c").chmod(0o755)
    for words in ("add .", "commit -m Second", "rm .env src/c"):
        git(words)
    put(workspace, {"a": "theirs 9\n"})
    world = rig(
        call("git_log"),
        call("git_log", revision="HEAD"),
        call("git_log", revision="--output=x"),
        EDIT,
        call("restore_file", path="a"),
        call("restore_file", path="b", revision="HEAD~"),
        call("restore_file", path="src/c", revision="HEAD"),
        "Done.",
        sandbox="ask",
    )
    run = await world.run()
    heard = "\n".join(world.heard)
    assert "Ada: First" in heard and "+second" in heard and "no commit --output" in heard
    assert "+MAPS=" in heard and "Zq7v" not in heard
    world.reviews.approve(run.id)
    assert [(workspace / name).read_text() for name in "ab"] == ["theirs 9\n", "b\n"]
    assert (workspace / "src/c").stat().st_mode & 0o100


async def test_undo_unstages_its_own_lines_and_keeps_those_staged_since(rig, git, workspace):
    world = rig(EDIT, COMMIT, "Done.")
    run = world.reviews.approve((await world.run()).id)
    put(workspace, {"a": (workspace / "a").read_text().replace("1", "staged")})
    git("add a")
    world.reviews.undo(run.id)
    assert git("show :a").split() == ["staged", *"23456789"]
    assert git("status --short") == "M  a"


async def test_a_moved_submodule_is_not_committed(rig, git, workspace):
    git(f"update-index --add --cacheinfo 160000,{git('rev-parse HEAD')},src/library")
    git("commit -m Second")
    world = rig(call("move_file", source="src", destination="lib"), "Done.")
    run = await world.run()
    with pytest.raises(Refused, match="src/library is a submodule"):
        world.reviews.approve(run.id, commit="Move")
    assert (workspace / "src/c").exists()
