"""Recognises the checks in a command line, and tells which of two checks covers the other."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from engine.judging.command_lines import Step, steps_of
from engine.judging.runners import RUNNERS, TEST_ENDINGS, Runner

# Most commands have none of these words, and are never parsed.
_MAY_HOLD_CHECK = re.compile(
    r"test|check|lint|build|make|flake|mypy|pyright|jest|mocha|tsc\b|javac|mvn|gradle"
    r"|\b(?:[tn]ox|npm|pnpm|yarn|bun|cargo|vet|just|biome|prettier|ruff|pre-commit)\b"
)
_ONLY_INFORMS = re.compile(
    r"--(?:version|help|collect-only|co|fixtures|markers|list(?:-?[tT]ests|-files)?|dry-run|init"
    r"|no-run|showConfig|print-config|show-settings)|-h|-V|-version|-list"
)
_REWRITES = (
    "--fix",
    "--write",
    "--snapshot-update",
    "--updateSnapshot",
    "--update",
    "-update",
    "-u",
)
_SELECTS = re.compile(
    r"-k|-m|-t|-g|-e|-p|-pl|-C|-run|-skip|-Dtest|--(?:deselect|ignore|ignore-glob|grep|tests|filter"
    r"|test-name-pattern|testNamePattern|package|select|exclude|prefix|workspace|project|skip)"
)
_SELECTS_ALONE = {"--lf", "--last-failed", "--lib", "--doc", "-short", "--onlyChanged", "--changed"}
_TAKES_VALUE = re.compile(
    r"-[njcoWr]|-(?:count|timeout)|--(?:tb|maxfail|durations|timeout|color|cov-report|config"
    r"|reporter|test-reporter|output-format|junitxml|rootdir|jobs|test-threads)"
)
_READS_ONLY = re.compile(
    r"cat|cut|date|diff|echo|e?grep|exit|false|git|head|ls|printf|pwd|rg|set|sleep|sort|tail|tee"
    r"|tr|true|uniq|wc|which|awk"
)


@dataclass(frozen=True)
class Check:
    """A run of a test runner, linter, type checker or build."""

    runner: Runner
    command: str
    """The check alone, with its `cd` and variables, and nothing else that was chained to it."""
    folder: str = "."
    targets: tuple[str, ...] = (".",)
    """The paths, tests or goals that it names, as seen from where the command line began."""
    filters: frozenset[str] = frozenset()
    """The options that leave part of the targets out."""
    repeatable: bool = True
    """False inside a loop or function, where its arguments are not known."""

    def covers(self, other: "Check") -> bool:
        """Whether this checks all that the other does."""
        return (
            self.runner.name == other.runner.name
            and (not self.filters or self.filters == other.filters)
            and all(self.reaches(target) for target in other.targets)
        )

    def reaches(self, path: str) -> bool:
        """Whether a file or test is among its targets, or inside one."""
        inside = (f"{target}{joint}" for target in self.targets for joint in ("/", "::", ".", "["))
        return "." in self.targets or path in self.targets or path.startswith(tuple(inside))

    def names(self, path: str) -> bool:
        """Whether it names this very file, or a test in it."""
        named = (target.partition("::")[0].removesuffix(".py") for target in self.targets)
        return path.removesuffix(".py") in named

    def would_run(self, path: str) -> bool:
        """Whether a test file is in its language, and within its reach."""
        endings = TEST_ENDINGS.get(self.runner.name, "")
        return path.endswith(endings) and (self.reaches(path) or self.names(path))


def steps_if_any_check(command_line: str) -> list[Step]:
    """A command line's steps, or none if it plainly holds no check."""
    return steps_of(command_line) if _MAY_HOLD_CHECK.search(command_line) else []


def check_in(step: Step, root: str = "") -> Check | None:
    """The check that a step runs, if any. Paths inside the folder `root` become relative."""
    words = [step.program, *(re.sub(r"\s", "_", word) for word in step.words[1:])]
    if any(map(_ONLY_INFORMS.fullmatch, words)):
        return None
    line = " ".join(words)
    for runner, pattern in _command_patterns():
        if found := pattern.match(line):
            names, filters = _selection(step.words[len(found[0].split()) :], runner)
            return Check(
                runner,
                step.alone(without=_REWRITES),
                relative_to(root, step.folder),
                tuple(relative_to(root, step.path(name)) for name in names or ["."]),
                frozenset(filters),
                repeatable=not step.in_loop,
            )
    return None


def may_edit(step: Step) -> bool:
    """Whether a step may change what a check would find."""
    if check_in(step):
        return any(word in _REWRITES for word in step.words)
    if step.output_file and not step.output_file.startswith(("/dev/", "/tmp/")):
        return True
    if step.program == "sed":
        return any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in step.words)
    if step.program == "git":
        return not {"diff", "status", "log", "show"}.intersection(step.words)
    return not (step.is_setup or _READS_ONLY.fullmatch(step.program))


def relative_to(root: str, path: str) -> str:
    is_inside = root and f"{path}/".startswith(f"{root}/")
    return posixpath.relpath(path, root) if is_inside else path


@cache
def _command_patterns() -> list[tuple[Runner, re.Pattern[str]]]:
    return [(runner, re.compile(rf"(?:{runner.command})(?= |$)")) for runner in RUNNERS]


def _selection(arguments: Sequence[str], runner: Runner) -> tuple[list[str], list[str]]:
    """The names and the filters among a check's arguments."""
    names, filters = [], []
    words: Iterator[str] = iter(arguments)
    for word in words:
        option, has_value, _ = word.partition("=")
        if _SELECTS.fullmatch(option):
            selected = word if has_value else f"{word}={next(words, '')}"
            if not selected.startswith("-p=no:"):  # pytest's way to turn a plugin off
                filters.append(selected)
        elif word in _SELECTS_ALONE:
            filters.append(word)
        elif _TAKES_VALUE.fullmatch(word):
            next(words, "")
        elif not word.startswith("-") and not _is_verb(word, runner):
            names.append(_as_path(word, runner))
    return names, filters


def _is_verb(word: str, runner: Runner) -> bool:
    """The `run` and `test` of `npm run test -- a.js` select nothing."""
    is_build_tool = runner.delegates or runner.name in ("maven", "gradle")
    return is_build_tool and (word in ("run", "clean", "t", "test") or "=" in word)


def _as_path(name: str, runner: Runner) -> str:
    if runner.name in ("unittest", "django"):
        return name.removesuffix(".py").replace(".", "/") if name != "." else name
    return name.removesuffix("...")
