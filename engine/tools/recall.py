"""Brings back a result that was clipped or compacted away."""

from engine.base.errors import ToolError
from engine.tools.paging import page
from engine.tools.tool import ToolContext, ToolResult, tool


@tool
def read_observation(
    context: ToolContext, number: int, line: int = 1, column: int = 1
) -> ToolResult:
    """Show an earlier tool result in full, a page at a time."""
    if (seen := next((o for o in context.observations if o.number == number), None)) is None:
        raise ToolError(f"There is no observation {number}.")
    # The original is the evidence. A copy would shed its marks, such as that it failed.
    return ToolResult(page(seen.output, context.page_characters, line, column), source="recall")
