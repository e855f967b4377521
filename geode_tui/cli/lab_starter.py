"""`geode-tui lab starter`, which needs neither the engine nor the statistics."""

import sys

import click

from engine.lab.starter import starter_text
from geode_tui.cli.parsing import command


@command
@click.option(
    "--clusters", type=click.IntRange(1, 10_000), default=20, show_default=True, metavar="N"
)
@click.option("--seed", default=0, show_default=True)
def starter(clusters: int, seed: int) -> None:
    sys.stdout.write(starter_text(clusters, seed))
