"""What the ledger knows of other agents' turns."""

from engine.ledger.connection import LedgerFile


class AgentTurnTable:
    """Queries by a run's `agent_turn`: the agent's id for its session, a slash, and ours for it.

    A turn has one run, unless another hook sent it back after ours had let it end.
    """

    def __init__(self, db: LedgerFile) -> None:
        self._db = db

    def latest(self, session: str) -> str | None:
        sql = """SELECT agent_turn FROM runs WHERE agent_turn > ?1 || '/' AND agent_turn < ?1 || '0'
                 ORDER BY position DESC LIMIT 1"""  # '0' is the character after '/'
        return next(iter(self._db.values(sql, [session])), None)

    def last_run(self, turn: str) -> str:
        sql = "SELECT id FROM runs WHERE agent_turn = ? ORDER BY position DESC LIMIT 1"
        return str(self._db.values(sql, [turn])[0])

    def repairs(self, turn: str) -> int:
        """How often we have sent it back."""
        sql = """SELECT count(*) FROM runs JOIN events ON run_id = runs.id
                 WHERE agent_turn = ? AND kind = 'FeedbackGiven'"""
        return int(self._db.values(sql, [turn])[0])
