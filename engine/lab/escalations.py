"""How often the cascade has really passed a verdict on, from the working ledger."""

from dataclasses import asdict

from engine.base.home import Home
from engine.judging.thresholds import Threshold, frozen_thresholds
from engine.lab.metrics import Figures, share
from engine.ledger.reader import LedgerReader


def escalations(ledger: LedgerReader, home: Home) -> list[Figures]:
    """Each frozen threshold, with what has become of its judge's verdicts since."""
    return [asdict(frozen) | _counts(ledger, frozen) for frozen in frozen_thresholds(home).values()]


def _counts(ledger: LedgerReader, frozen: Threshold) -> Figures:
    counts = ledger.history.cascade_fates(frozen.judge, since=frozen.frozen_at)
    return {
        **{fate: counts[fate] for fate in ("stood", "escalated", "failed")},
        "escalation_rate": share(counts["escalated"], counts.total()),
    }
