"""Sets the demo up in a scratch folder, with a ledger of its own."""

from functools import partial
from pathlib import Path

from engine.base.home import Home
from engine.config.settings import Settings
from engine.core import Engine
from engine.judging.llm_judge import LlmJudge
from geode_tui.workbench.app import Workbench
from geode_tui.workbench.context import Context
from geode_tui.workbench.demo import script
from geode_tui.workbench.messages import RunChosen
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.starting import start_run

BANNER = "DEMO: scripted model and judge"


def demo_workbench(scratch: Path, seconds_a_word: float = 0.03) -> Workbench:
    workspace, home, model = scratch / "shop", Home.at(scratch / "home"), script.DemoModel()
    for name, text in script.FILES.items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)
    open_engine = partial(
        Engine,
        Settings(judgment_engine="jev", reflection="wait"),
        home=home,
        model=model,
        judge=[script.DemoDecisions([]).judge(), LlmJudge(script.DemoJudgeModel())],
        tools=script.TOOLS,
    )

    async def opening(context: Context, app: ResilientApp) -> None:
        for task in (script.TERMS, script.REMINDERS, script.TESTS):
            await context.engine.run(task, workspace)
        model.seconds_a_word = seconds_a_word
        submit = partial(context.engine.submit, script.RECONCILE, workspace)
        if run := await start_run(app, context, submit):
            app.post_message(RunChosen(run.id))

    return Workbench(workspace, home, open_engine, banner=BANNER, opening=opening)
