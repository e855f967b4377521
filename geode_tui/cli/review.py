"""`geode-tui review`: the queue of held and waiting runs."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Literal

import click

from engine.base.errors import UsageError
from engine.core import Engine
from engine.ledger.reader import REVIEW_QUEUE
from engine.records.runs import Mark, Run, Status
from engine.runtime.run_detail import RunDetail
from geode_tui.cli.console import remark, say_json, say_rows, width, with_engine
from geode_tui.cli.learn_background import propose_after_exit
from geode_tui.cli.options import given_settings, json_option, run_id_argument, setting_options
from geode_tui.cli.parsing import Group
from geode_tui.cli.tasks import (
    finish_with_exit_code,
    report,
    report_attempts,
    send_scheduled_result,
    show_notes,
)
from geode_tui.views.attempts import attempt_rows, best_of_label
from geode_tui.views.claims import claim_rows
from geode_tui.views.listing import summary_row
from geode_tui.views.overview import brief_rows, change_title, overview_rows
from geode_tui.views.rows import heading
from geode_tui.views.verdicts import latest_by_judge, verdict_rows

review = Group()
remember_option = click.option(
    "--remember", is_flag=True, help="Tell it to every later task in this workspace."
)


@review.command("list")
@json_option
@with_engine
async def listing(engine: Engine, as_json: bool) -> None:
    """Show what is held or waiting."""
    summaries = engine.ledger.summaries(REVIEW_QUEUE, limit=-1)
    stored = (engine.ledger.run(summary.id) for summary in summaries)
    runs = [engine.reviews.as_it_stands(run, with_diffs=as_json) for run in stored]
    if as_json:
        say_json([run.as_json() | engine.best_of.attempts(run.id).as_json() for run in runs])
    elif runs:
        pairs = zip(summaries, runs, strict=True)
        say_rows(
            summary_row(summary, Path.cwd(), alert=_alert(engine, run)) for summary, run in pairs
        )
    else:
        remark("Nothing waits for review.")


def _alert(engine: Engine, run: Run) -> str:
    if any(change.conflict for change in run.changes):
        return "conflict"
    if any(one.kind == "changed_input" for one in run.cautions):
        return "inputs changed"
    return best_of_label(engine.best_of.attempts(run.id)).lower() if run.best_of else ""


@review.command()
@run_id_argument
@click.option("--full", is_flag=True, help="With every verdict, the whole diff and the evidence.")
@click.option("--reveal", is_flag=True, help="Show the secrets in its diff too.")
@json_option
@with_engine
async def show(engine: Engine, run_id: str, full: bool, reveal: bool, as_json: bool) -> None:
    """Show why a run waits, what is in doubt, its answer and its changes."""
    if reveal and as_json:
        raise UsageError("Secrets are revealed only for reading. Leave out --json or --reveal.")
    run_detail = RunDetail.load(engine.ledger, run_id)
    run = engine.reviews.as_it_stands(run_detail.run)
    if reveal:
        run = replace(run, changes=engine.reviews.reveal(run.id))
    run_detail = replace(run_detail, run=run)
    if run.unread:
        engine.ledger.set_unread(run.id, False)
    attempts = engine.best_of.attempts(run.id)
    if as_json:
        claims = [claim.as_json() for claim in run_detail.claims]
        say_json(run.as_json() | {"claims": claims} | attempts.as_json())
        return
    if full or reveal:
        say_rows(overview_rows(run_detail, Path.cwd(), width(), abridge=False))
        if shown := [claim for claim in run_detail.claims if not claim.is_doubtful]:
            say_rows(heading("Claims that were shown"))
            say_rows(row for claim in shown for row in claim_rows(claim, run_detail))
    else:
        say_rows(brief_rows(run_detail, Path.cwd(), width()))
    say_rows(attempt_rows(attempts, shown=run.id))
    if run.status is Status.HELD:
        remark(f"\nNext: geode-tui review approve {run.id} --digest {run.digest}")
        revising = "" if run.agent else ", or revise with --note TEXT"
        remark(f"  or: geode-tui review reject {run.id} --reason TEXT{revising}")
        if run.best_of:
            remark("Any attempt's id works in these. Approving or rejecting one closes the others.")


@review.command()
@run_id_argument
@json_option
@with_engine
async def rank(engine: Engine, run_id: str, as_json: bool) -> None:
    """Have the judge rank the attempts at a task again."""
    report_attempts(await engine.best_of.rank(run_id), as_json)


@review.command()
@run_id_argument
@click.option("--digest", metavar="HASH", help="Only if the run still has this digest.")
@click.option("--text", help="Deliver this text in place of the agent's.")
@click.option("--leave-out", multiple=True, metavar="PATH", help="Do not apply this change.")
@click.option("--commit", metavar="MESSAGE", help="Commit the approved changes with git.")
@click.option("--branch", metavar="NAME", help="Make the commit on a new branch.")
@click.option("--no-commit", is_flag=True, help="Do not make the commit that the agent planned.")
@json_option
@with_engine
async def approve(
    engine: Engine,
    run_id: str,
    digest: str | None,
    text: str | None,
    leave_out: tuple[str, ...],
    commit: str | None,
    branch: str | None,
    no_commit: bool,
    as_json: bool,
) -> None:
    """Deliver a held run and apply its changes."""
    if commit is not None and (no_commit or not commit.strip()):
        raise UsageError("Give --commit a message, or use --no-commit alone.")
    message = "" if no_commit else commit
    run = engine.reviews.approve(
        run_id, shown=digest, text=text, leave_out=leave_out, commit=message, branch=branch
    )
    engine.listen(show_notes)
    await send_scheduled_result(engine, run)
    report(run, as_json)
    propose_after_exit(engine, run)


@review.command()
@run_id_argument
@click.option("--reason", default="")
@click.option("--wrong", "mark", flag_value="wrong", help="The answer was wrong.")
@click.option(
    "--unwanted", "mark", flag_value="right", help="The answer was right, but not wanted."
)
@remember_option
@json_option
@with_engine
async def reject(
    engine: Engine, run_id: str, reason: str, mark: Mark | None, remember: bool, as_json: bool
) -> None:
    """Close a run and discard its draft."""
    run = engine.reviews.reject(run_id, reason, mark, remember=remember)
    report(run, as_json)
    propose_after_exit(engine, run)


@review.command()
@run_id_argument
@click.option("--note", required=True)
@remember_option
@json_option
@setting_options()
@with_engine
async def revise(engine: Engine, run_id: str, note: str, remember: bool, as_json: bool) -> int:
    """Send a held run back to the agent."""
    queued = engine.revise(run_id, note, options=given_settings(), remember=remember)
    code = await finish_with_exit_code(engine, queued, as_json)
    propose_after_exit(engine, queued)
    return code


@review.command()
@run_id_argument
@json_option
@with_engine
async def undo(engine: Engine, run_id: str, as_json: bool) -> None:
    """Put back the files that a delivered run changed."""
    report(engine.reviews.undo(run_id), as_json)


@review.command("leave-out")
@run_id_argument
@click.argument("path")
@click.option("--hunk", metavar="ID", help="Only this hunk. `review show` prints the ids.")
@json_option
@with_engine
async def leave_out(
    engine: Engine, run_id: str, path: str, hunk: str | None, as_json: bool
) -> None:
    """Leave a file or a hunk out of a held run's changes."""
    engine.reviews.leave_out(run_id, path, hunk)
    _report_choices(engine, run_id, as_json)


@review.command("put-back")
@run_id_argument
@click.argument("path")
@click.option("--hunk", metavar="ID", help="Only this hunk.")
@json_option
@with_engine
async def put_back(engine: Engine, run_id: str, path: str, hunk: str | None, as_json: bool) -> None:
    """Take again what was left out."""
    engine.reviews.put_back(run_id, path, hunk)
    _report_choices(engine, run_id, as_json)


@review.command()
@run_id_argument
@click.argument("path")
@click.option(
    "--from", "source", type=click.File("rb"), help="Take this file's text (- is standard input)."
)
@json_option
@with_engine
async def edit(
    engine: Engine, run_id: str, path: str, source: BinaryIO | None, as_json: bool
) -> None:
    """Edit a drafted file, in $EDITOR. Your own copy changes only on approval."""
    file = engine.reviews.look(run_id).file(path)
    drafted = file.content()
    content = source.read() if source else _edited(drafted, Path(path).name)
    if source or content != drafted:
        engine.reviews.edit(run_id, file, content)
    _report_choices(engine, run_id, as_json)


def _edited(content: bytes, name: str) -> bytes:
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, name)
        copy.write_bytes(content)
        click.edit(filename=str(copy))
        return copy.read_bytes()


def _report_choices(engine: Engine, run_id: str, as_json: bool) -> None:
    run = engine.reviews.as_it_stands(engine.ledger.run(run_id))
    if as_json:
        say_json(run.as_json())
        return
    say_rows(map(change_title, run.changes))
    remark(f"\nNext: geode-tui review approve {run.id} --digest {run.digest}")


@review.command()
@run_id_argument
@click.argument("byproduct", metavar="PATH")
@json_option
@with_engine
async def take(engine: Engine, run_id: str, byproduct: str, as_json: bool) -> None:
    """Add an ignored path that a command wrote to a held run's changes."""
    report(engine.reviews.take(run_id, byproduct), as_json)


@review.command()
@run_id_argument
@click.option(
    "--with", "judgment_engine", type=click.Choice(["llm", "jev"]), help="Default: the same."
)
@json_option
@with_engine
async def judge(
    engine: Engine, run_id: str, judgment_engine: Literal["llm", "jev"] | None, as_json: bool
) -> None:
    """Ask for another verdict on a held answer."""
    run = await engine.judge_again(run_id, judgment_engine)
    if not as_json:
        say_rows(verdict_rows(latest_by_judge(engine.ledger.verdicts(run.id)), min(width(), 70)))
    report(run, as_json)


@review.command()
@run_id_argument
@json_option
@with_engine
async def redo(engine: Engine, run_id: str, as_json: bool) -> int:
    """Reject a run and do its task again on the current files."""
    return await finish_with_exit_code(engine, engine.redo(run_id), as_json)


@review.command()
@run_id_argument
@click.argument("mark", type=click.Choice(["right", "wrong"]), metavar="right|wrong")
@click.option("--note", default="")
@json_option
@with_engine
async def mark(engine: Engine, run_id: str, mark: Mark, note: str, as_json: bool) -> None:
    """Record whether a decided answer was right."""
    run = engine.reviews.mark(run_id, mark, note)
    if as_json:
        say_json(run.as_json())
    else:
        remark(f"Run {run.id} is marked {run.mark}.")
    propose_after_exit(engine, run)


@review.command()
@run_id_argument
@click.option("--always", is_flag=True, help="In this workspace, from now on.")
@json_option
@with_engine
async def allow(engine: Engine, run_id: str, always: bool, as_json: bool) -> int:
    """Grant what a waiting run asks, and continue it."""
    queued = engine.answer(run_id, "always" if always else "once")
    return await finish_with_exit_code(engine, queued, as_json)


@review.command()
@run_id_argument
@click.option("--never", is_flag=True, help="In this workspace, from now on.")
@click.option("--reason", default="")
@json_option
@with_engine
async def deny(engine: Engine, run_id: str, never: bool, reason: str, as_json: bool) -> int:
    """Refuse what a waiting run asks, and continue it."""
    queued = engine.answer(run_id, "never" if never else "deny", reason)
    return await finish_with_exit_code(engine, queued, as_json)
