"""Commands that set the agent to work."""

import asyncio
import select
import sys
from pathlib import Path

import click

from engine.base.errors import Refused, UsageError
from engine.base.text import as_utf8, count, decode, is_binary
from engine.core import Engine
from engine.loop.active_run import LONGEST_OBSERVATION
from engine.records import events
from engine.records.permissions import PermissionAnswer
from engine.records.runs import ACTIVE, STOPPED, Run, Status
from engine.records.verdicts import NOT_DONE_LABELS
from engine.runtime.best_of import Attempts
from geode_tui.cli.console import remark, say, say_json, with_engine
from geode_tui.cli.options import (
    given_settings,
    json_option,
    run_id_argument,
    setting_options,
    workspace_option,
)
from geode_tui.cli.parsing import command

NEEDS_YOU = 3
NOT_DONE = 4

_ANSWERS: dict[str, PermissionAnswer] = {
    "y": "once",
    "yes": "once",
    "a": "always",
    "always": "always",
    "n": "deny",
    "no": "deny",
    "v": "never",
    "never": "never",
}


@command
@click.argument("task")
@click.option("--continue", "thread", metavar="ID", help="Follow up on an earlier run.")
@click.option("--best-of", type=int, metavar="N", help="Make N attempts, to choose one from.")
@click.option(
    "--attempt-model", "models", multiple=True, metavar="MODEL", help="For the attempts, in turn."
)
@workspace_option
@json_option
@setting_options()
@with_engine
async def run(
    engine: Engine,
    task: str,
    thread: str | None,
    best_of: int | None,
    models: tuple[str, ...],
    workspace: Path | None,
    as_json: bool,
) -> int:
    piped, options = _piped_input(), given_settings()
    if thread is not None:
        earlier = engine.ledger.run(thread)
        if workspace and str(workspace.resolve()) != earlier.workspace:
            raise UsageError(
                f"Run {earlier.id} works in {earlier.workspace}; a thread stays there."
            )
    if models or best_of not in (None, 1):
        attempts = engine.best_of.submit(
            task,
            workspace or Path(),
            attempts=len(models) if best_of is None else best_of,
            models=models,
            piped=piped,
            options=options,
            after=thread,
        )
        remark(f"Attempts: {', '.join(attempt.id for attempt in attempts)}.")
        queued = attempts[0]
    elif thread is not None:
        queued = engine.follow_up(thread, task, piped=piped, options=options)
    else:
        queued = engine.submit(task, workspace or Path(), piped=piped, options=options)
    if queued.status is Status.WAITING:
        remark("Your message is kept, and will be read once this is answered.")
    result = await finish(engine, queued, as_json)
    if result.status is Status.DELIVERED:
        return NOT_DONE if result.not_done else 0
    return 1 if result.status in STOPPED else NEEDS_YOU


@command
@run_id_argument
@json_option
@setting_options()
@with_engine
async def resume(engine: Engine, run_id: str, as_json: bool) -> int:
    queued = engine.resume(run_id, options=given_settings())
    result = await finish(engine, queued, as_json)
    if result.status is Status.DELIVERED and result.not_done:
        return NOT_DONE
    return 1 if result.status in STOPPED else 0


@command
@run_id_argument
@json_option
@with_engine
async def cancel(engine: Engine, run_id: str, as_json: bool) -> None:
    engine.cancel(run_id)
    while (run := engine.ledger.run(run_id)).status in ACTIVE:
        await asyncio.sleep(0.1)
        engine.ownership.recover()
    if run.status not in STOPPED:
        raise Refused(f"It was too late: run {run.id} is {run.status}.")
    report(run, as_json)


async def finish_with_exit_code(engine: Engine, queued: Run, as_json: bool) -> int:
    """Finish a run, and return the exit code. Unlike for `run`, a held answer is a success."""
    result = await finish(engine, queued, as_json)
    return 1 if result.status in STOPPED else 0


async def finish(engine: Engine, run: Run, as_json: bool) -> Run:
    """Work on a queued run, asking for permissions if a person is there, and report the result."""
    engine.listen(_show_steps if sys.stderr.isatty() else show_notes)
    if run.best_of and engine.ownership.holds(run.id):
        return await _finish_attempts(engine, run, as_json)
    try:
        while run.status is Status.QUEUED and engine.ownership.holds(run.id):
            run = await engine.work(run.id)
            run = await _answered(engine, run, as_json)
    except asyncio.CancelledError:
        report(engine.ledger.run(run.id), as_json)
        raise
    await send_scheduled_result(engine, run)
    report(run, as_json)
    return run


async def _finish_attempts(engine: Engine, run: Run, as_json: bool) -> Run:
    """Like `finish`, for each queued attempt at a task. Returns the one that stands for them."""
    one_question_at_a_time = asyncio.Lock()

    async def work(attempt: Run) -> None:
        while attempt.status is Status.QUEUED and engine.ownership.holds(attempt.id):
            attempt = await engine.work(attempt.id)
            async with one_question_at_a_time:
                attempt = await _answered(engine, attempt, as_json)

    try:
        await asyncio.gather(*map(work, engine.best_of.attempts(run.id).runs))
        await engine.best_of.rest(run.id)
    finally:
        attempts = engine.best_of.attempts(run.id)
        report_attempts(attempts, as_json)
    return attempts.entry


def report_attempts(attempts: Attempts, as_json: bool) -> None:
    """Held answers are not printed: `review show` has them."""
    if as_json:
        say_json(attempts.entry.as_json() | attempts.as_json())
        return
    from geode_tui.views.attempts import attempt_rows

    for row in attempt_rows(attempts, with_answers=False):
        remark(row.text)
    remark(f"\n{_next_step(attempts.entry)}")
    if attempts.is_at_rest and not all(run.rank for run in attempts.passed):
        remark(f"  or: geode-tui review rank {attempts.entry.id}")


async def _answered(engine: Engine, run: Run, as_json: bool) -> Run:
    """The run, queued again if it asks for a permission and a person is there to answer."""
    if run.permission and sys.stderr.isatty() and sys.stdin.isatty() and not as_json:
        remark(run.permission.question)
        if answer := await _ask_permission():
            return engine.answer(run.id, answer, shown=run.permission.question)
    return run


async def send_scheduled_result(engine: Engine, run: Run) -> None:
    if run.schedule_id:
        await engine.handoffs.send_pending(run.id)


def report(run: Run, as_json: bool) -> None:
    """Only a delivered answer reaches standard output, unless JSON was asked for."""
    if as_json:
        say_json(run.as_json())
        return
    if run.status is Status.DELIVERED:
        say(run.text.rstrip("\n"))
    if run.status in (Status.DELIVERED, Status.HELD):
        for caution in run.cautions:
            remark(f"Caution: {caution.text}")
    remark(_next_step(run))
    if run.not_done and run.agent:
        remark(f"{NOT_DONE_LABELS[run.not_done]}.")
    elif run.not_done and run.status is Status.DELIVERED:
        reply = f'geode-tui run --continue {run.id} "YOUR REPLY"'
        remark(f"{NOT_DONE_LABELS[run.not_done]}. Next: {reply}")


def _next_step(run: Run) -> str:
    if run.status is Status.DELIVERED:
        notes = [f"Run {run.id} is delivered"]
        if run.override:
            notes.append("against the verdict")
        if run.verdict and run.verdict.passed and not run.verdict.checked_sources:
            notes.append("not checked against sources")
        if run.git_commit:
            notes.append(f"committed as {run.git_commit.id[:10]} with no git hook run")
        if run.byproducts:
            notes.append(f"leaving out ignored paths ({', '.join(run.byproducts[:5])})")
        changed = f" It changed {count(len(run.changes), 'file')}: geode-tui review undo {run.id}"
        return f"{', '.join(notes)}.{changed if run.changes and not run.agent else ''}"
    if run.status in ACTIVE:
        return f"Run {run.id} is {run.status}, and will read your message at its next round."
    step = {
        Status.HELD: f"\nNext: geode-tui review show {run.id}",
        Status.WAITING: f"\nNext: geode-tui review allow {run.id} (or deny)",
        **dict.fromkeys(STOPPED, f"\nNext: geode-tui resume {run.id}"),
    }
    state = "failed" if run.status is Status.FAILED else f"is {run.status}"
    return f"Run {run.id} {state}. {run.cause}".rstrip() + step.get(run.status, "")


async def _ask_permission() -> PermissionAnswer | None:
    sys.stderr.write("Allow? [y] once, [a] always, [n] no, [v] never, [Enter] decide later: ")
    sys.stderr.flush()
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    reply = sys.stdin.readline().strip().lower()
    return _ANSWERS.get(reply)


def _piped_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    if not select.select([sys.stdin], [], [], 3)[0]:
        remark("Waiting for piped input. If there is none, add: < /dev/null")
    data = sys.stdin.buffer.read(LONGEST_OBSERVATION + 1)
    if len(data) > LONGEST_OBSERVATION:
        raise UsageError(f"Piped input is over {LONGEST_OBSERVATION:,} bytes. Name it as a file.")
    data = as_utf8(data)
    if is_binary(data):
        raise UsageError("Piped input is not UTF-8 text. Name it as a file, or convert it.")
    return decode(data)


def show_notes(news: events.Recorded | events.Progress) -> None:
    if isinstance(news, events.Recorded) and isinstance(news.event, events.Noted):
        remark(news.event.text)


def _show_steps(news: events.Recorded | events.Progress) -> None:
    from geode_tui.views.rows import row
    from geode_tui.views.timeline import summarise

    shown = events.Observed | events.Judged | events.CallRetried | events.Noted
    if isinstance(news, events.Recorded) and isinstance(news.event, shown):
        remark(row("  ", *summarise(news.event)[1]).text)
