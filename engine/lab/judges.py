"""The product's own judges, opened for the lab, with where their calls go and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.base.errors import UsageError
from engine.base.text import shorten
from engine.config.providers import decision_provider_names
from engine.config.settings import Settings
from engine.judging.decision_judge import DecisionJudge
from engine.judging.estimates import destination, likely_cost
from engine.judging.judge import Judge

if TYPE_CHECKING:
    from engine.core import Engine


@dataclass(frozen=True)
class LabJudge:
    """A judge under test, with its name and destination redacted for the lab's files."""

    judge: Judge
    name: str
    place: str
    """Where the states are sent."""
    settings: Settings

    @property
    def tolerance(self) -> float | None:
        return self.judge.tolerance if isinstance(self.judge, DecisionJudge) else None

    def cost(self, calls: int, tokens: int) -> float | None:
        """An estimate in dollars, or None if the price is unknown."""
        return likely_cost(self.judge, self.settings, calls, tokens)


def open_lab_judges(
    engine: "Engine", settings: Settings, names: Sequence[str], tolerance: float | None = None
) -> list[LabJudge]:
    """Open each named judge. `tolerance`, if given, replaces a decision model's own."""
    judges = [_open(engine, _settings_for(name.strip(), settings), tolerance) for name in names]
    opened = [judge.name for judge in judges]
    for name in opened:
        if opened.count(name) > 1:
            raise UsageError(f"Two of the judges are {name}. Name each judge once.")
    return judges


def _settings_for(name: str, settings: Settings) -> Settings:
    """The settings, changed so that they choose the judge of that name."""
    word = name.lower()
    if word in ("llm", "jev"):
        return settings.changed(judgment_engine=word)
    if word in decision_provider_names():
        return settings.changed(judgment_engine="jev", jev_provider=word)
    if ":" not in name:
        raise UsageError(
            f"'{shorten(name, 60)}' is not a judge. "
            f"Write llm, jev, {', '.join(decision_provider_names())} or PROVIDER:NAME."
        )
    return settings.changed(judgment_engine="llm", judge_model=name)


def _open(engine: "Engine", settings: Settings, tolerance: float | None) -> LabJudge:
    judge = engine.services.exact_judge(settings)
    if tolerance is not None and isinstance(judge, DecisionJudge):
        judge = replace(judge, tolerance=tolerance)
    redact = engine.redact
    return LabJudge(judge, redact(judge.name), redact(destination(judge, settings)), settings)
