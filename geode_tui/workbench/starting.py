"""Starts and stops runs from the screen."""

from collections.abc import Callable

from engine.base.errors import NoModel
from engine.records.runs import Run
from geode_tui.workbench.context import Context
from geode_tui.workbench.resilient import ResilientApp


async def start_run(app: ResilientApp, context: Context, queue: Callable[[], Run]) -> Run | None:
    """Queue a run, first setting up whatever it lacks, and work on it in the background.

    Returns None if the person left the setup.
    """
    from engine.adapters.downloads import ModelMissing

    engine = context.engine
    try:
        run = await context.write(queue)
    except (NoModel, ModelMissing) as lack:
        from geode_tui.workbench.setup import Setup

        setup = Setup(app, context)
        step = setup.choose_model() if isinstance(lack, NoModel) else setup.download(lack.spec)
        return await start_run(app, context, queue) if await step else None
    for each in engine.best_of.attempts(run.id).runs if run.best_of else [run]:
        if engine.ownership.holds(each.id) and each.id not in engine.working:
            engine.begin(each.id).add_done_callback(lambda task: task.cancelled() or task.result())
    return run


async def stop_run(context: Context, run_id: str) -> None:
    if run_id in context.engine.working:
        context.engine.cancel(run_id)  # our own run stops at once, with no write
    else:
        await context.write(context.engine.cancel, run_id)
