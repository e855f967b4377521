"""The test runners, linters, type checkers and builds that count as checks."""

from dataclasses import dataclass
from typing import Literal

CheckKind = Literal["tests", "lint", "build"]


@dataclass(frozen=True)
class Runner:
    """One kind of check. The three patterns are regular expressions."""

    name: str
    kind: CheckKind
    command: str
    """Matches the start of the command. What is left selects what it checks."""
    failure: str = ""
    """Matches the start of a line that it prints only when it fails."""
    success: str = ""
    delegates: bool = False
    """It runs whatever the project defines, so it may print what any other runner does."""


_OPTIONS = r"(?: (?:-[CfFjw]|--prefix|--filter|--cwd|--dir|--workspace) [^-\s]\S*| -\S+| \w+=\S*)*"
_PACKAGE_SCRIPT = (
    rf"(?:npm|pnpm|yarn|bun)(?={_OPTIONS}(?: run| run-script)?{_OPTIONS} (?:%s)(?: |$))"
)
_PACKAGE_FAILURE = r"npm (?:ERR!|error) |\s*ELIFECYCLE|error Command failed|error: script .* exited"
_MAKE_TARGET = r"(?:g?make|just)(?=(?: \S+)*? (?:%s)(?:[-_:]\S*)?(?: |$))"
_MAKE_FAILURE = r"g?make(?:\[\d+\])?: \*\*\* |error: Recipe .* failed"
_JAVA_GOAL = r"(?:%s)(?=(?: \S+)*? (?:\S*:)?(?:%s)(?: |$))"
_MAVEN = (
    r"\[ERROR\] Tests run:|\[INFO\] BUILD FAILURE|\[ERROR\] Failed to",
    r"\[INFO\] BUILD SUCCESS",
)
_GRADLE = r"\d+ tests? completed, \d+ failed|BUILD FAILED", r"BUILD SUCCESSFUL"
_UNITTEST = r"FAILED \((?:failures|errors|unexpected)|(?:FAIL|ERROR): \w+ \(", r"OK(?: \(.*\))?$"
_NODE_TEST = r"[#ℹ] fail [1-9]|\s*not ok \d+ (?!.*# TODO)|✖ failing tests", r"[#ℹ] fail 0"
_CARGO = r"cargo(?: \+\S+)?(?: -\S+)* "
_CARGO_FAILURE = r"error(?:\[E\d+\])?: "
_LINT_LINE = r"\S+:\d+:\d+: "

RUNNERS = (
    Runner(
        "pytest",
        "tests",
        r"py\.?test(?:-3)?",
        r"(?:FAILED|ERROR) [^\s(]+(?:::|\.py)"
        r"|(?:=+ )?(?:\d+ \w+, )*\d+ (?:failed|errors?)\b.* in \d"
        r"|ImportError while loading conftest",
        r"(?:=+ )?\d+ (?:passed|skipped|xfailed)\b.* in \d",
    ),
    Runner("unittest", "tests", r"unittest(?: discover)?", *_UNITTEST),
    Runner(
        "unittest",
        "tests",
        r"python(?: -\w+)*(?= (?:\S*/)?(?:test_\w+|\w+_test|tests)\.py)",
        *_UNITTEST,
    ),
    Runner(
        "django", "tests", r"(?:(?:python (?:\S*/)?)?manage\.py|django(?:-admin)?) test", *_UNITTEST
    ),
    Runner(
        "tox",
        "tests",
        r"tox|nox",
        r"\s*evaluation failed|nox > .* failed",
        r"\s*congratulations",
        delegates=True,
    ),
    Runner(
        "ruff format",
        "lint",
        r"ruff format(?=.* --(?:check|diff))",
        r"Would reformat|\d+ files? would be",
        r"\d+ files? already",
    ),
    Runner(
        "ruff",
        "lint",
        r"ruff check",
        r"Found \d+ errors?(?:\.| \(\d+ fixed, [1-9])",
        r"All checks passed|Found .* 0 remaining",
    ),
    Runner("black", "lint", r"black(?=.* --check)", r"would reformat", r"All done!"),
    Runner("isort", "lint", r"isort(?=.* --check)", r"ERROR: .* incorrectly sorted"),
    Runner("flake8", "lint", r"flake8", _LINT_LINE + r"[A-Z]+\d+ "),
    Runner("pyflakes", "lint", r"pyflakes", _LINT_LINE),
    Runner("pylint", "lint", r"pylint", _LINT_LINE + r"[CRWEF]\d{4}", r"Your code .* at 10\.00"),
    Runner(
        "mypy",
        "lint",
        r"mypy",
        r"Found \d+ errors? in |\S+\.pyi?:[\d:]+ error:",
        r"Success: no issues",
    ),
    Runner(
        "pyright", "lint", r"(?:based)?pyright", r"[1-9]\d* errors?, \d+ warning", r"0 errors, "
    ),
    Runner("ty", "lint", r"ty check", r"error\[[\w-]+\]", r"All checks passed"),
    Runner("pre-commit", "lint", r"pre-commit run", r".*\.{3}Failed$", r".*\.{3}Passed$"),
    Runner(
        "python build",
        "build",
        r"(?:uv|poetry|hatch) build|pyproject-build",
        r"ERROR |error: ",
        r"Successfully built",
    ),
    Runner(
        "node",
        "tests",
        r"(?:node|tsx)(?=(?: \S+)*? (?:--test|\S+[.-]test\.[cm]?[jt]s)(?: |$))",
        *_NODE_TEST,
    ),
    Runner(
        "jest",
        "tests",
        r"jest",
        r"(?:Tests|Test Suites): .*\d+ failed|\s*FAIL +\S+\.[cm]?[jt]s",
        r"Tests: .*\d+ passed",
    ),
    Runner(
        "vitest",
        "tests",
        r"vitest(?: run)?",
        r"\s*(?:Tests|Test Files) +\d+ failed",
        r"\s*Tests +\d+ passed",
    ),
    Runner("mocha", "tests", r"mocha", r"\s*\d+ failing$", r"\s*\d+ passing"),
    Runner("playwright", "tests", r"playwright test", r"\s+\d+ failed$", r"\s+\d+ passed \("),
    Runner("bun", "tests", r"bun test", r" [1-9]\d* fail$", r" 0 fail$"),
    Runner("deno", "tests", r"deno test", r"FAILED \| ", r"ok \| \d+ passed"),
    Runner("tsc", "lint", r"(?:vue-)?tsc", r"(?:\S.*)?error TS\d+"),
    Runner("eslint", "lint", r"eslint", r"✖ \d+ problems? \([1-9]", r"✖ \d+ problems? \(0 errors"),
    Runner(
        "biome", "lint", r"biome (?:check|lint|ci)", r"Found \d+ errors?\.", r"Checked \d+ files?"
    ),
    Runner(
        "prettier",
        "lint",
        r"prettier(?=.* (?:--check|-c)\b)",
        r"\[warn\] Code style",
        r"All matched files",
    ),
    Runner(
        "bundler",
        "build",
        r"(?:vite|next) build",
        r"error during build|Failed to compile",
        r".*built in \d",
    ),
    Runner(
        "npm test",
        "tests",
        _PACKAGE_SCRIPT % r"t|test(?:[:-]\S*)?",
        _PACKAGE_FAILURE,
        delegates=True,
    ),
    Runner(
        "npm lint",
        "lint",
        _PACKAGE_SCRIPT % r"(?:lint|check|type-?check|tsc)(?::\S*)?",
        _PACKAGE_FAILURE,
        delegates=True,
    ),
    Runner(
        "npm build",
        "build",
        _PACKAGE_SCRIPT % r"(?:build|compile)(?::\S*)?",
        _PACKAGE_FAILURE,
        delegates=True,
    ),
    Runner(
        "cargo test",
        "tests",
        _CARGO + r"(?:test|t|nextest run)",
        rf"test result: FAILED|test \S+ \.\.\. FAILED|{_CARGO_FAILURE}",
        r"test result: ok|\s*Summary .* passed",
    ),
    Runner("cargo clippy", "lint", _CARGO + r"clippy", _CARGO_FAILURE, r"\s*Finished "),
    Runner("cargo fmt", "lint", _CARGO + r"fmt(?=.* --check)", r"Diff in "),
    Runner("cargo build", "build", _CARGO + r"(?:build|check)", _CARGO_FAILURE, r"\s*Finished "),
    Runner(
        "go test", "tests", r"go test|gotestsum", r"\s*--- FAIL: |FAIL(?:\t|$)", r"ok  \t|PASS$"
    ),
    Runner(
        "go vet", "lint", r"go vet|staticcheck|golangci-lint run", r"(?:vet: )?\S+\.go:\d+:\d+: "
    ),
    Runner("go build", "build", r"go build", r"\S+\.go:\d+:\d+: "),
    Runner(
        "maven",
        "tests",
        _JAVA_GOAL
        % (r"mvnw?(?!.* -D(?:skipTests|maven\.test\.skip))", "test|verify|package|install"),
        *_MAVEN,
    ),
    Runner(
        "maven build",
        "build",
        _JAVA_GOAL % ("mvnw?", "compile|test-compile|verify|package|install|check"),
        *_MAVEN,
    ),
    Runner(
        "gradle",
        "tests",
        _JAVA_GOAL % (r"gradlew?(?!.* -x test)", r"\w*[tT]est|check|build"),
        *_GRADLE,
    ),
    Runner(
        "gradle build", "build", _JAVA_GOAL % ("gradlew?", r"assemble|build|compile\w+"), *_GRADLE
    ),
    Runner("javac", "build", r"javac", r"\S+\.java:\d+: error"),
    Runner("ctest", "tests", r"ctest", r"\d+% tests passed, [1-9]", r"100% tests passed"),
    Runner(
        "cmake",
        "build",
        r"cmake --build",
        rf"ninja: build stopped|{_MAKE_FAILURE}",
        r"\[100%\] Built",
    ),
    Runner("make test", "tests", _MAKE_TARGET % "tests?|check|ci", _MAKE_FAILURE, delegates=True),
    Runner(
        "make lint",
        "lint",
        _MAKE_TARGET % "lint|type-?check|mypy|vet",
        _MAKE_FAILURE,
        delegates=True,
    ),
    Runner(
        "make",
        "build",
        _MAKE_TARGET % "all|build" + rf"|g?make(?={_OPTIONS}$)",
        _MAKE_FAILURE,
        delegates=True,
    ),
    Runner(
        "test script", "tests", r"(?:(?:ba)?sh (?:\S*/)?)?(?:run[-_]?)?tests?\.sh", delegates=True
    ),
)

HOOK = Runner("hook", "tests", "", delegates=True)
"""Stands for a user's hook that names no known runner."""

_JAVASCRIPT_RUNNERS = ("node", "jest", "vitest", "mocha", "playwright", "bun", "deno", "npm test")

TEST_ENDINGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("pytest", "unittest", "django", "tox"), (".py",)),
    **dict.fromkeys(_JAVASCRIPT_RUNNERS, ("js", "ts", "jsx", "tsx")),
    **dict.fromkeys(("maven", "gradle"), (".java", ".kt")),
    "cargo test": (".rs",),
    "go test": (".go",),
}
"""How the names of a runner's test files end, where it keeps to one language."""
