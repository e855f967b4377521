"""A project's own tools work on the stage and see the draft."""

import sys
import sysconfig
import venv

import pytest

from engine.tools.files import edit_file, write_file
from tests.shell.support import commit_all, entries, git, only, sandboxed, write

TEST = """\
import unittest
from sums import add

class Sums(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""


@pytest.fixture
def project(workspace):
    """A src layout with a failing test, its own environment, and an editable install."""
    write(workspace, {"src/sums/__init__.py": "def add(a, b):\n    return a - b\n"})
    write(workspace, {"tests/test_sums.py": TEST})
    commit_all(workspace)
    venv.create(environment := workspace / ".venv", symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(environment)})
    script = f"#!{environment}/bin/python\nimport unittest\nunittest.main(module=None)\n"
    write(workspace, {f"{packages}/sums.pth": f"{workspace}/src\n", ".venv/bin/check": script})
    (environment / "bin/check").chmod(0o755)
    return workspace


@pytest.mark.parametrize("store", ["plain", "Application Support"])
async def test_a_failing_test_is_fixed_and_the_real_folder_never_changes(
    make_shell, project, home, store
):
    shell, before = make_shell(store=home.store(store)), entries(project)
    red = await shell.run("check discover tests")
    assert red.failed and "-1 != 5" in red.text
    assert f'File "{project}/tests/test_sums.py"' in red.text
    await shell.call(edit_file, path="src/sums/__init__.py", old="a - b", new="a + b")
    assert "OK" in await shell.output("check discover tests")
    assert "OK" in await shell.output(". .venv/bin/activate; python -m unittest discover tests")
    assert "+    return a + b" in await shell.output("git diff")
    assert list(shell.draft.changes) == ["src/sums/__init__.py"]
    assert entries(project) == before


async def test_installing_changes_the_draft_s_environment_alone(shell, project):
    before = entries(project)
    install = "import site; open(site.getsitepackages()[0] + '/extra.py', 'w').write('print(7)')"
    await shell.output(f'python -c "{install}"')
    assert await shell.output("python -B -m extra") == "7"
    assert (shell.draft.byproducts(), entries(project)) == ([".venv/"], before)
    shell.draft.take(".venv/")
    assert [path.rpartition("/")[2] for path in shell.draft.changes] == ["extra.py"]


async def test_an_active_environment_elsewhere_sees_the_draft_too(
    shell, project, tmp_path, monkeypatch
):
    elsewhere = (project / ".venv").rename(tmp_path / "elsewhere")
    monkeypatch.setenv("VIRTUAL_ENV", str(elsewhere))
    monkeypatch.setenv("PATH", f"{elsewhere}/bin", prepend=":")
    await shell.call(edit_file, path="src/sums/__init__.py", old="a - b", new="a + b")
    assert "OK" in await shell.output("python -m unittest discover tests")


async def test_the_workspace_s_absolute_path_means_the_draft(shell, workspace):
    write(workspace, {"a": "real"})
    (workspace / "link").symlink_to(workspace / "a")
    await shell.call(write_file, path="a", content="draft")
    assert await shell.output(f"cat link {workspace}/a") == "draftdraft"
    await shell.output(f'touch -h link; ln -s "$PWD/a" second; pwd > {workspace}/where')
    assert sorted(shell.draft.changes) == ["a", "second", "where"]
    assert shell.draft.changes["second"].after.content == str(workspace / "a")
    assert shell.text("where") == f"{workspace}\n"
    assert sorted(entries(workspace)) == ["a", "link"]


async def test_the_project_s_tools_come_first_and_ours_are_left_out(
    shell, workspace, tmp_path, monkeypatch
):
    write(workspace, {"node_modules/.bin/ls": "#!/bin/sh\necho theirs"})
    (workspace / "node_modules/.bin/ls").chmod(0o755)
    monkeypatch.setattr(sys, "prefix", ours := str(tmp_path / "ours"))
    monkeypatch.setenv("VIRTUAL_ENV", ours)
    monkeypatch.setenv("PATH", f"{ours}/bin", prepend=":")
    assert await shell.output("ls") == "theirs"
    assert ours not in await shell.output("echo $PATH $VIRTUAL_ENV")


async def test_a_tool_installed_under_tmp_stays_in_sight(shell, tmp_path, monkeypatch):
    write(
        tmp_path, {"kit/bin/greet": '#!/bin/sh\ncat "${0%/*}/../share/a"', "kit/share/a": "hello"}
    )
    (tmp_path / "kit/bin/greet").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/kit/bin", prepend=":")
    assert await shell.output("greet") == "hello"


@sandboxed
async def test_an_interpreter_in_the_home_folder_is_reached_through_its_links(
    shell, workspace, user_home
):
    program = user_home / "builds/3.12.1/bin/python3.12"
    write(
        user_home, {program: "#!/bin/sh\ncat ~/builds/3.12/lib/a", "builds/3.12.1/lib/a": "hello"}
    )
    program.chmod(0o755)
    (user_home / "builds/3.12").symlink_to("3.12.1")
    (workspace / ".venv/bin").mkdir(parents=True)
    (workspace / ".venv/bin/python").symlink_to(user_home / "builds/3.12/bin/python3.12")
    assert await shell.output("python") == "hello"


@sandboxed
async def test_a_package_cache_serves_offline_and_takes_downloads_privately(shell, user_home):
    write(user_home, {".cargo/registry/old": "1"})
    before = entries(user_home)
    assert await shell.output("cat ~/.cargo/registry/old") == "1"
    await shell.output("mkdir -p ~/.cargo/registry; echo 2 > ~/.cargo/registry/new", network=True)
    assert await shell.output("cat ~/.cargo/registry/new") == "2"
    assert entries(user_home) == before


@only("ask")
async def test_a_space_in_the_data_folder_s_path_reaches_no_command(make_shell, home, user_home):
    shell = make_shell(store=home.store("Application Support"))
    assert await shell.output("cd $(pwd -P); cd $(mktemp -d); set -- $(pwd -P); echo $#") == "1"
    shell.draft.drop_stage()
    assert list((user_home / ".local/state/geode-tui").iterdir()) == []


@pytest.mark.parametrize("layout", ["top", "subfolder", "worktree", "nested"])
async def test_git_reads_the_draft_and_never_writes(make_shell, workspace, tmp_path, layout):
    repository = workspace / "inner" if layout == "nested" else workspace
    write(repository, {"a": "1\n", "sub/a": "1\n"})
    commit_all(repository)
    root = {"subfolder": workspace / "sub", "worktree": tmp_path / "linked"}.get(layout, workspace)
    if layout == "worktree":
        git(workspace, "worktree", "add", root)
    shell, before = make_shell(root), entries(workspace)
    enter = "cd inner; " if layout == "nested" else ""
    assert await shell.output(f"{enter}echo 2 >> a; git status --short") == "M a"
    for words in ("commit -am Second", "stash", "checkout -- a", "branch other"):
        result = await shell.run(f"{enter}git -c user.name=A -c user.email=a@example.com {words}")
        assert result.failed and "git_commit" in result.text, result.text
    assert await shell.output(f"{enter}git log --format=%s") == "First"
    assert [path.rpartition("/")[2] for path in shell.draft.changes] == ["a"]
    assert (shell.draft.byproducts(), entries(workspace)) == ([], before)


async def test_git_sees_a_commit_that_the_user_makes_later(shell, workspace):
    write(workspace, {"a": "1"})
    commit_all(workspace)
    await shell.output("git status")
    git(workspace, "commit", "--allow-empty", "-m", "Second")
    assert await shell.output("git log --format=%s") == "Second\nFirst"


async def test_a_repository_cannot_be_deleted(shell, workspace):
    write(workspace, {"inner/a": "1"})
    commit_all(workspace / "inner")
    result = await shell.run("rm -rf inner")
    assert result.failed and "Every .git is read-only" in result.text
    assert await shell.output("git -C inner log --format=%s") == "First"


async def test_a_repository_moves_with_its_folder(shell, workspace):
    write(workspace, {"inner/a": "1"})
    commit_all(workspace / "inner")
    assert "renamed/.git has moved" in (await shell.run("mv inner renamed")).text
    assert await shell.output("ls; git -C renamed log --format=%s") == "renamed\nFirst"
    assert (await shell.run("git -C renamed branch other")).failed


async def test_a_stash_just_after_a_move_loses_nothing(shell, workspace):
    write(workspace, {"inner/a": "1"})
    commit_all(workspace / "inner")
    write(workspace, {"inner/a": "uncommitted"})
    stash = "git -C renamed -c user.name=A -c user.email=a@example.com stash"
    assert (await shell.run(f"mv inner renamed; {stash}")).failed
    assert await shell.output("cat */a") == "uncommitted"


async def test_a_new_repository_fails_and_leaves_its_files(shell, workspace):
    write(workspace, {"inner/a": "1"})
    commit_all(workspace / "inner")
    result = await shell.run("git clone -q inner copy")
    assert result.failed and "copy/.git was deleted" in result.text
    assert await shell.output("ls -A copy") == "a"
    await shell.output('git clone -q inner "$TMPDIR/copy"; git init -q node_modules/x')
