"""The parts that commands are declared with."""

import argparse
from typing import Any

from geode_tui.setting_flags import SETTING_FLAGS

Parser = argparse.ArgumentParser


class Group:
    """The commands under one name. `module` has a function for each."""

    def __init__(self, parser: Parser, module: str, *, required: bool = True) -> None:
        self._commands = parser.add_subparsers(metavar="COMMAND", required=required)
        self._module = module

    def add(
        self, usage: str, summary: str, function: str = "", *, json: bool = True, **kinds: Any
    ) -> Parser:
        """`usage` is the name and the positional arguments, such as `show ID`."""
        name, *positionals = usage.split()
        parser = self._commands.add_parser(name, help=summary, description=summary)
        parser.set_defaults(handler=function or f"{self._module}.{name}")
        for positional in positionals:
            parser.add_argument(positional.lower(), metavar=positional, **kinds)
        if json:
            parser.add_argument("--json", action="store_true", help="print the result as JSON")
        return parser

    def group(self, name: str, summary: str) -> "Group":
        return Group(self._commands.add_parser(name, help=summary, description=summary), name)


def add_workspace(parser: Parser) -> None:
    parser.add_argument(
        "--workspace", default=argparse.SUPPRESS, metavar="DIR", help="default: this folder"
    )


def add_settings(parser: Parser, *only: str) -> Parser:
    """`only` names those that the command heeds, if that is not all of them."""
    group = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS)
    for name in only or SETTING_FLAGS:
        group.add_argument(f"--{name.replace('_', '-')}", metavar=SETTING_FLAGS[name])
    return parser


def setting_flags(arguments: argparse.Namespace) -> dict[str, str]:
    return {name: value for name, value in vars(arguments).items() if name in SETTING_FLAGS}
