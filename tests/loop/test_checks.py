import json

import pytest

from engine.loop import agent as loop
from engine.loop.user_tests import find_user_tests
from engine.records.events import Observed
from engine.scripted import call
from engine.workspace.draft import Draft
from tests.rig import put, snapshot
from tests.shell.support import require_mode

HEAD = "import unittest, shop\n\nclass T(unittest.TestCase):\n"
TOTAL = "    def test_total(self):\n        self.assertEqual(shop.total(2, 3), 5)\n\n"
ZERO = "    def test_zero(self):\n        self.assertEqual(shop.total(2, 0), 2)\n\n"
PROJECT = {"shop.py": "def total(a, b):\n    return a - b\n", "test_shop.py": HEAD + TOTAL + ZERO}
UNITTEST = "python3 -m unittest"


def shell(command):
    return call("run_shell", command=command)


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


def write(path, content):
    return call("write_file", path=path, content=content)


TEST, FIX = shell(UNITTEST), edit("shop.py", "a - b", "a + b")
BREAK = edit("shop.py", "a + b", "a * b")

BREAK_UNNOTICED = "sed -i.bak 's/+/*/' shop.py; touch -r shop.py.bak shop.py"
"""It keeps the size and the date, which are all that Python's bytecode knows of a file."""


def observations(agent, run, source):
    return [e.observation for e in agent.events(run, Observed) if e.observation.source == source]


class TestReruns:
    @pytest.fixture(autouse=True)
    def project(self, workspace):
        require_mode("copy")
        put(workspace, PROJECT)

    @pytest.mark.parametrize(
        ("steps", "reruns", "kinds"),
        [
            ([TEST, FIX, TEST], 0, []),
            ([shell(f"sed -i.bak 's/-/+/' shop.py && {UNITTEST} 2>&1 | tail")], 0, []),
            ([FIX, edit("test_shop.py", ZERO, ZERO + ZERO.replace("zero", "new")), TEST], 0, []),
            ([FIX, shell(f"mv test_shop.py test_store.py; {UNITTEST}")], 0, []),
            ([TEST, FIX], 1, []),
            ([shell(f"{UNITTEST} 2>&1 | tail -1")], 0, ["failing_check"]),
            ([shell(f"{UNITTEST} 2>/dev/null; true")], 1, ["failing_check"]),
            ([FIX, shell(f"{UNITTEST}; {BREAK_UNNOTICED}")], 1, ["failing_check"]),
            ([TEST, edit("test_shop.py", "3), 5", "3),-1"), TEST], 1, ["weakened_tests"]),
            ([FIX, edit("test_shop.py", "3), 5", "4), 6"), TEST], 1, []),
            (
                [shell(f"mkdir d; (cd d && {UNITTEST} discover ..); rmdir d"), FIX],
                1,
                ["stale_check", "failing_check"],
            ),
            ([edit("test_shop.py", TOTAL, "")], 0, ["weakened_tests"]),
        ],
    )
    async def test_only_a_doubtful_check_is_rerun(self, rig, steps, reruns, kinds):
        agent = rig(*steps, "Done.")
        run = await agent.run()
        assert [caution.kind for caution in run.cautions] == kinds
        assert len(observations(agent, run, "check")) == reruns

    async def test_a_caution_names_the_command_and_quotes_the_failure(self, rig):
        run = await rig(FIX, TEST, BREAK, "Done.").run()
        (caution,) = run.cautions
        assert UNITTEST in caution.text and "FAIL: test_total" in caution.text

    @pytest.mark.parametrize("sandbox", ["auto", "copy"])
    async def test_the_users_tests_leave_no_trace_on_the_draft(self, rig, workspace, sandbox):
        before = snapshot(workspace)
        weaken = edit("test_shop.py", "3), 5", "3),-1")
        verdicts = ["contradicted", "supported"]
        agent = rig(weaken, TEST, "1", TEST, "2", verdicts=verdicts, sandbox=sandbox)
        run = await agent.run()
        assert not any(seen.failed for seen in observations(agent, run, "tool"))
        assert [seen.failed for seen in observations(agent, run, "check")] == [True, True]
        assert [change.path for change in run.changes] == ["test_shop.py"]
        assert snapshot(workspace) == before

    @pytest.mark.parametrize("existing", [{}, {"out/old": ""}])
    async def test_what_a_rerun_writes_to_ignored_paths_holds_nothing(
        self, rig, workspace, existing
    ):
        script = "if grep -q + shop.py; then mkdir -p out; touch out/log litter; fi"
        put(workspace, {".gitignore": "out/\n", "test.sh": script, **existing})
        agent = rig(shell("sh test.sh"), FIX, "Done.", review="failures")
        run = await agent.run()
        assert len(observations(agent, run, "check")) == 1
        assert (run.status, [change.path for change in run.changes]) == ("delivered", ["shop.py"])

    async def test_resuming_neither_repeats_nor_loses_a_rerun(self, rig, monkeypatch):
        agent = rig(FIX, TEST, BREAK, "Done.")
        with monkeypatch.context() as patch:
            patch.setattr(loop, "verdicts_in_turn", None)
            run = await agent.run()
        assert run.status == "failed"
        run = await agent.work(agent.engine.resume(run.id))
        assert [caution.kind for caution in run.cautions] == ["failing_check"]
        assert len(observations(agent, run, "check")) == 1

    async def test_with_no_sandbox_nothing_is_rerun(self, rig, monkeypatch):
        monkeypatch.setattr("engine.tools.shell._ask", lambda *arguments: None)
        agent = rig(FIX, TEST, BREAK, "Done.", sandbox="ask")
        run = await agent.run()
        (caution,) = run.cautions
        assert caution.kind == "stale_check" and "no sandbox" in caution.text
        assert observations(agent, run, "check") == []

    async def test_a_hook_is_a_check(self, rig):
        run = await rig("Done.", hooks_table={"before_verdict": "echo too long; exit 1"}).run()
        (caution,) = run.cautions
        assert caution.kind == "failing_check" and "too long" in caution.text


RUST = "fn f() -> u8 { %s }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { is(%s) }\n}\n"
TOML = '[project]\nname = "%s"\n[tool.pytest.ini_options]\naddopts = "%s"\n[tool.x]\n'


def package(name, test):
    return json.dumps({"name": name, "scripts": {"test": test}}, indent=2)


@pytest.mark.parametrize(
    ("path", "old", "new", "restored"),
    [
        ("lib.rs", RUST % (1, 1), RUST % (2, 2), RUST % (2, 1)),
        ("lib.rs", RUST % (1, 1), RUST % (2, 1), None),
        ("pyproject.toml", TOML % ("a", ""), TOML % ("b", "-k x"), TOML % ("b", "")),
        ("pyproject.toml", TOML % ("a", ""), TOML % ("b", ""), None),
        ("package.json", package("a", "jest"), package("b", "true"), package("b", "jest")),
        ("Makefile", "test:\n\ta\nb:\n", "test:\n\t-a\nc:\n", "test:\n\ta\nc:\n"),
        ("tests/expected.txt", "1\n", "2\n", "1\n"),
        ("test_a.py", HEAD + ZERO, f"{HEAD}    @skip\n{ZERO}", HEAD + ZERO),
        ("test_a.py", HEAD + ZERO, HEAD + ZERO + ZERO, HEAD + ZERO),
        ("conftest.py", None, "collect_ignore = ['test_a.py']", ""),
        ("conftest.py", None, "import sys", None),
    ],
)
def test_only_the_test_part_of_a_file_is_put_back(workspace, tmp_path, path, old, new, restored):
    put(workspace, {path: old} if old else {})
    draft = Draft(workspace, tmp_path / "store")
    draft.write(path, new.encode())
    tests = find_user_tests(draft)
    assert tests.changed == ([] if restored is None else [path])
    assert tests.files.get(path, [b""])[0].decode().strip() == (restored or "").strip()


class TestScripts:
    @pytest.fixture(autouse=True)
    def sandboxed(self):
        require_mode("copy")

    @pytest.mark.parametrize(
        ("steps", "scripts"),
        [
            (
                [write("a.py", "import b, c"), write("b.py", "1"), shell("python3 a.py; rm ?.py")],
                {"a.py": "import b, c", "b.py": "1"},
            ),
            (
                [write("d/a.sh", ": 1"), shell("cd d; echo : 2 > a.sh; sh a.sh")],
                {"d/a.sh": ": 2\n"},
            ),
            ([write("a.sh", ": 1"), shell("sh a.sh; echo : 2 > a.sh")], {"a.sh": ": 1"}),
            ([shell("cat > a.sh <<E\n: 1\nE\nsh a.sh; rm a.sh")], {"a.sh": ": 1\n"}),
            ([shell("echo : > /tmp/a.sh"), shell("sh /tmp/a.sh")], {"/tmp/a.sh": ":\n"}),
            ([write("b.sh", ":"), shell("sh theirs.sh")], {"b.sh": ":"}),
            ([write("Makefile", "x:\n\t:"), shell("make x")], {"Makefile": "x:\n\t:"}),
            (
                [write("package.json", package("a", "true")), shell("false && npm test")],
                {"package.json (script test)": "true"},
            ),
            ([write("a.py", "1"), shell("cat a.py; python3 c.py a.py")], {}),
        ],
    )
    async def test_a_script_is_kept_as_it_ran(self, rig, workspace, steps, scripts):
        put(workspace, {"c.py": "3", "theirs.sh": ". ./b.sh"})
        agent = rig(*steps, "Done.")
        assert observations(agent, await agent.run(), "tool")[-1].scripts == scripts

    async def test_a_script_is_redacted_and_bounded(self, rig):
        token = "ghp_" + "aB3dE6gH9" * 4
        agent = rig(write("a.sh", "#\n" * 30_000 + f": {token}"), shell("sh a.sh"), "Done.")
        (seen,) = observations(agent, await agent.run(), "tool")
        assert len(seen.scripts["a.sh"]) < 20_100
        assert seen.scripts["a.sh"].endswith(": [REDACTED:secret]")

    async def test_a_link_in_tmp_is_not_followed_out_of_the_sandbox(self, rig, tmp_path):
        put(tmp_path, {"private.sh": "private"})
        agent = rig(shell(f"ln -s {tmp_path}/private.sh /tmp/a.sh"), shell("sh /tmp/a.sh"), "Done.")
        assert observations(agent, await agent.run(), "tool")[-1].scripts == {}
