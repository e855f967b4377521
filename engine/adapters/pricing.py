"""What a call cost, and how large a hosted model's context window is."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from engine.base.text import estimate_tokens
from engine.config.providers import Provider, parse_model_name
from engine.config.settings import Price, Settings
from engine.records.usage import Usage

JEV_DOLLARS_A_MILLION = 0.042


@dataclass(frozen=True)
class TokenCounts:
    """What a server reported for one call. `input` includes the cache's reads and writes."""

    input: int = 0
    output: int = 0
    cache_reads: int = 0
    cache_writes: int = 0
    cost: float | None = None


@dataclass(frozen=True)
class Pricing:
    """How one model's calls are priced. The server's own figure beats all of these."""

    price: Price | None = None
    """From the setting `prices`."""
    listed_under: str | None = None
    """The provider's id in genai-prices."""
    is_free: bool = False

    def usage(self, model: str, tokens: TokenCounts) -> Usage:
        reads = min(tokens.cache_reads, tokens.input)
        writes = min(tokens.cache_writes, tokens.input - reads)
        cost = tokens.cost
        if cost is None and self.is_free:
            cost = 0.0
        elif cost is None and tokens.input:
            cost = self._cost(model, TokenCounts(tokens.input, tokens.output, reads, writes))
        return Usage.of_call(tokens.input, tokens.output, reads, cost)

    def context_window(self, model: str) -> int | None:
        """Slow the first time, when it loads the list."""
        from genai_prices import Usage, calc_price

        try:
            return calc_price(Usage(), model, provider_id=self.listed_under).model.context_window
        except LookupError:
            return None

    def _cost(self, model: str, tokens: TokenCounts) -> float | None:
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


def pricing_of(name: str, settings: Settings) -> Pricing:
    """`name` is PROVIDER:NAME, or the name of a model that a program brings."""
    price = settings.prices.get(name)
    parsed = parse_model_name(name)
    if parsed is None:
        return Pricing(price)
    return Pricing(price, parsed.api.price_list, is_free=parsed.api.is_free and price is None)


def decision_pricing(provider: Provider, model: str, settings: Settings) -> Pricing:
    """A decision model that the user runs is free, unless the setting `prices` says otherwise."""
    assert provider.decisions
    price = settings.prices.get(provider.model_name(model))
    if price is None and provider.serves_jev:
        price = Price(input=JEV_DOLLARS_A_MILLION, output=0)
    is_free = provider.decisions.is_users_choice and price is None
    return Pricing(price, provider.decisions.price_list, is_free)


def with_estimate(usage: Usage, exchanged: Callable[[], str]) -> Usage:
    """Give a cap something to count when a server reports neither tokens nor a cost.

    `exchanged` gives the text of the request and the reply. The estimate is never shown as usage.
    """
    if usage.cost is not None or usage.input_tokens:
        return usage
    return replace(usage, unpriced_tokens=estimate_tokens(exchanged()))
