"""Learning from experience, under ServeLearnBench's names. See docs/reference/learning.md.

Names load on first use, which keeps start-up short.
"""

from typing import TYPE_CHECKING

from engine.base.lazy import load_on_use

if TYPE_CHECKING:
    from engine.learning.baselines import RAG as RAG
    from engine.learning.baselines import Blind as Blind
    from engine.learning.baselines import Oracle as Oracle
    from engine.learning.lessons import Lessons as Lessons
    from engine.learning.loading import METHODS as METHODS
    from engine.learning.method import EpisodeResult as EpisodeResult
    from engine.learning.method import Method as Method
    from engine.learning.method import Task as Task
    from engine.learning.method import score_line as score_line
    from engine.learning.method import strip_timestamp as strip_timestamp
    from engine.learning.results import read_rows as read_rows
    from engine.learning.scores import setting_scores as setting_scores
    from engine.learning.scores import summarize as summarize

_MODULES = {
    **dict.fromkeys(("Method", "EpisodeResult", "Task", "score_line", "strip_timestamp"), "method"),
    **dict.fromkeys(("Blind", "Oracle", "RAG"), "baselines"),
    **dict.fromkeys(("setting_scores", "summarize"), "scores"),
    "Lessons": "lessons",
    "METHODS": "loading",
    "read_rows": "results",
}
__all__ = list(_MODULES)
__getattr__ = load_on_use(__name__, _MODULES)
