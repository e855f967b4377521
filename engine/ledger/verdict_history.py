"""What judges have said in past runs, as the lab reads it."""

import json
from collections import Counter
from collections.abc import Collection

from engine.ledger.connection import Columns, LedgerFile

_JUDGE_ASKED = """CASE WHEN verdicts.route = 'local' AND json_valid(verdicts.judge_input)
    THEN coalesce(json_extract(verdicts.judge_input, '$.model'), verdicts.judge)
    ELSE verdicts.judge END"""
"""A local model's verdict carries the name it was served under; the lab uses the route's name."""

# A run counts if its last answer is the one that was judged: a stopped run may have a later one.
_VERDICTS = f"""
SELECT runs.id AS run_id, status, was_held, approved_at, mark, verdicts.event_id,
       verdicts.attempt, verdicts.outcome, verdicts.route, verdicts.seconds,
       {_JUDGE_ASKED} AS judge,
       verdicts.usage, verdicts.invalid, verdicts.probabilities,
       substr(verdicts.reason, 1, 300) AS reason,
       verdicts.judge_input != '' AS has_input,
       CASE WHEN verdicts.route != 'llm' AND json_valid(verdicts.judge_input)
            THEN coalesce(json_extract(verdicts.judge_input, '$.questions.verdict'),
                          json_extract(verdicts.judge_input, '$.questions[0]')) END AS asked,
       (WITH RECURSIVE thread (parent_id, request) AS (
            SELECT runs.parent_id, runs.request UNION ALL
            SELECT earlier.parent_id, earlier.request
            FROM thread JOIN runs AS earlier ON earlier.id = thread.parent_id)
        SELECT substr(request, 1, 2000) FROM thread WHERE parent_id IS NULL) AS first_request,
       (SELECT data FROM events WHERE run_id = runs.id AND kind = 'Reviewed'
        AND json_valid(data) AND json_extract(data, '$.decision') = 'approved') AS approval
FROM runs
JOIN verdicts AS last ON last.event_id = runs.verdict_id
JOIN verdicts ON verdicts.run_id = runs.id AND verdicts.attempt = last.attempt
WHERE status IN ('held', 'delivered', 'rejected', 'undone') AND ({{condition}})
  AND verdicts.purpose != 'reflection' AND verdicts.route != 'code'
  AND NOT EXISTS (
      SELECT 1 FROM events WHERE run_id = runs.id AND id > runs.verdict_id
      AND kind = 'ModelReplied' AND json_valid(data) AND json_array_length(data, '$.calls') = 0)
ORDER BY runs.position DESC, verdicts.event_id
"""

_FATES = f"""
SELECT CASE WHEN purpose = 'escalated' THEN 'escalated'
            WHEN outcome = 'verification_error' THEN 'failed' ELSE 'stood' END
FROM verdicts JOIN events ON events.id = verdicts.event_id
WHERE in_cascade AND events.at >= ? AND {_JUDGE_ASKED} = ?
"""

_SAW_AN_IMAGE = """
WITH RECURSIVE thread (id) AS (
    SELECT ? UNION SELECT parent_id FROM runs JOIN thread USING (id))
SELECT 1 FROM observations WHERE run_id IN thread AND images != '[]' LIMIT 1
"""


class VerdictHistory:
    """Read-only queries across the verdicts of many runs.

    Those that return rows give one for each verdict on a run's last answer, newest run first.
    """

    def __init__(self, db: LedgerFile) -> None:
        self._db = db

    def of_all_runs(self) -> list[Columns]:
        return self._verdicts("1")

    def of_reviewed_runs(self) -> list[Columns]:
        return self._verdicts("approved_at IS NOT NULL OR mark IS NOT NULL")

    def of_runs(self, run_ids: Collection[str]) -> list[Columns]:
        among = "runs.id IN (SELECT value FROM json_each(?))"
        return self._verdicts(among, json.dumps(list(run_ids)))

    def delivered_unseen(self) -> dict[str, str | None]:
        """The ids of runs that were delivered without being held, each with its mark."""
        rows = self._db.rows("SELECT id, mark FROM runs WHERE delivered_at AND NOT was_held")
        return {row["id"]: row["mark"] for row in rows}

    def cascade_fates(self, judge: str, since: float) -> Counter[str]:
        """How many of a judge's verdicts in a cascade `stood`, were `escalated` or `failed`."""
        return Counter(self._db.values(_FATES, [since, judge]))

    def sent_to_judge(self, event_id: int | None) -> Columns | None:
        """A verdict's `route` and `judge_input`."""
        sql = "SELECT route, judge_input FROM verdicts WHERE event_id = ?"
        return next(iter(self._db.rows(sql, [event_id])), None)

    def thread_has_image(self, run_id: str) -> bool:
        return bool(self._db.rows(_SAW_AN_IMAGE, [run_id]))

    def _verdicts(self, condition: str, *values: str) -> list[Columns]:
        return self._db.rows(_VERDICTS.format(condition=condition), values)
