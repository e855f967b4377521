"""One cap on all that a command spends, however many runs and calls it makes."""

from dataclasses import dataclass, field

from engine.base.errors import LimitReached
from engine.config.settings import Settings
from engine.records.usage import Usage


@dataclass
class Budget:
    """A cap in dollars, and what has been spent against it.

    It is checked before more work starts, so calls in flight can pass the cap.
    """

    dollars: float
    flag: str = "--max-cost"
    """The command-line option that raises the cap."""
    spent: float = field(default=0.0, init=False)
    _unpriced: str | None = field(default=None, init=False)

    def add(self, usage: Usage, paid_model: str | None = None) -> None:
        """A call to `paid_model` that has no price cannot be counted, and so ends the work."""
        self.spent += usage.known_cost
        if usage.cost is None and paid_model:
            self._unpriced = paid_model

    def check(self) -> None:
        if self._unpriced:
            raise LimitReached(
                f"The price of {self._unpriced} is unknown, so no cap can hold. "
                "Set it under [prices], as 0 if the server is free."
            )
        if self.spent >= self.dollars:
            raise LimitReached(
                f"Stopped at the cap of ${self.dollars:g}, with ${self.spent:.4g} spent. "
                f"Pass a higher {self.flag} to go further."
            )


def paid_model(settings: Settings, *names: str) -> str | None:
    """The first chat model that may cost money. A server on this machine is taken to be free."""
    from engine.adapters.pricing import may_cost_money

    return next((name for name in names if may_cost_money(name, settings)), None)
