"""Running commands, on the draft. The sandbox and the stage load with the first command."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.base.redaction import MARKER
from engine.base.text import byte_size, listed
from engine.records.permissions import Permission, PermissionNeeded
from engine.tools.command_effects import CommandEffects
from engine.tools.outside import readable_paths
from engine.tools.tool import ToolContext, ToolResult, tool
from engine.tools.traits import Traits

if TYPE_CHECKING:
    from engine.workspace.command import ShellCommand
    from engine.workspace.sandbox import Sandbox
    from engine.workspace.sandbox.process import CommandResult

LONGEST_COMMAND = 100_000


@tool(traits=Traits(activity="command", reads="anything", writes="anything", asks=True))
async def run_shell(
    context: ToolContext, command: str, network: bool = False, timeout: float | None = None
) -> ToolResult:
    """Run a shell command in the workspace, with the project's own tools on PATH.

    What it writes there joins your changes. `.git` is read-only, and nothing outlives the command.
    There is no network unless you set `network`, which asks the user. `timeout` is in seconds.
    """
    from engine.workspace.sandbox import probe

    if timeout is not None and not timeout > 0:
        raise ToolError("`timeout` must be more than 0 seconds.")
    seconds = min(timeout or context.settings.shell_timeout, context.settings.shell_timeout)
    effects = CommandEffects(context, command)
    done = await run_command(context, command, network=network, timeout=seconds)
    ending = f"Timed out after {seconds:g} s" if done.timed_out else f"Exit code {done.exit_code}"
    lines = [done.output.removesuffix("\n"), *(f"[Sandbox: {note}]" for note in done.notes)]
    lines += [f"[Draft: {note}]" for note in effects.notes(done.output)]
    contained = not network and (await probe(context.settings.sandbox)).available
    return ToolResult(
        "\n".join([*filter(None, lines), f"[{ending}]"]),
        failed=done.exit_code != 0,
        source="tool" if contained else "effect",
    )


async def run_command(
    context: ToolContext,
    command: str,
    *,
    network: bool = False,
    stdin: bytes = b"",
    keep_changes: bool = True,
    timeout: float | None = None,
) -> "CommandResult":
    """Run a command on the draft, asking first where that is needed. The output is redacted."""
    from engine.workspace import runnable
    from engine.workspace.command import ShellCommand
    from engine.workspace.sandbox import probe

    _check(context, command)
    sandbox = await probe(context.settings.sandbox)
    if network or not sandbox.available:
        files = await asyncio.to_thread(runnable.runnable_files, context.draft, command)
        _ask(context, command, sandbox, network, files)
    seconds = timeout or context.settings.shell_timeout
    job = ShellCommand(
        context.draft,
        sandbox,
        command,
        seconds,
        context.redact,
        network,
        stdin,
        keep_changes,
        readable=readable_paths(context),
        passed_variables=context.settings.shell_variables,
    )
    if not network:
        return await _run(context, job)
    before = await asyncio.to_thread(runnable.written_files, context.draft, command)
    done = await _run(context, job)
    await asyncio.to_thread(runnable.remember_downloads, context.draft, command, before)
    return done


async def _run(context: ToolContext, job: "ShellCommand") -> "CommandResult":
    try:
        return await _run_in_thread(context, job)
    except PermissionNeeded as large_copy:
        permission = large_copy.permission
    context.require(permission)
    return await _run_in_thread(context, replace(job, large_copy=True))


def _check(context: ToolContext, command: str) -> None:
    if MARKER in command:
        raise ToolError(
            f"Refused: {MARKER} stands for a real value, which this could overwrite or lose. "
            "Write the command without it."
        )
    if not command.strip() or "\0" in command:
        raise ToolError("The command is empty or contains a NUL character.")
    if len(command.encode(errors="replace")) > LONGEST_COMMAND:
        raise ToolError(
            f"A command can be {byte_size(LONGEST_COMMAND)} at most. Use write_file for long text."
        )
    root = context.draft.root
    if root == root.parent or context.draft.is_protected("") or not root.is_dir():
        raise ToolError(f"Commands cannot run in {root}. Open a project's folder instead.")


def _ask(
    context: ToolContext, command: str, sandbox: "Sandbox", network: bool, files: dict[str, str]
) -> None:
    """`files` are those that the command could run, each with its version."""
    from engine.workspace.runnable import fingerprint

    shown, version = command, fingerprint(files)
    if files:
        shown += (
            f"\n\nIt could run {listed(sorted(files))}. Always holds until one of them changes."
        )
    if network:
        question = (
            "Run this with the network, which includes this machine's own services? "
            f"What it sends cannot be undone.\n\n{shown}"
        )
        context.require(Permission("network", command, question, version))
    if not sandbox.available:
        question = (
            f"Run this without a sandbox? There is none: {sandbox.problem}. It starts in a copy "
            f"of the workspace, but can reach the network and all of your files.\n\n{shown}\n\n"
            f"To stop these questions: {sandbox.remedy}"
        )
        context.require(Permission("unsandboxed", command, question, version))


async def _run_in_thread(context: ToolContext, job: "ShellCommand") -> "CommandResult":
    """Run in a thread of its own. A cancel takes effect once the draft has what was written."""
    threads = ThreadPoolExecutor(1)
    loop = asyncio.get_running_loop()

    def show_output(lines: tuple[str, ...]) -> None:
        loop.call_soon_threadsafe(context.show_output, lines)

    job = replace(job, show_output=show_output)
    running = loop.run_in_executor(threads, job.run)
    threads.shutdown(wait=False)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        job.stop.set()
        while not running.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([running])
        if running.exception() is None:
            context.partial_output = running.result().output
        raise
    except (OSError, UnicodeError) as error:
        raise ToolError(f"The command could not run on the draft: {error}") from error
