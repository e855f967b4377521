"""The cap on what a run, a schedule's day or a lab command may spend."""

from dataclasses import dataclass

from engine.base.errors import LimitReached
from engine.records.usage import Usage

TOKENS_A_DOLLAR = 500_000
"""How many tokens of unknown price use up a dollar of a cap: the input rate of a middling model."""


@dataclass(frozen=True)
class SpendingCap:
    """A limit in dollars, which also limits the tokens of calls whose price is unknown."""

    dollars: float
    name: str
    """The setting or flag that raises it."""

    def left_after(self, used: Usage) -> float:
        return self.dollars - used.known_cost - used.unpriced_tokens / TOKENS_A_DOLLAR

    def check(self, used: Usage) -> None:
        """Raise `LimitReached` if nothing is left."""
        if self.left_after(used) <= 0:
            raise LimitReached(f"Stopped at {self.explain(used)}")

    def explain(self, used: Usage) -> str:
        """The end of a sentence about reaching the cap, and how to go further."""
        cap = f"the cap of ${self.dollars:g} ({self.name})"
        if not used.unpriced_tokens:
            return f"{cap}, with ${used.known_cost:.4g} spent. Raise {self.name} to go further."
        priced = f"${used.known_cost:.4g} spent and " if used.known_cost else ""
        return (
            f"{cap}, with {priced}{used.unpriced_tokens:,} tokens used at an unknown price. "
            f"Each dollar of the cap allows {TOKENS_A_DOLLAR:,} of those. Raise {self.name}, or "
            "give the model's price under [prices], as 0 if it is free."
        )
