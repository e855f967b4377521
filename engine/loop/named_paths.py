"""Which of the workspace's paths a call is about."""

import json
from contextlib import suppress

from engine.base.errors import ToolError
from engine.loop.active_run import ActiveRun

PATH_ARGUMENTS = ("path", "source", "destination")


def named_paths(active: ActiveRun, tool_name: str, arguments: str) -> list[str]:
    """The resolved paths among the arguments of a tool that works on the workspace."""
    tool = active.tools.get(tool_name)
    if tool is None or not (tool.traits.reads == "workspace" or tool.traits.writes == "draft"):
        return []
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError):
        return []
    paths = []
    for name in PATH_ARGUMENTS if isinstance(values, dict) else ():
        if isinstance(values.get(name), str):
            with suppress(ToolError, OSError, ValueError):
                paths.append(active.draft.resolve(values[name]))
    return paths
