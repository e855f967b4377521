"""`geode-tui permissions`: standing answers."""

import click

from engine.core import Engine
from geode_tui.cli.console import remark, say_json, say_rows, with_engine
from geode_tui.cli.options import (
    json_option,
)
from geode_tui.cli.parsing import Group
from geode_tui.views.overview import rule_row

permissions = Group()


@permissions.command("list")
@json_option
@with_engine
async def listing(engine: Engine, as_json: bool) -> None:
    """Show the rules."""
    rules = engine.ledger.rules()
    if as_json:
        say_json([vars(rule) for rule in rules])
    elif rules:
        say_rows(map(rule_row, rules))
    else:
        remark("There are no standing rules.")


@permissions.command()
@click.argument("rule", type=int)
@json_option
@with_engine
async def revoke(engine: Engine, rule: int, as_json: bool) -> None:
    """Remove a rule."""
    engine.ledger.revoke_rule(rule)
    if as_json:
        say_json({"revoked": rule})
    else:
        remark(f"Rule {rule} is revoked.")
