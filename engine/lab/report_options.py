"""The choices that a report's figures depend on. Every report records them."""

from dataclasses import dataclass
from typing import Literal

from engine.base.errors import UsageError

THRESHOLDS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99, 1.0)
FEWEST_CLUSTERS = 10
FEWEST_ANSWERS = 30
MOST_DRAWS = 20_000


@dataclass(frozen=True)
class ReportOptions:
    """How a report bins, resamples and compares answers."""

    bins: int = 10
    closed: Literal["left", "right"] = "left"
    """The side on which a calibration bin includes its edge."""
    draws: int = 2000
    seed: int | None = None
    """Unset, each interval's seed follows from the clusters' names and the figure's name."""
    margin: float | None = None
    """Unset, it is the one recorded with the answers, or else the question's usual one."""
    reference: str | None = None
    """The judge that the others are compared with. Unset, it is the first LLM judge."""

    def __post_init__(self) -> None:
        if not 1 <= self.bins <= 100:
            raise UsageError("The number of bins must be from 1 to 100.")
        if not 100 <= self.draws <= MOST_DRAWS:
            raise UsageError(f"The number of draws must be from 100 to {MOST_DRAWS:,}.")
        if self.margin is not None and not 0 < self.margin < 1:
            raise UsageError("The margin is a share between 0 and 1: write 0.05 for five points.")


def usual_margin(question: str) -> float:
    """How much accuracy a cheaper judge may lose and still count as no worse."""
    return 0.10 if question == "best" else 0.05
