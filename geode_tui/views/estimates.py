"""What calls to judges would send and cost."""

from collections.abc import Sequence

from engine.base.text import count
from engine.judging.estimates import Estimate
from engine.records.usage import Usage
from geode_tui.views import labels


def estimate_lines(estimates: Sequence[Estimate]) -> list[str]:
    return [
        f"{labels.model(each.judge)}: {count(each.calls, 'call')} to {each.place}, "
        f"about {each.tokens:,} tokens, {_price(each.cost)}"
        for each in estimates
        if each.calls
    ]


def _price(cost: float | None) -> str:
    return "price unknown" if cost is None else f"about {labels.dollars(Usage.of_call(cost=cost))}"
