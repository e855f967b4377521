"""`geode-tui check`: judging a saved transcript."""

import asyncio
from pathlib import Path

import click

from engine.base.errors import UsageError
from engine.base.files import typed_path
from engine.base.home import Home
from engine.config.settings import Settings
from engine.other_agents.judging import TurnJudge
from engine.other_agents.saved import read_saved
from engine.records.runs import Run, Status
from engine.runtime.services import Services
from geode_tui.cli.console import remark
from geode_tui.cli.options import (
    PATH,
    given_settings,
    json_option,
    setting_options,
    workspace_option,
)
from geode_tui.cli.parsing import command
from geode_tui.cli.tasks import NEEDS_YOU, NOT_DONE, report
from geode_tui.views import labels


@command
@click.argument("file", type=PATH)
@workspace_option
@json_option
@setting_options()
def check(file: Path, workspace: Path | None, as_json: bool) -> int:
    """FILE is from Claude Code, Codex or `ledger show ID --json`, or is Chat Completions messages.

    The exit codes are those of `run`.
    """
    folder = typed_path(workspace or ".")
    if not folder.is_dir():
        raise UsageError(f"The workspace {folder} is not a folder.")
    run = asyncio.run(_judge(file, folder))
    if run.verdict and not as_json:
        _explain(run)
    report(run, as_json)
    if run.status is Status.DELIVERED:
        return NOT_DONE if run.not_done else 0
    return NEEDS_YOU


async def _judge(file: Path, folder: Path) -> Run:
    agent, recorder = read_saved(file)
    settings, services = Settings.load(None, **given_settings()), Services(Home.default())
    async with TurnJudge(settings, services) as turns:
        services.judge(settings)  # as with `run`, having no judge is an error of the settings
        return (await turns.judge(agent, recorder, folder)).run


def _explain(run: Run) -> None:
    """In CI the ledger is gone with the machine, so the log must say what was wrong."""
    assert run.verdict
    for claim in run.verdict.claims:
        if claim.is_doubtful:
            sign, words, _ = labels.MARKS[claim.mark]
            quote = f' See "{claim.quote}"' if claim.quote else ""
            remark(f"{sign} {words}: {claim.statement.text}{quote}")
    if run.verdict.should_retry and run.verdict.reason:
        remark(f"The judge's reason: {run.verdict.reason}")
