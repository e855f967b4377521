"""Rewrites the reference tables in the manual from the code: python -m docs.generate"""

import json
import re
from pathlib import Path

import click

from engine.config.settings import Settings
from geode_tui.cli.commands import root
from geode_tui.cli.parsing import LazyCommand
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


def every_command(group=root, names=()):
    """Each command that can be run, with the words that name it."""
    for name, listed in group.commands.items():
        command = listed.load() if isinstance(listed, LazyCommand) else listed
        if isinstance(command, click.Group):
            yield from every_command(command, (*names, name))
        else:
            yield (*names, name), command


def commands():
    def row(names, command):
        _, *arguments = command.collect_usage_pieces(click.Context(command))  # after [OPTIONS]
        usage = " ".join([*names, *arguments]).replace("|", "/")
        return [f"`{usage}`", command.help.partition("\n")[0]]

    return table(["`geode-tui …`", "Does"], (row(*found) for found in every_command()))


def pages():
    """Each page's path, and the text that it should have."""
    for make in (settings, keys, commands):
        path = Path(__file__).parent / "reference" / f"{make.__name__}.md"
        yield path, GENERATED.sub(lambda _, make=make: make(), path.read_text())


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
