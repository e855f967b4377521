"""Where learning joins daily work. Every start imports this, so the rest loads on first use."""

from engine.base.errors import UsageError
from engine.base.redaction import Redactor
from engine.config.settings import Settings
from engine.ledger.ledger import Ledger
from engine.records.events import Briefed, Noted, Reviewed
from engine.records.runs import Run


def check_method(settings: Settings) -> None:
    if settings.learning and not _has_usual_method(settings):
        from engine.learning.loading import load_method

        load_method(settings.learning_method)


def _has_usual_method(settings: Settings) -> bool:
    return bool(settings.learning_method == Settings.model_fields["learning_method"].default)


def brief(
    ledger: Ledger, run: Run, settings: Settings, briefing: Briefed, window: int, redact: Redactor
) -> Briefed:
    """Add what earlier reviews in the run's workspace have taught."""
    if _has_usual_method(settings) and ledger.cases.of(run.workspace).is_empty():
        return briefing
    from engine.learning.briefing import with_cases

    return with_cases(ledger, run, settings, briefing, window, redact)


def check_remembering(settings: Settings, review: Reviewed) -> None:
    """Refuse to remember what no later task would be told."""
    if review.remember and not review.note.strip():
        raise UsageError("There is nothing to remember. Give a reason too.")
    if review.remember and not settings.learning:
        raise UsageError("Learning is off, so nothing is remembered. Run `geode-tui learn on`.")


def learn(ledger: Ledger, run: Run, review: Reviewed) -> None:
    """Make a case of a person's decision. The decision stands even if that cannot be done."""
    from engine.learning.capture import capture

    try:
        with ledger.savepoint():
            capture(ledger, run, review)
    except Exception as error:  # noqa: BLE001 - the decision matters more than its case
        ledger.record(run.id, Noted(f"Nothing was learned from this review: {error}"))
