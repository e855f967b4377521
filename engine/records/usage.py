"""What calls to models consumed."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    """Tokens and dollars for one call or, added up, for many.

    `input_tokens` includes `cached_tokens`. `known_cost` covers `priced_calls` of the `calls`,
    and `unpriced_tokens` are the tokens of the others.
    """

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    priced_calls: int = 0
    known_cost: float = 0.0
    unpriced_tokens: int = 0

    @classmethod
    def of_call(
        cls,
        input_tokens: int = 0,
        output_tokens: int = 0,
        cached_tokens: int = 0,
        cost: float | None = None,
    ) -> "Usage":
        tokens = input_tokens, output_tokens, cached_tokens
        if cost is None:
            return cls(1, *tokens, unpriced_tokens=input_tokens + output_tokens)
        return cls(1, *tokens, priced_calls=1, known_cost=cost)

    @property
    def cost(self) -> float | None:
        """Dollars, or None if any call's price is unknown."""
        return self.known_cost if self.priced_calls == self.calls else None

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value - getattr(other, name) for name, value in vars(self).items()})

    def as_json(self) -> dict[str, Any]:
        return {
            "calls": self.calls,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cached_tokens": self.cached_tokens,
            "cost": self.cost,
        }
