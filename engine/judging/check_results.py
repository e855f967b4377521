"""Reads from observations how each check ended, even where a pipe hid its exit code."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from engine.base.text import shorten
from engine.judging.checks import Check, check_in, may_edit, steps_if_any_check
from engine.judging.command_lines import Step
from engine.judging.runners import HOOK, RUNNERS, Runner
from engine.records.cautions import Caution
from engine.records.observations import Observation

CheckOutcome = Literal["passed", "failed", "unclear", "not_run"]

READ_AT_EACH_END = 100_000
LONGEST_LINE = 400

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ENDING = r"\[?(?:Exit code \d+|Timed out after|It ran out of time)"
_TIMED_OUT = r"\[?(?:Timed out after|It ran out of time|Exit code 124)"
_NEVER_STARTED = (
    r"(?:\S+: )+(?:line \d+: |\d+: )?\S*{program}: (?:command not found|not found|No such file)"
    r"|\S+: line \d+: (?:cd: .*|\S*activate): No such file"
    r"|\S+: No module named {program}$|\S+: can't open file|error: Failed to spawn"
    r"|\S+: error: unrecognized arguments|ERROR: (?:file or directory )?not found"
    r"|(?:=+ )?(?:no tests ran|\d+ deselected) in |NO TESTS RAN|Could not find '"
    r"|npm (?:ERR!|error) (?:Missing script|code ENOENT)|error: could not find `Cargo.toml`"
    r"|g?make: \*\*\* No (?:rule to make target \S+\.  Stop|targets specified)"
)


@dataclass(frozen=True)
class CheckResult:
    """How one check ended. `unclear` means that neither its exit code nor its output tells."""

    check: Check
    observation: int
    outcome: CheckOutcome
    line: str = ""
    """The output that shows the outcome."""
    exit_hidden: bool = False
    """It failed, yet the command line as a whole succeeded."""
    edited_before: bool = False
    """An earlier step of the same command line may have changed files."""
    edited_after: bool = False


def command_of(seen: Observation) -> str:
    """The `command` argument of a call, or nothing."""
    try:
        command = json.loads(seen.arguments)["command"]
    except (ValueError, RecursionError, LookupError, TypeError):
        return ""
    return command if isinstance(command, str) else ""


def read_results(seen: Observation, root: str = "") -> list[CheckResult]:
    """The result of each check in a shell command or a hook, which ran in the folder `root`."""
    command = command_of(seen)
    steps = steps_if_any_check(command)
    checks = {index: check for index, step in enumerate(steps) if (check := check_in(step, root))}
    results = []
    for index, check in checks.items():
        repeats = sum(other.runner.name == check.runner.name for other in checks.values())
        outcome, line = _outcome(check.runner, steps, index, seen, shares_output=repeats > 1)
        results.append(
            CheckResult(
                check,
                seen.number,
                outcome,
                line,
                exit_hidden=outcome == "failed" and not seen.failed,
                edited_before=any(map(may_edit, steps[:index])),
                edited_after=any(map(may_edit, steps[index + 1 :])),
            )
        )
    unexplained = seen.failed and all(result.outcome != "failed" for result in results)
    if seen.source == "hook" and seen.result != "unknown" and (unexplained or not results):
        results.append(read_lone_result(Check(HOOK, command, filters=frozenset([command])), seen))
    return results


def read_lone_result(check: Check, seen: Observation) -> CheckResult:
    """The result of a check that was all of its command line, so that the exit code is its own."""
    if seen.result == "unknown":
        return CheckResult(check, seen.number, "not_run", shorten(seen.output, 200))
    step = Step(tuple(check.runner.name.split()), ())
    return CheckResult(check, seen.number, *_outcome(check.runner, [step], 0, seen))


def latest_results(results: Iterable[CheckResult]) -> list[CheckResult]:
    """The results that no later run of the same check, or of a wider one, has replaced."""
    latest: list[CheckResult] = []
    for result in results:
        if result.outcome == "not_run":
            continue
        latest = [
            earlier
            for earlier in latest
            if not result.check.covers(earlier.check)
            or (result.outcome == "unclear" and earlier.outcome == "failed")
        ]
        latest.append(result)
    return latest


def worth_knowing(results: Sequence[CheckResult]) -> list[CheckResult]:
    """The last use of each runner, and each failure, which later edits may have mended."""
    last = {result.check.runner.name: result for result in results}
    return [r for r in results if r.outcome == "failed" or r is last[r.check.runner.name]]


def failure_caution(result: CheckResult, circumstance: str = "") -> Caution:
    if result.exit_hidden:
        circumstance += ", although the command line around it exited with 0"
    return Caution(
        "failing_check",
        f"`{shorten(result.check.command, 200)}` failed{circumstance} "
        f'(observation {result.observation}): "{result.line}"',
    )


def _outcome(
    runner: Runner,
    steps: Sequence[Step],
    index: int,
    seen: Observation,
    *,
    shares_output: bool = False,
) -> tuple[CheckOutcome, str]:
    lines = _lines(seen.output)
    if seen.result == "unknown":
        return "unclear", ""
    if seen.failed and not _matching(_ENDING, lines):
        return "not_run", _quote(lines[-1:])  # the call was refused
    failures, successes = _telling_lines(runner, lines)
    if not seen.failed and _success_is_its_own(steps[index:]) and not _is_fallback(steps, index):
        # A project's own script can drop its runner's exit code.
        is_masked = runner.delegates and failures and not successes
        return ("failed", _quote(failures)) if is_masked else ("passed", _quote(successes))
    never_started = _NEVER_STARTED.format(program=re.escape(steps[index].program))
    refusals = [] if runner is HOOK or successes else _matching(never_started, lines)
    if refusals and all(line in refusals or line.startswith("npm ") for line in failures):
        return "not_run", _quote(refusals[:1])
    if seen.failed and _failure_is_its_own(steps, index):
        return "failed", _quote(failures or _last_words(lines))
    if failures:
        return ("unclear", "") if shares_output and successes else ("failed", _quote(failures))
    if successes and not _may_cut_failures(runner, steps[index:]):
        return "passed", _quote(successes)
    if timed_out := _matching(_TIMED_OUT, lines):
        return "failed", _quote(timed_out)
    return ("passed", "") if _was_silent(steps[index:], lines) else ("unclear", "")


def _lines(output: str) -> list[str]:
    if len(output) > 2 * READ_AT_EACH_END:
        output = f"{output[:READ_AT_EACH_END]}\n{output[-READ_AT_EACH_END:]}"
    lines = _COLOUR.sub("", output).splitlines()
    return [line[:LONGEST_LINE].rstrip() for line in lines if line.strip()]


def _matching(pattern: str, lines: Sequence[str]) -> list[str]:
    return list(filter(re.compile(pattern).match, lines)) if pattern else []


def _telling_lines(runner: Runner, lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The lines that report a failure, and those that report success."""
    inner = [r for r in RUNNERS if runner.delegates and r.kind == runner.kind and not r.delegates]
    failure = "|".join(r.failure for r in (runner, *inner) if r.failure)
    success = "|".join(r.success for r in (runner, *inner) if r.success)
    failures = _matching(failure, lines)
    return failures, [line for line in _matching(success, lines) if not re.match(failure, line)]


def _quote(lines: Sequence[str]) -> str:
    """The first line, which usually names what failed, and the last, which usually sums up."""
    ends = dict.fromkeys([*lines[:1], *lines[-1:]])
    return " … ".join(shorten(line.strip("= "), 160) for line in ends)


def _last_words(lines: Sequence[str]) -> list[str]:
    endings = _matching(_ENDING, lines)
    return [line for line in lines if line not in endings][-1:] + endings[-1:]


def _success_is_its_own(steps: Sequence[Step]) -> bool:
    """Whether the first of these steps must have passed, if the command line exited with 0."""
    if steps[0].exit_hidden or steps[-1].then == "&":
        return False
    joints = [step.then for step in steps[:-1]]
    return joints[:1] != ["|"] and all(joint in ("&&", "|") for joint in joints)


def _is_fallback(steps: Sequence[Step], index: int) -> bool:
    return index > 0 and steps[index - 1].then == "||" and steps[index - 1].program != "cd"


def _failure_is_its_own(steps: Sequence[Step], index: int) -> bool:
    """Whether a step must have run and failed, if the command line did not exit with 0."""
    if index < len(steps) - 1 or steps[index].exit_hidden:
        return False
    for earlier in reversed(steps[:index]):
        if earlier.then != "&&":
            break
        if not earlier.is_setup:
            return False
    return True


def _may_cut_failures(runner: Runner, steps: Sequence[Step]) -> bool:
    """Go and cargo report on each package in turn, so one that passed says little of the rest."""
    is_cut_short = any(step.program in ("head", "grep") for step in steps)
    return is_cut_short and (runner.delegates or runner.name in ("go test", "cargo test"))


def _was_silent(steps: Sequence[Step], lines: Sequence[str]) -> bool:
    """Many linters and compilers print nothing when all is well."""
    is_shown = all(step.program in ("head", "tail", "cat", "tee") for step in steps[1:])
    is_redirected = any(step.output_file for step in steps)
    return is_shown and not is_redirected and lines == _matching(r"\[?Exit code 0", lines)
