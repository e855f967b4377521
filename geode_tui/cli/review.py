"""`geode-tui review`: the queue of held and waiting runs."""

from argparse import Namespace
from pathlib import Path

from engine.core import Engine
from engine.ledger.reader import Filter
from engine.records.runs import NEEDS_A_PERSON, Status
from engine.runtime.run_detail import RunDetail
from geode_tui.cli.console import command, remark, say_json, say_rows, width
from geode_tui.cli.grammar import setting_flags
from geode_tui.cli.ledger import list_runs
from geode_tui.cli.tasks import carry_on, hand_on, report, show_notes
from geode_tui.views.overview import claim_rows, overview_rows
from geode_tui.views.rows import heading
from geode_tui.views.verdicts import latest_by_judge, verdict_rows


@command
async def listing(engine: Engine, arguments: Namespace) -> None:
    list_runs(engine, Filter(statuses=NEEDS_A_PERSON), -1, arguments, "Nothing waits for review.")


@command
async def show(engine: Engine, arguments: Namespace) -> None:
    run_detail = RunDetail.load(engine.ledger, arguments.id)
    run = run_detail.run
    if run.unread:
        engine.ledger.set_unread(run.id, False)
    if arguments.json:
        say_json(run.as_json() | {"claims": [claim.as_json() for claim in run_detail.claims]})
        return
    say_rows(overview_rows(run_detail, Path.cwd(), width(), abridge=False))
    if run_detail.claims:
        say_rows(heading("Claims", ("found by code; aids, not verdicts", "dim")))
        say_rows(row for claim in run_detail.claims for row in claim_rows(claim))
    if run.status is Status.HELD:
        remark(f"\nNext: geode-tui review approve {run.id} --digest {run.digest}")
        remark(f"  or: geode-tui review reject {run.id} --reason TEXT, or revise with --note TEXT")


@command
async def approve(engine: Engine, arguments: Namespace) -> None:
    run = engine.reviews.approve(
        arguments.id, shown=arguments.digest, text=arguments.text, leave_out=arguments.leave_out
    )
    engine.listen(show_notes)
    await hand_on(engine, run)
    report(run, arguments)


@command
async def reject(engine: Engine, arguments: Namespace) -> None:
    report(engine.reviews.reject(arguments.id, arguments.reason, arguments.mark), arguments)


@command
async def revise(engine: Engine, arguments: Namespace) -> int:
    queued = engine.revise(arguments.id, arguments.note, options=setting_flags(arguments))
    return await carry_on(engine, queued, arguments)


@command
async def undo(engine: Engine, arguments: Namespace) -> None:
    report(engine.reviews.undo(arguments.id), arguments)


@command
async def take(engine: Engine, arguments: Namespace) -> None:
    report(engine.reviews.take(arguments.id, arguments.path), arguments)


@command
async def judge(engine: Engine, arguments: Namespace) -> None:
    run = await engine.judge_again(arguments.id, arguments.engine)
    if not arguments.json:
        say_rows(verdict_rows(latest_by_judge(engine.ledger.verdicts(run.id)), min(width(), 70)))
    report(run, arguments)


@command
async def mark(engine: Engine, arguments: Namespace) -> None:
    run = engine.reviews.mark(arguments.id, arguments.mark, arguments.note)
    if arguments.json:
        say_json(run.as_json())
    else:
        remark(f"Run {run.id} is marked {run.mark}.")


@command
async def allow(engine: Engine, arguments: Namespace) -> int:
    queued = engine.answer(arguments.id, "always" if arguments.always else "once")
    return await carry_on(engine, queued, arguments)


@command
async def deny(engine: Engine, arguments: Namespace) -> int:
    queued = engine.answer(arguments.id, "never" if arguments.never else "deny", arguments.reason)
    return await carry_on(engine, queued, arguments)
