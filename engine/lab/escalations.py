"""How often the cascade has really passed a verdict on, from the working ledger."""

from collections import Counter
from dataclasses import asdict

from engine.base.home import Home
from engine.judging.thresholds import Threshold, frozen_thresholds
from engine.lab.history import JUDGE_ASKED
from engine.lab.metrics import Figures, share
from engine.ledger.queries import Queries

_FATES = f"""
SELECT CASE WHEN purpose = 'escalated' THEN 'escalated'
            WHEN outcome = 'verification_error' THEN 'failed' ELSE 'stood' END
FROM verdicts JOIN events ON events.id = verdicts.event_id
WHERE in_cascade AND events.at >= ? AND {JUDGE_ASKED} = ?
"""


def escalations(ledger: Queries, home: Home) -> list[Figures]:
    """Each frozen threshold, with what has become of its judge's verdicts since."""
    return [asdict(frozen) | _counts(ledger, frozen) for frozen in frozen_thresholds(home).values()]


def _counts(ledger: Queries, frozen: Threshold) -> Figures:
    counts = Counter(ledger.db.values(_FATES, [frozen.frozen_at, frozen.judge]))
    return {
        **{fate: counts[fate] for fate in ("stood", "escalated", "failed")},
        "escalation_rate": share(counts["escalated"], counts.total()),
    }
