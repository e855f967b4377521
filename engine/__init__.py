"""The geode-tui engine: an agent loop whose answers are judged, held or delivered, and recorded.

docs/python.md shows how to use it. Names load on first use, which keeps start-up short.
"""

from typing import TYPE_CHECKING

from engine.lazy import load_on_use

if TYPE_CHECKING:
    from engine.core import Engine as Engine
    from engine.errors import GeodeError as GeodeError
    from engine.home import Home as Home
    from engine.judging.llm_judge import LlmJudge as LlmJudge
    from engine.model import Model as Model
    from engine.model import Reply as Reply
    from engine.model import ToolCall as ToolCall
    from engine.runs import Run as Run
    from engine.runs import Status as Status
    from engine.settings import Settings as Settings
    from engine.tools.tool import tool as tool

_MODULES = {
    "Engine": "core",
    "GeodeError": "errors",
    "Home": "home",
    "LlmJudge": "judging.llm_judge",
    "Model": "model",
    "Reply": "model",
    "Run": "runs",
    "Settings": "settings",
    "Status": "runs",
    "ToolCall": "model",
    "tool": "tools.tool",
}
__all__ = list(_MODULES)
__getattr__ = load_on_use(__name__, _MODULES)
