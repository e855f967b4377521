"""`geode-tui download`."""

import asyncio
import sys

import click

from engine.base.errors import Refused
from engine.base.home import Home
from engine.base.text import byte_size, printable
from geode_tui.cli.parsing import command


@command
@click.argument("spec", required=False, metavar="[REPO/FILE]")
@click.option("--yes", is_flag=True, help="Do not ask after showing the size.")
def download(spec: str | None, yes: bool) -> None:
    """With no REPO/FILE, fetches the default chat model."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    from engine.adapters import downloads
    from engine.config.providers import DEFAULT_CHAT_MODEL

    home, spec = Home.default(), (spec or DEFAULT_CHAT_MODEL).removeprefix("embedded:")
    path = downloads.local_path(spec, home)
    if path is None:
        size = asyncio.run(downloads.download_size(spec, home))
        sys.stderr.write(printable(f"{spec} is {byte_size(size)}, from Hugging Face.\n"))
        if not (yes or (sys.stdin.isatty() and _agrees())):
            raise Refused("Nothing was downloaded. Pass --yes to go ahead.")
        columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
        with Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task("", total=size)
            path = asyncio.run(
                downloads.download(spec, home, lambda done, _: bar.update(task, completed=done))
            )
    sys.stdout.write(printable(f"{path}\n"))


def _agrees() -> bool:
    sys.stderr.write("Download it? [y/N] ")
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower() in ("y", "yes")
