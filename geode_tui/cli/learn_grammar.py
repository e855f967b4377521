"""The arguments of `geode-tui learn`."""

from geode_tui.cli.grammar import Group


def add_commands(learn: Group) -> None:
    pass
