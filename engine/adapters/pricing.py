"""What a call cost, and how much a hosted model takes."""

from dataclasses import dataclass

from engine.config.settings import Price
from engine.records.usage import Usage

FREE = Price.model_construct(input=0, output=0)


@dataclass(frozen=True)
class Tokens:
    """What a server said of one call. `input` includes the cache's reads and writes."""

    input: int = 0
    output: int = 0
    cache_reads: int = 0
    cache_writes: int = 0
    cost: float | None = None


@dataclass(frozen=True)
class Tariff:
    """A price that was set, or else the provider under which genai-prices lists the model."""

    price: Price | None = None
    listed_under: str | None = None

    def usage(self, model: str, tokens: Tokens) -> Usage:
        reads = min(tokens.cache_reads, tokens.input)
        writes = min(tokens.cache_writes, tokens.input - reads)
        cost = tokens.cost
        if cost is None and (tokens.input or self.price is FREE):
            cost = self._cost(model, Tokens(tokens.input, tokens.output, reads, writes))
        return Usage.of_call(tokens.input, tokens.output, reads, cost)

    def context_window(self, model: str) -> int | None:
        """Slow the first time, when it loads the list."""
        from genai_prices import Usage, calc_price

        try:
            return calc_price(Usage(), model, provider_id=self.listed_under).model.context_window
        except LookupError:
            return None

    def _cost(self, model: str, tokens: Tokens) -> float | None:
        if price := self.price:
            cached = price.input if price.cached is None else price.cached
            fresh = (tokens.input - tokens.cache_reads) * price.input
            return (fresh + tokens.cache_reads * cached + tokens.output * price.output) / 1e6
        if not self.listed_under:
            return None
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_reads,
            cache_write_tokens=tokens.cache_writes,
        )
        try:
            return float(calc_price(usage, model, provider_id=self.listed_under).total_price)
        except LookupError:
            return None
