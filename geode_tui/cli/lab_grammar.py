"""The arguments of `geode-tui lab`."""

from geode_tui.cli.grammar import Group


def add_commands(lab: Group) -> None:
    pass
