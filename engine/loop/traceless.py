"""Runs a hook or a check on the draft, and keeps nothing that it wrote."""

import asyncio
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.tools.shell import run_command
from engine.tools.tool import ToolContext
from engine.workspace.draft import Draft
from engine.workspace.store import save_byproducts

if TYPE_CHECKING:
    from engine.workspace.sandbox.process import CommandResult


async def run_without_trace(
    context: ToolContext, command: str, stdin: bytes = b"", timeout: float | None = None
) -> "CommandResult":
    """Discarding a command's changes leaves what it wrote to ignored paths, which holds a run."""
    earlier = set(context.draft.byproducts())
    try:
        return await run_command(context, command, stdin=stdin, keep_changes=False, timeout=timeout)
    finally:
        if new := set(context.draft.byproducts()) - earlier:
            await asyncio.to_thread(_drop_byproducts, context.draft, new)


def _drop_byproducts(draft: Draft, names: set[str]) -> None:
    for name in names:
        # Removing a path that the user has too would be a change, so that one is only unlisted.
        if not os.path.lexists(draft.root / name):
            with suppress(ToolError):
                draft.remove(name.rstrip("/"))
    kept = {name: at for name, at in draft.byproduct_times.items() if name not in names}
    save_byproducts(draft.store, kept)
    draft.reload()
