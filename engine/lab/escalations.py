"""How often the cascade has really passed a verdict on, from the working ledger."""

import json
from collections import Counter
from dataclasses import asdict

from engine.home import Home
from engine.lab.history import JUDGE_ASKED
from engine.lab.metrics import Figures, share
from engine.lab.thresholds import Threshold, frozen_thresholds
from engine.ledger.queries import Queries

_VERDICTS = f"""
SELECT verdicts.run_id, purpose, probabilities
FROM verdicts JOIN events ON events.id = verdicts.event_id JOIN runs ON runs.id = verdicts.run_id
WHERE purpose IN ('verdict', 'escalated') AND events.at >= ? AND {JUDGE_ASKED} = ?
  AND (purpose = 'escalated'
       OR lower(coalesce(json_extract(options, '$.judgment_engine'), 'cascade')) = 'cascade')
"""


def escalations(ledger: Queries, home: Home) -> list[Figures]:
    """Each frozen threshold, with what has become of its judge's verdicts since."""
    return [asdict(frozen) | _counts(ledger, frozen) for frozen in frozen_thresholds(home).values()]


def _counts(ledger: Queries, frozen: Threshold) -> Figures:
    fates = []
    for row in ledger.db.rows(_VERDICTS, [frozen.frozen_at, frozen.judge]):
        table = json.loads(row["probabilities"])
        fate = "failed" if not table else "stood" if frozen.stands(table) else "no cascade"
        fates.append((row["run_id"], "escalated" if row["purpose"] == "escalated" else fate))
    # A doubtful verdict that was not passed on shows that its run had no cascade.
    without = {run_id for run_id, fate in fates if fate == "no cascade"}
    counts = Counter(fate for run, fate in fates if run not in without or fate == "escalated")
    return {
        **{fate: counts[fate] for fate in ("stood", "escalated", "failed")},
        "escalation_rate": share(counts["escalated"], counts.total()),
    }
