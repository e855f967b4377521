"""`geode-tui doctor`."""

from argparse import Namespace

from engine.core import Engine
from engine.doctor import examine
from geode_tui.cli.console import command, say_json, say_rows
from geode_tui.views.rows import row

_SIGNS = {"ok": ("✓", "good"), "warning": ("~", "warn"), "problem": ("✗", "bad")}


@command
async def doctor(engine: Engine, arguments: Namespace) -> int:
    findings = []
    async for finding in examine(engine):
        findings.append(finding)
        if not arguments.json:
            say_rows(
                [row(_SIGNS[finding.state], (f" {finding.subject:<8}", "strong"), finding.detail)]
            )
    if arguments.json:
        say_json([vars(finding) for finding in findings])
    return int(any(finding.state == "problem" for finding in findings))
