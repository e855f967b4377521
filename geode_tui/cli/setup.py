"""Commands that need no ledger."""

import asyncio
import sys
from argparse import Namespace

from engine.base.errors import Refused
from engine.base.home import Home
from engine.base.text import byte_size, printable


def version(arguments: Namespace) -> int:
    from importlib.metadata import version

    sys.stdout.write(f"geode-tui {version('geode-tui')}\n")
    return 0


def download(arguments: Namespace) -> int:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    from engine.adapters import downloads
    from engine.config.providers import DEFAULT_CHAT_MODEL

    home, spec = Home.default(), (arguments.spec or DEFAULT_CHAT_MODEL).removeprefix("embedded:")
    if (path := downloads.local_path(spec, home)) is None:
        size = asyncio.run(downloads.download_size(spec, home))
        sys.stderr.write(printable(f"{spec} is {byte_size(size)}, from Hugging Face.\n"))
        if not (arguments.yes or (sys.stdin.isatty() and _agrees())):
            raise Refused("Nothing was downloaded. Pass --yes to go ahead.")
        columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
        with Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task("", total=size)
            path = asyncio.run(
                downloads.download(spec, home, lambda done, _: bar.update(task, completed=done))
            )
    sys.stdout.write(printable(f"{path}\n"))
    return 0


def _agrees() -> bool:
    sys.stderr.write("Download it? [y/N] ")
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower() in ("y", "yes")
