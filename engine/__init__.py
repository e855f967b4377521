"""The geode-tui engine: an agent loop whose answers are judged, held or delivered, and recorded.

docs/reference/python.md shows how to use it. Names load on first use, which keeps start-up short.
"""

from typing import TYPE_CHECKING

from engine.base.lazy import load_on_use

if TYPE_CHECKING:
    from engine.base.errors import GeodeError as GeodeError
    from engine.base.home import Home as Home
    from engine.config.settings import Settings as Settings
    from engine.core import Engine as Engine
    from engine.judging.llm_judge import LlmJudge as LlmJudge
    from engine.loop.policy import Decision as Decision
    from engine.records.events import Progress as Progress
    from engine.records.events import Recorded as Recorded
    from engine.records.model import Model as Model
    from engine.records.model import Reply as Reply
    from engine.records.model import ToolCall as ToolCall
    from engine.records.runs import Run as Run
    from engine.records.runs import Status as Status
    from engine.tools.tool import ToolContext as ToolContext
    from engine.tools.tool import ToolResult as ToolResult
    from engine.tools.tool import tool as tool
    from engine.tools.traits import Traits as Traits

_MODULES = {
    "Decision": "loop.policy",
    "Engine": "core",
    "GeodeError": "base.errors",
    "Home": "base.home",
    "LlmJudge": "judging.llm_judge",
    "Model": "records.model",
    "Progress": "records.events",
    "Recorded": "records.events",
    "Reply": "records.model",
    "Run": "records.runs",
    "Settings": "config.settings",
    "Status": "records.runs",
    "ToolCall": "records.model",
    "ToolContext": "tools.tool",
    "ToolResult": "tools.tool",
    "Traits": "tools.traits",
    "tool": "tools.tool",
}
__all__ = list(_MODULES)
__getattr__ = load_on_use(__name__, _MODULES)
