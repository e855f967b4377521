"""One cap on all that a command spends, however many runs and calls it makes."""

from dataclasses import dataclass, field

from engine.records.spending_cap import SpendingCap
from engine.records.usage import Usage


@dataclass
class Budget:
    """A cap, and what has been used of it.

    It is checked before more work starts, so what is in flight can pass the cap.
    """

    dollars: float
    flag: str = "--max-cost"
    """What raises it."""
    used: Usage = field(default_factory=Usage, init=False)

    @property
    def left(self) -> float:
        return SpendingCap(self.dollars, self.flag).left_after(self.used)

    def add(self, usage: Usage) -> None:
        self.used += usage

    def check(self) -> None:
        SpendingCap(self.dollars, self.flag).check(self.used)
