"""What every command shares: an open engine, and printing."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Coroutine, Iterable
from contextlib import closing
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

from engine.base.errors import LedgerError
from engine.base.text import printable
from geode_tui.cli.options import given_settings

if TYPE_CHECKING:
    import asyncio

    from engine.core import Engine
    from engine.ledger.reader import LedgerReader
    from geode_tui.views.rows import Row

Flags = ParamSpec("Flags")

_STYLES = {
    "title": "bold cyan",
    "strong": "bold",
    "em": "italic",
    "dim": "dim",
    "faint": "dim",
    "code": "cyan",
    "keyword": "magenta",
    "name": "cyan",
    "string": "green",
    "number": "yellow",
    "link": "underline",
    "underlined": "underline",
    "struck": "strike",
    "accent": "cyan",
    "good": "green",
    "added": "green",
    "warn": "yellow",
    "bad": "red",
    "removed": "red",
    "unshown": "underline yellow",
    "contradicted": "underline bold red",
}


def with_engine(
    handler: Callable[Concatenate[Engine, Flags], Coroutine[Any, Any, int | None]],
) -> Callable[Flags, int | None]:
    """Run an async handler with an open engine, and close that however the handler ends."""

    import asyncio
    import signal

    from engine.base.home import Home
    from engine.config.live_settings import LiveSettings
    from engine.core import Engine

    async def open_and_handle(*args: Flags.args, **kwargs: Flags.kwargs) -> int | None:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(_report_once)
        async with Engine(LiveSettings(Home.default(), given_settings())) as engine:
            for ending in (signal.SIGTERM, signal.SIGHUP):
                loop.add_signal_handler(ending, engine.interrupt)
            return await handler(engine, *args, **kwargs)

    @wraps(handler)
    def run(*args: Flags.args, **kwargs: Flags.kwargs) -> int | None:
        return asyncio.run(open_and_handle(*args, **kwargs))

    return run


def with_ledger(handler: Callable[Concatenate[LedgerReader, Flags], None]) -> Callable[Flags, None]:
    """Run a handler that only reads the ledger. Importing the engine would double its time."""

    @wraps(handler)
    def run(*args: Flags.args, **kwargs: Flags.kwargs) -> None:
        from engine.base.home import Home
        from engine.ledger.connection import LedgerFile
        from engine.ledger.reader import LedgerReader

        with closing(LedgerFile(Home.default().ledger)) as file:
            reader = LedgerReader(file)
            if reader.has_work_in_hand():
                with_engine(_recover)()
            handler(reader, *args, **kwargs)

    return run


async def _recover(engine: Engine) -> None:
    """Opening an engine mends whatever dead processes left behind."""


def _report_once(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Skip ledger errors from clean-up tasks: the command has already reported the cause."""
    if not isinstance(context.get("exception"), LedgerError):
        loop.default_exception_handler(context)


def say(text: str) -> None:
    sys.stdout.write(f"{printable(text)}\n")


def remark(text: str) -> None:
    """Write to standard error, so that the person sees it and a pipe does not."""
    sys.stderr.write(f"{printable(text)}\n")


def say_json(value: object) -> None:
    sys.stdout.write(f"{json.dumps(value, indent=2)}\n")


def width() -> int:
    import shutil

    return shutil.get_terminal_size().columns


def say_rows(rows: Iterable[Row]) -> None:
    if not sys.stdout.isatty():
        sys.stdout.writelines(f"{row.text.rstrip()}\n" for row in rows)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for row in rows:
        styled = [(text, _style(roles)) for text, roles in row.spans]
        console.print(
            Text.assemble(*styled), no_wrap=row.clip, overflow="ellipsis" if row.clip else "fold"
        )


def _style(roles: str) -> str:
    return " ".join(_STYLES.get(role, "") for role in roles.split())
