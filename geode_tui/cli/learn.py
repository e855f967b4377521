"""`geode-tui learn`: the cases that reviews have left, and their lessons."""

from pathlib import Path

import click

from engine.base.files import typed_path
from engine.base.text import count
from engine.config.settings import Settings, save_settings
from engine.core import Engine
from engine.records.cases import Case
from geode_tui.cli.console import remark, say_json, say_rows, with_engine
from geode_tui.cli.options import json_option, workspace_option
from geode_tui.cli.parsing import Group
from geode_tui.views.learn_cases import listed_rows

learn = Group()

_NOT_STANDING = "its thread and closely similar tasks"


@learn.command("list")
@click.option("--limit", default=50, help="Default: 50; -1 for all.")
@workspace_option
@json_option
@with_engine
async def listing(engine: Engine, limit: int, workspace: Path | None, as_json: bool) -> None:
    """Show what reviews have taught in a workspace."""
    workspace = typed_path(workspace or Path())
    kept = engine.ledger.cases.of(str(workspace))
    total = kept.count()
    found = kept.latest(total if limit < 0 else min(limit, total))
    if as_json:
        say_json([case.as_json() for case in found])
    else:
        say_rows(row for case in found for row in listed_rows(case))
    if len(found) < total:
        remark(f"These are the latest {len(found)} of {total:,}; --limit -1 shows all.")
    elif not (found or as_json):
        remark(f"There are no cases for {workspace}. Your reviews there will make them.")
    if waiting := kept.proposals():
        ids = ", ".join(str(case.id) for case in waiting)
        remark(f"Proposed lessons wait on {ids}: `geode-tui learn accept`, `edit` or `ignore`.")
    if not engine.settings.learning:
        remark("Learning is off. `geode-tui learn on` turns it on.")


@learn.command()
@click.argument("case_ids", nargs=-1, required=True, type=int, metavar="CASE...")
@json_option
@with_engine
async def forget(engine: Engine, case_ids: tuple[int, ...], as_json: bool) -> None:
    """Remove cases; their runs stay."""
    ids = sorted(set(case_ids))
    engine.ledger.cases.forget(ids)
    _report(as_json, {"forgotten": ids}, f"Forgot {count(len(ids), 'case')}.")


@learn.command()
@click.argument("case", type=int)
@click.option("--off", is_flag=True, help="Only to its thread and closely similar tasks.")
@json_option
@with_engine
async def pin(engine: Engine, case: int, off: bool, as_json: bool) -> None:
    """Give a correction to every task in its workspace."""
    engine.ledger.cases.set_standing(case, standing=not off)
    reach = _NOT_STANDING if off else "every task"
    result = {"id": case, "standing": not off}
    _report(as_json, result, f"Case {case} goes to {reach}.")


@learn.command()
@json_option
@with_engine
async def propose(engine: Engine, as_json: bool) -> None:
    """Have the model propose lessons for new corrections now."""
    proposed = await engine.lessons.propose()
    if as_json:
        say_json([case.as_json() for case in proposed])
    elif proposed:
        say_rows(row for case in proposed for row in listed_rows(case))
    else:
        remark("There is no new lesson to propose.")


@learn.command()
@click.argument("case", type=int)
@json_option
@with_engine
async def accept(engine: Engine, case: int, as_json: bool) -> None:
    """Give a proposed lesson to every task in its workspace."""
    _report_lesson(as_json, engine.lessons.accept(case))


@learn.command()
@click.argument("case", type=int)
@click.argument("text")
@json_option
@with_engine
async def edit(engine: Engine, case: int, text: str, as_json: bool) -> None:
    """Reword a correction or lesson; a proposed one is then accepted."""
    _report_lesson(as_json, engine.lessons.edit(case, text))


@learn.command()
@click.argument("case", type=int)
@json_option
@with_engine
async def ignore(engine: Engine, case: int, as_json: bool) -> None:
    """Decline a proposed lesson; the correction stays."""
    ignored = engine.lessons.ignore(case)
    _report(as_json, ignored.as_json(), f"Ignored the lesson proposed for case {case}.")


@learn.command()
@json_option
@with_engine
async def on(engine: Engine, as_json: bool) -> None:
    """Learn from reviews, and give runs what was learned."""
    _switch(engine, as_json, learning=True)


@learn.command()
@json_option
@with_engine
async def off(engine: Engine, as_json: bool) -> None:
    """Stop learning and giving cases; those kept stay."""
    _switch(engine, as_json, learning=False)


learn.add_lazy("run", "learn_bench.run", "Serve and test methods, as ServeLearnBench does.")
learn.add_lazy("score", "learn_bench.score", "Score and plot result files.")
learn.add_lazy("generate", "learn_bench.generate", "Write a scenario of our own.")


def _switch(engine: Engine, as_json: bool, *, learning: bool) -> None:
    save_settings(engine.home, learning=learning)
    in_force = Settings.load(engine.home).learning
    why = "" if in_force == learning else " GEODE_TUI_LEARNING overrides the setting; unset it."
    _report(as_json, {"learning": in_force}, f"Learning is {'on' if in_force else 'off'}.{why}")


def _report_lesson(as_json: bool, case: Case) -> None:
    reach = "every task" if case.standing else _NOT_STANDING
    _report(as_json, case.as_json(), f"Case {case.id} goes to {reach}: {case.correction}")


def _report(as_json: bool, result: object, sentence: str) -> None:
    if as_json:
        say_json(result)
    else:
        remark(sentence)
