"""`geode-tui doctor`."""

from engine.core import Engine
from engine.doctor import examine
from geode_tui.cli.console import say_json, say_rows, with_engine
from geode_tui.cli.options import json_option, setting_options
from geode_tui.cli.parsing import command
from geode_tui.views.rows import row

_SIGNS = {"ok": ("✓", "good"), "warning": ("~", "warn"), "problem": ("✗", "bad")}


@command
@json_option
@setting_options()
@with_engine
async def doctor(engine: Engine, as_json: bool) -> int:
    findings = []
    async for finding in examine(engine):
        findings.append(finding)
        if not as_json:
            say_rows(
                [row(_SIGNS[finding.state], (f" {finding.subject:<8}", "strong"), finding.detail)]
            )
    if as_json:
        say_json([vars(finding) for finding in findings])
    return int(any(finding.state == "problem" for finding in findings))
