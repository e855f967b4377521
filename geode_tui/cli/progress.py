"""Long, resumable work on the command line: asking first, showing progress, and stopping."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from engine.base.errors import GeodeError, LimitReached, ModelError, Refused
from engine.judging.estimates import THIS_MACHINE, Estimate
from geode_tui.views.rows import literal

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def confirm_sending(estimates: Iterable[Estimate], *, yes: bool) -> None:
    """Refuse to go on if anything would leave this machine, unless the person agrees."""
    leaves_this_machine = any(each.calls and each.place != THIS_MACHINE for each in estimates)
    if leaves_this_machine and not (yes or agrees()):
        raise Refused("Nothing was sent. Pass --yes to go ahead.")


def agrees() -> bool:
    if not sys.stdin.isatty():
        return False
    sys.stderr.write("Go ahead? [y/N] ")
    sys.stderr.flush()
    # asyncio's own handler would leave Ctrl+C waiting for the end of the line.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@contextmanager
def progress_bar(title: str = "", total: int | None = None) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes the number done and the total. Only a terminal shows the bar."""
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(literal(title), total=total)
        yield lambda done, total: bar.update(task, completed=done, total=total)


async def until_stopped(work: Coroutine[Any, Any, object], how_to_resume: str) -> None:
    """Do the work. If a signal, a cap or the model stops it, the error says how to resume."""
    loop, task = asyncio.get_running_loop(), asyncio.create_task(work)
    for ending in _ENDINGS:
        loop.add_signal_handler(ending, task.cancel)
    await asyncio.wait([task])
    for ending in _ENDINGS:
        loop.remove_signal_handler(ending)
    if task.cancelled():
        raise Refused(f"Stopped. {how_to_resume}")
    try:
        await task
    except (LimitReached, ModelError) as error:
        raise GeodeError(f"{error} {how_to_resume}") from error
