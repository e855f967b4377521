"""Runs a check on the draft on our own account: offline, unasked, and leaving nothing behind."""

import io
import json
import posixpath
import shlex
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.judging.check_results import CheckResult, read_lone_result
from engine.judging.checks import Check
from engine.loop.active_run import ActiveRun
from engine.loop.calls import draft_version, tool_context
from engine.loop.traceless import run_without_trace
from engine.records.observations import CallResult, Observation
from engine.records.permissions import Permission
from engine.tools.tool import ToolResult

if TYPE_CHECKING:
    from engine.loop.user_tests import UserTests

MOST_FOLDERS = 500
NOT_RESTORED = 125


async def rerun(active: ActiveRun, check: Check, tests: "UserTests | None" = None) -> CheckResult:
    """Run a check, with the user's versions of `tests` if given, and record what it showed."""
    from engine.workspace.sandbox import probe

    described: dict[str, object] = {"command": check.command}
    if tests:
        described["with_the_users_versions_of"] = tests.changed[:20]
    arguments = active.redact.json(json.dumps(described, ensure_ascii=False))
    if recorded := _recorded(active, arguments):
        return read_lone_result(check, recorded)
    sandbox = await probe(active.settings.sandbox)
    if not sandbox.available:
        return CheckResult(check, 0, "not_run", f"there is no sandbox ({sandbox.problem})")
    if not check.repeatable:
        return CheckResult(check, 0, "not_run", "it was inside a loop or a function")
    active.check_caps()
    started = time.perf_counter()
    outcome: CallResult | None = None
    try:
        result = await _run(active, check, tests)
    except ToolError as error:
        result, outcome = ToolResult(str(error), source="check"), "unknown"
    await active.observe(
        "check",
        arguments,
        result,
        outcome,
        seconds=time.perf_counter() - started,
        draft_version=draft_version(active.draft),
    )
    return read_lone_result(check, active.transcript.observations[-1])


def _recorded(active: ActiveRun, arguments: str) -> Observation | None:
    """The same rerun, if it was made on this draft and the agent has done nothing since."""
    version = draft_version(active.draft)
    for event in reversed(active.transcript.observed):
        if event.call_id is not None:
            break
        seen = event.observation
        if (seen.source, seen.arguments, event.draft_version) == ("check", arguments, version):
            return seen
    return None


async def _run(active: ActiveRun, check: Check, tests: "UserTests | None") -> ToolResult:
    context = replace(tool_context(active), require=_refuse)
    command, stdin = check.command, b""
    if tests:
        command, stdin = f"{_restoring(check, tests)}\n{command}", _archive(tests)
    command = _dropping_bytecode([*active.draft.changes, *(tests.files if tests else ())]) + command
    # Half of the run's remaining time is left for the verdict.
    seconds = min(active.settings.shell_timeout, active.seconds_left / 2)
    ran = await run_without_trace(context, command, stdin, seconds)
    if ran.timed_out:
        raise ToolError(f"It did not finish in {seconds:.0f} s.\n{ran.output}".rstrip())
    if tests and ran.exit_code == NOT_RESTORED:
        raise ToolError(f"The user's tests could not be put in place.\n{ran.output}".rstrip())
    text = f"{ran.output.rstrip()}\n[Exit code {ran.exit_code}]".lstrip()
    return ToolResult(text, failed=ran.exit_code != 0, source="check")


def _refuse(permission: Permission) -> None:
    raise ToolError("It would need a permission from the user.")


def _restoring(check: Check, tests: "UserTests") -> str:
    """Shell text that unpacks the user's tests from standard input.

    They are dated now, so that builds see them as new.
    """
    doomed = " ".join(map(shlex.quote, tests.to_remove(check)))
    return f"rm -f -- {doomed} && tar -xmof - || exit {NOT_RESTORED}; exec </dev/null"


def _dropping_bytecode(paths: Iterable[str]) -> str:
    """Shell text that makes Python compile these files again.

    It takes a file of the same size and second for the one that it compiled before the edit.
    """
    folders = sorted({posixpath.dirname(path) for path in paths if path.endswith(".py")})
    caches = [posixpath.join(folder, "__pycache__") for folder in folders[:MOST_FOLDERS]]
    return "".join(f"rm -f -- {shlex.quote(cache)}/*.pyc\n" for cache in caches)


def _archive(tests: "UserTests") -> bytes:
    import tarfile

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, (content, mode) in tests.files.items():
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(content), mode
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()
