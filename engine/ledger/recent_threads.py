"""The threads that a person has been working on, for a list beside the conversation."""

from functools import partial

from engine.base.text import well_formed
from engine.ledger.best_of import STANDS_FOR_ITS_TASK
from engine.ledger.connection import LedgerFile
from engine.ledger.rows import build, readable
from engine.records.runs import RecentThread

_QUERY = f"""
WITH RECURSIVE latest AS (
    SELECT * FROM (
        SELECT position FROM runs INDEXED BY runs_for_filters
        WHERE workspace = ?1 AND agent = ''
            AND (status IN ('held', 'waiting') OR schedule_id IS NULL)
            AND NOT EXISTS (SELECT 1 FROM runs AS later WHERE later.parent_id = runs.id)
            AND {STANDS_FOR_ITS_TASK}
        ORDER BY position DESC LIMIT ?2)
    UNION SELECT position FROM runs WHERE status IN ('queued', 'running') AND agent = ''
), chain (latest, parent_id, position) AS (
    SELECT position, parent_id, position FROM runs WHERE position IN latest
    UNION ALL
    SELECT chain.latest, runs.parent_id, runs.position FROM chain JOIN runs ON id = chain.parent_id
)
SELECT run.id, run.status, run.not_done, run.unread, run.updated_at, run.workspace,
    substr(first.request, 1, 300) AS title
FROM chain JOIN runs AS run ON run.position = chain.latest
    JOIN runs AS first ON first.position = chain.position
WHERE chain.parent_id IS NULL
ORDER BY first.position DESC, run.position DESC
"""


def recent_threads(file: LedgerFile, workspace: str, limit: int) -> list[RecentThread]:
    """A folder's threads, and any that is running elsewhere, the last one started first.

    A schedule's run is listed only while it runs or needs a person, or they would fill the list.
    Another agent's turn is no thread of ours.
    """
    return readable(
        file.rows(_QUERY, [well_formed(workspace), limit]), partial(build, RecentThread)
    )
