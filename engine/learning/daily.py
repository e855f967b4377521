from engine.events import Briefed, Reviewed
from engine.ledger.ledger import Ledger
from engine.runs import Run
from engine.settings import Settings


def brief(ledger: Ledger, run: Run, settings: Settings, briefing: Briefed, window: int) -> Briefed:
    return briefing


def learn(ledger: Ledger, run: Run, review: Reviewed) -> None:
    pass
