"""Asks a chat model again after a fault that may pass."""

import asyncio
from collections.abc import Awaitable, Callable

from engine.base.errors import ModelError, TransientError
from engine.records.model import Model, ModelRequest, OnText, Reply

RETRY_WAITS = (0.5, 2.0, 5.0)
LONGEST_RETRY_WAIT = 120.0


async def complete_with_retries(
    model: Model,
    request: ModelRequest,
    on_text: OnText = lambda text: None,
    on_retry: Callable[[str, float], Awaitable[None]] | None = None,
) -> Reply:
    for usual_wait in RETRY_WAITS:
        try:
            return await model.complete(request, on_text)
        except TransientError as fault:
            wait = usual_wait if fault.wait is None else fault.wait
            if wait > LONGEST_RETRY_WAIT:
                message = f"{fault} The server asks for a wait of {wait:.0f} s; try again then."
                raise ModelError(message, body=fault.body) from fault
            if on_retry:
                await on_retry(str(fault), wait)
            await asyncio.sleep(wait)
    return await model.complete(request, on_text)
