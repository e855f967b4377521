"""Rewrites the reference tables in the manual from the code: python -m docs.generate"""

import argparse
import json
import re
from pathlib import Path

from engine.config.settings import Settings
from geode_tui.cli.commands import build_parser
from geode_tui.workbench.actions import ACTIONS, SCOPE_TITLES, keys_of

GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def settings():
    def default(field):
        plain = isinstance(field.default, str | int | float)
        return f"`{json.dumps(field.default)}`" if plain else ""

    rows = ([f"`{n}`", default(f), f.description] for n, f in Settings.model_fields.items())
    return table(["Setting", "Default", "Meaning"], rows)


def keys():
    def row(action):
        pressed = ", ".join(f"`{key}`" for key in keys_of(action.name, {}))
        return [pressed or "palette", action.help, f"`{action.name}`"]

    return "\n".join(
        f"## {title}\n\n"
        + table(["Keys", "Does", "Name"], (row(a) for a in ACTIONS if a.scope == scope))
        for scope, title in SCOPE_TITLES.items()
    )


def commands():
    def leaves(parser):
        groups = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
        if not groups:
            named = [
                a.metavar or "/".join(a.choices or [a.dest])
                for a in parser._get_positional_actions()
            ]
            yield [
                f"`{' '.join([parser.prog.removeprefix('geode-tui '), *named])}`",
                parser.description,
            ]
        for group in groups:
            for command in group.choices.values():
                yield from leaves(command)

    return table(["`geode-tui …`", "Does"], leaves(build_parser()))


def pages():
    """Each page's path, and the text that it should have."""
    for make in (settings, keys, commands):
        path = Path(__file__).with_name(f"{make.__name__}.md")
        yield path, GENERATED.sub(lambda _, make=make: make(), path.read_text())


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
