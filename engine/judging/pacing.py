"""How many calls a judge gets at once, and how fast."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

MOST_OUTAGES_IN_A_ROW = 5
HOW_TO_RESUME = "The answers so far are kept, and running it again resumes."

T = TypeVar("T")


class RateLimit:
    """Lets at most `calls` calls start in any `seconds`. The default sets no limit."""

    def __init__(self, calls: int = 1, seconds: float = 0.0) -> None:
        self._seconds = seconds
        self._starts: deque[float] = deque(maxlen=calls)
        self._paused_until = 0.0
        self._line = asyncio.Lock()

    async def take_turn(self) -> None:
        async with self._line:
            while (wait := self._next_start() - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self._starts.append(time.monotonic())

    def pause(self, seconds: float) -> None:
        """Hold back every call, because the server has asked for that."""
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _next_start(self) -> float:
        if len(self._starts) != self._starts.maxlen:
            return self._paused_until
        return max(self._paused_until, self._starts[0] + self._seconds)


async def side_by_side(
    items: Iterable[T],
    work: Callable[[T], Awaitable[None]],
    at_once: int,
    must_stop: Callable[[], bool],
) -> None:
    """Work on the items in order, several at once. After `must_stop`, what has begun finishes."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            if must_stop():
                return
            await work(item)

    workers = [asyncio.create_task(worker()) for _ in range(at_once)]
    try:
        await asyncio.gather(*workers)
    finally:
        for each in workers:
            each.cancel()
