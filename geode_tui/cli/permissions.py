"""`geode-tui permissions`: standing answers."""

from argparse import Namespace

from engine.core import Engine
from geode_tui.cli.console import command, remark, say_json, say_rows
from geode_tui.views.overview import rule_row


@command
async def listing(engine: Engine, arguments: Namespace) -> None:
    rules = engine.ledger.rules()
    if arguments.json:
        say_json([vars(rule) for rule in rules])
    elif rules:
        say_rows(map(rule_row, rules))
    else:
        remark("There are no standing rules.")


@command
async def revoke(engine: Engine, arguments: Namespace) -> None:
    engine.ledger.revoke_rule(arguments.rule)
    if arguments.json:
        say_json({"revoked": arguments.rule})
    else:
        remark(f"Rule {arguments.rule} is revoked.")
