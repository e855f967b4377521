"""What the ledger knows of the attempts that were made side by side at one task."""

from engine.ledger.connection import LedgerFile

BEST_FIRST = """
    CASE status WHEN 'delivered' THEN 0 WHEN 'undone' THEN 0 WHEN 'waiting' THEN 1
                WHEN 'queued' THEN 2 WHEN 'running' THEN 2 WHEN 'held' THEN 3 ELSE 4 END,
    outcome IS NOT 'supported', rank IS NULL, rank, not_done IS NOT NULL, position"""
"""An attempt that was taken; one that asks; one at work; and then the held ones, by their rank."""

STANDS_FOR_ITS_TASK = f"""(runs.best_of IS NULL OR runs.id = (
    SELECT id FROM runs AS attempt WHERE attempt.best_of = runs.best_of
    ORDER BY {BEST_FIRST} LIMIT 1))"""


class AttemptTable:
    """Queries about the runs that share a `best_of`, which is the id of the first of them."""

    def __init__(self, db: LedgerFile) -> None:
        self._db = db

    def ids(self, best_of: str) -> list[str]:
        """The first is the one that stands for the task."""
        sql = f"SELECT id FROM runs WHERE best_of = ? ORDER BY {BEST_FIRST}"
        return self._db.values(sql, [best_of])

    def last_fresh_start(self, best_of: str) -> int:
        """The event at which a person last gave one of them its caps afresh, or 0."""
        sql = """SELECT coalesce(max(id), 0) FROM events
                 WHERE run_id IN (SELECT id FROM runs WHERE best_of = ?)
                   AND kind = 'StatusChanged' AND json_valid(data)
                   AND json_extract(data, '$.status') = 'queued'
                   AND json_extract(data, '$.previous') IN ('held', 'failed')"""
        return int(self._db.values(sql, [best_of])[0])
