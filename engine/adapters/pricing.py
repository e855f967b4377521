"""What a call cost, and how large a hosted model's context window is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from engine.adapters.servers import url_of
from engine.base.text import estimate_tokens
from engine.config.providers import Provider, parse_model_name
from engine.config.settings import Price, Settings
from engine.records.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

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
    url: str | None = None
    """The address of a server with no such id. genai-prices knows many hosts by theirs."""

    @property
    def is_listed(self) -> bool:
        return bool(self.listed_under or self.url)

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
        listed = self._look_up(model, TokenCounts())
        return listed.model.context_window if listed else None

    def _cost(self, model: str, tokens: TokenCounts) -> float | None:
        if price := self.price:
            cached = price.input if price.cached is None else price.cached
            fresh = (tokens.input - tokens.cache_reads) * price.input
            return (fresh + tokens.cache_reads * cached + tokens.output * price.output) / 1e6
        listed = self._look_up(model, tokens)
        return float(listed.total_price) if listed else None

    def _look_up(self, model: str, tokens: TokenCounts) -> "PriceCalculation | None":
        if not self.is_listed:
            return None
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_reads,
            cache_write_tokens=tokens.cache_writes,
        )
        try:
            if self.listed_under:
                return calc_price(usage, model, provider_id=self.listed_under)
            return calc_price(usage, model, provider_api_url=self.url)
        except LookupError:
            return None


def pricing_of(name: str, settings: Settings) -> Pricing:
    """`name` is PROVIDER:NAME, or the name of a model that a program brings."""
    price = settings.prices.get(name)
    parsed = parse_model_name(name, settings.providers)
    if parsed is None:
        return Pricing(price)
    api, url = parsed.api, url_of(parsed.provider, settings) or ""
    may_be_listed = not api.price_list and not api.is_free and url.startswith("https://")
    is_free = api.is_free and price is None
    return Pricing(price, api.price_list, is_free, url if may_be_listed else None)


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
