"""Brings back a result that was clipped or compacted away."""

from engine.base.errors import ToolError
from engine.tools.paging import page
from engine.tools.tool import ToolContext, ToolResult, tool
from engine.tools.traits import Traits


@tool(traits=Traits(activity="read", reads="nothing", writes="nothing", asks=False))
def read_observation(
    context: ToolContext, number: int, line: int = 1, column: int = 1
) -> ToolResult:
    """Show an earlier tool result in full, a page at a time."""
    seen = next((one for one in context.observations if one.number == number), None)
    if seen is None:
        raise ToolError(f"There is no observation {number}.")
    # The original is the evidence. A copy would lose its marks, such as that it failed.
    return ToolResult(page(seen.output, context.page_characters, line, column), source="recall")
