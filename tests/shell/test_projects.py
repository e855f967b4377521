"""A project's own tools work on the stage and see the draft."""

import sys
import sysconfig
import venv

import pytest

from engine.tools.files import edit_file, write_file
from tests.shell.support import commit_all, entries, git, write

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
    write(tmp_path, {"kit/bin/greet": '#!/bin/sh\ncat "${0%/*}/../text"', "kit/text": "hello"})
    (tmp_path / "kit/bin/greet").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/kit/bin", prepend=":")
    assert await shell.output("greet") == "hello"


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
    await shell.run(f"{enter}git -c user.name=A -c user.email=a@example.com commit -am Second")
    assert await shell.output(f"{enter}git log --format=%s") == "First"
    assert [path.rpartition("/")[2] for path in shell.draft.changes] == ["a"]
    assert (shell.draft.byproducts(), entries(workspace)) == ([], before)


async def test_git_sees_a_commit_that_the_user_makes_later(shell, workspace):
    write(workspace, {"a": "1"})
    commit_all(workspace)
    await shell.output("git status")
    git(workspace, "commit", "--allow-empty", "-m", "Second")
    assert await shell.output("git log --format=%s") == "Second\nFirst"


async def test_a_folder_that_holds_a_repository_loses_only_its_files(shell, workspace):
    write(workspace, {"inner/a": "1"})
    commit_all(workspace / "inner")
    await shell.run("rm -rf inner; git init -q new")
    assert sorted(shell.draft.changes) == ["inner/a", "new"]
    assert await shell.output("git -C inner status --short") == "D a"
