"""What every command shares: an open engine, and printing."""

import asyncio
import json
import shutil
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Coroutine, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any

from engine.base.errors import LedgerError
from engine.base.text import printable
from engine.config.settings import Settings
from engine.core import Engine
from geode_tui.cli.grammar import setting_flags

if TYPE_CHECKING:
    from geode_tui.views.rows import Row

_STYLES = {
    "title": "bold cyan",
    "strong": "bold",
    "em": "italic",
    "dim": "dim",
    "faint": "dim",
    "code": "cyan",
    "accent": "cyan",
    "good": "green",
    "added": "green",
    "warn": "yellow",
    "bad": "red",
    "removed": "red",
    "seen": "underline",
    "request": "underline italic yellow",
    "unseen": "reverse bold red",
}


def command(
    function: Callable[[Engine, Namespace], Coroutine[Any, Any, int | None]],
) -> Callable[[Namespace], int]:
    """Give a command an engine, and close it however the command ends."""

    async def with_engine(arguments: Namespace) -> int:
        asyncio.get_running_loop().set_exception_handler(_report_once)
        async with Engine(Settings.load(None, **setting_flags(arguments))) as engine:
            for ending in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(ending, engine.interrupt)
            return await function(engine, arguments) or 0

    @wraps(function)
    def run(arguments: Namespace) -> int:
        return asyncio.run(with_engine(arguments))

    return run


def _report_once(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A ledger that fails a command also fails its tidying up, and the command has said why."""
    if not isinstance(context.get("exception"), LedgerError):
        loop.default_exception_handler(context)


def say(text: str) -> None:
    sys.stdout.write(f"{printable(text)}\n")


def remark(text: str) -> None:
    """For the person, not for a pipe."""
    sys.stderr.write(f"{printable(text)}\n")


def say_json(value: object) -> None:
    sys.stdout.write(f"{json.dumps(value, indent=2)}\n")


def width() -> int:
    return shutil.get_terminal_size().columns


def say_rows(rows: "Iterable[Row]") -> None:
    if not sys.stdout.isatty():
        sys.stdout.writelines(f"{row.text.rstrip()}\n" for row in rows)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for row in rows:
        styled = (
            (text, " ".join(_STYLES.get(r, "") for r in roles.split())) for text, roles in row.spans
        )
        console.print(
            Text.assemble(*styled), no_wrap=row.clip, overflow="ellipsis" if row.clip else "fold"
        )
