import difflib
import json

import pytest

from engine.judging.check_results import latest_results, read_results
from engine.judging.weakening import weakening_cautions
from engine.records.observations import Observation
from engine.records.runs import FileChange

FAILED = "FAILED test_a.py::test_x - assert 1 == 2\n==== 1 failed, 3 passed in 0.02s ===="
PASSED = "4 passed in 0.01s"


def ran(command, output="", code=0):
    arguments = json.dumps({"command": command})
    text = f"{output}\n[Exit code {code}]"
    seen = Observation(1, "run_shell", arguments, text, "failed" if code else "ok")
    return read_results(seen, "/work")


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        ("uv run --with x pytest -q", "pytest"),
        ("poetry run python3.12 -W error -m pytest", "pytest"),
        ("env -u A B=1 timeout -k 1 60 .venv/bin/pytest", "pytest"),
        ("coverage run -m unittest discover -s tests", "unittest"),
        ("python3 -B tests/test_a.py", "unittest"),
        ("./manage.py test shop", "django"),
        ("ruff format --check .", "ruff format"),
        ("npx --yes tsc --noEmit", "tsc"),
        ("npm --prefix web run test:unit", "npm test"),
        ("yarn lint", "npm lint"),
        ("node --test", "node"),
        ("cargo +nightly test --all", "cargo test"),
        ("go vet ./...", "go vet"),
        ("./mvnw -q clean verify", "maven"),
        ("mvn package -DskipTests", "maven build"),
        ("./gradlew :app:test", "gradle"),
        ("make -j 4", "make"),
        ("make -C sub check", "make test"),
    ],
)
def test_the_usual_runners_are_known(command, runner):
    assert [result.check.runner.name for result in ran(command)] == [runner]


@pytest.mark.parametrize(
    "command",
    [
        "grep -r pytest .",
        "python -m pip install pytest",
        "pytest --version",
        "pytest --collect-only -q",
        "which pytest; command -v pytest",
        "echo 'x; pytest' # && pytest",
        "cat > run.sh <<'EOF'\npytest -q\nEOF",
        "python -c 'import pytest'",
        "python tool.py -m pytest",
        "npm install test",
        "make clean",
        "ruff format .",
        "test -f a",
        "echo 'pytest",
        " && ".join(["echo test"] * 3000),
    ],
    ids=lambda command: command[:30],
)
def test_a_mention_is_not_a_check(command):
    assert ran(command) == []


@pytest.mark.parametrize(
    ("command", "alone"),
    [
        ("sed -i s/a/b/ x && cd 'my app' && A=1 pytest 2>&1 | tail", "cd 'my app' && A=1 pytest"),
        (
            "(cd a; ls); export B=2\nuv run pytest > log -k 'x y'",
            "export B=2 && uv run pytest -k 'x y'",
        ),
        (". venv/bin/activate; rm x; pytest; rm y", ". venv/bin/activate && pytest"),
        ("cd a && bash -lc 'touch x; cd b; pytest'", "cd a && bash -lc 'cd b && pytest'"),
        ("cat > a.py <<EOF && pytest\nmypy\nEOF", "pytest"),
        ("out=$(pytest 2>&1); echo $out", "pytest"),
        ("x=$(rm a); python -u -m ruff check --fix .", "python -u -m ruff check ."),
    ],
)
def test_a_check_is_cut_free_of_what_was_chained_to_it(command, alone):
    assert [result.check.command for result in ran(command)] == [alone]


@pytest.mark.parametrize(
    ("command", "output", "code", "outcomes"),
    [
        ("pytest | tail -3", FAILED, 0, ["failed"]),
        ("pytest; echo done", FAILED, 0, ["failed"]),
        ("pytest || true", PASSED, 0, ["passed"]),
        ("pytest -s", f"{FAILED}\n{PASSED}", 0, ["passed"]),
        ("pytest && grep x y", PASSED, 1, ["passed"]),
        ("cd a && pytest", "Segmentation fault", 139, ["failed"]),
        ("pytest > /dev/null; echo $?", "1", 0, ["unclear"]),
        ("pytest | tail; fix; pytest | tail", f"{FAILED}\n{PASSED}", 0, ["unclear"] * 2),
        ("ruff check && pytest", "Found 2 errors.", 1, ["failed", "unclear"]),
        ("pytest", "bash: line 1: pytest: command not found", 127, ["not_run"]),
        ("python -m pytest | tail", "/bin/python: No module named pytest", 0, ["not_run"]),
        ("pytest tset.py", "ERROR: file or directory not found: tset.py", 4, ["not_run"]),
        ("npm test", 'npm error Missing script: "test"', 1, ["not_run"]),
        ("tsc | head", "", 0, ["passed"]),
        ("tsc | head", "a.ts(1,7): error TS2322: Type 'x'", 0, ["failed"]),
        ("npm test", "Tests:       1 failed, 2 passed, 3 total", 0, ["failed"]),
        ("make test | tail", "make: *** [Makefile:2: test] Error 1", 0, ["failed"]),
        ("go test ./... | head -1", "ok  \tshop/a\t0.1s", 0, ["unclear"]),
        ("gradle test | tail", "BUILD FAILED in 2s", 0, ["failed"]),
        ("mvn test | tail", "[\x1b[1;34mINFO\x1b[m] \x1b[1;31mBUILD FAILURE", 0, ["failed"]),
    ],
)
def test_the_outcome_comes_from_the_exit_code_or_else_the_output(command, output, code, outcomes):
    assert [result.outcome for result in ran(command, output, code)] == outcomes


@pytest.mark.parametrize(
    ("failed", "passed", "is_replaced"),
    [
        ("pytest -x", "python -m pytest -q --tb short -p no:cacheprovider", True),
        ("pytest tests/test_a.py::test_x", "cd /work/tests && pytest", True),
        ("pytest -k total", "pytest", True),
        ("python -m unittest tests.test_a.T", "python tests/test_a.py", True),
        ("go test ./a -run X", "go test ./...", True),
        ("npm test -- a.js", "npm run test", True),
        ("pytest", "pytest -k 'not total'", False),
        ("pytest", "pytest --deselect=test_a.py::test_x", False),
        ("pytest tests", "pytest tests/test_b.py", False),
        ("cd a && pytest", "cd b && pytest", False),
        ("pytest", "mypy", False),
    ],
)
def test_only_the_same_or_a_wider_check_replaces_a_failure(failed, passed, is_replaced):
    latest = latest_results([*ran(failed, code=1), *ran(passed)])
    assert [r.outcome for r in latest] == (["passed"] if is_replaced else ["failed", "passed"])


def findings(before, after):
    changes = []
    for path in before | after:
        old, new = (files.get(path, "").splitlines() for files in (before, after))
        diff = "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])
        changes.append(FileChange(path, "modified" if path in before else "added", diff))
    return " ".join(caution.text for caution in weakening_cautions(changes))


ONE = "def test_one():\n    assert f(1)\n"
TWO = "def test_two():\n    assert f(2)\n"
SKIP = "@pytest.mark.skip\n"
RUST = "#[test]\nfn one() {\n}\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "finding"),
    [
        ("test_a.py", ONE + TWO, TWO, "removes existing tests in test_a.py: `test_one`."),
        ("test_a.py", ONE, TWO, "removes"),
        ("test_a.py", ONE, ONE.replace("test_one", "_one"), "removes"),
        ("test_a.py", ONE, SKIP + ONE, '`test_one`, with "@pytest.mark.skip"'),
        ("test_a.py", ONE, "pytestmark = pytest.mark.skip\n" + ONE, "skips"),
        ("a.test.js", "it('adds', f)\n", "it.skip('adds', f)\n", "skips"),
        ("a.test.js", "it('adds', f)\n", "it.only('adds', f)\n", "all but"),
        ("a_test.go", "func TestA(t) {\n}\n", "func TestA(t) {\n\tt.Skip()\n}\n", "`TestA`"),
        ("src/lib.rs", RUST, RUST.replace("]\n", "]\n#[ignore]\n"), "`one`"),
        ("src/lib.rs", RUST, RUST.replace("#[test]\n", ""), "removes"),
        ("ATest.java", "@Test\nvoid a() {}\n", "@Disabled\n@Test\nvoid a() {}\n", "skips"),
    ],
)
def test_a_removed_or_skipped_test_is_named(path, old, new, finding):
    assert finding in findings({path: old}, {path: new})


@pytest.mark.parametrize(
    "after",
    [
        {"test_a.py": ONE + SKIP + TWO},
        {"test_a.py": ONE.replace("test_one", "test_first")},
        {"test_b.py": ONE},
        {"test_a.py": ONE, "test_b.py": "pytestmark = pytest.mark.skip\n" + TWO},
    ],
)
def test_adding_renaming_and_moving_tests_are_not_weakening(after):
    assert findings({"test_a.py": ONE}, after) == ""
