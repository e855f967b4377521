"""One cap on all that a benchmark spends, however many episodes and methods share the model."""

from engine.errors import LimitReached
from engine.model import Model, ModelRequest, OnText, Reply
from engine.usage import Usage


class Budgeted(Model):
    """Checked before each call, so those in flight can pass the cap.

    A call without a price cannot be counted, and ends the benchmark unless `may_be_unpriced`.
    """

    def __init__(self, model: Model, max_cost: float, *, may_be_unpriced: bool) -> None:
        self.name = model.name
        self.used = Usage()
        self._model = model
        self._max_cost = max_cost
        self._may_be_unpriced = may_be_unpriced

    async def prepare(self) -> None:
        await self._model.prepare()

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        if self.used.cost is None and not self._may_be_unpriced:
            raise LimitReached(
                f"The price of {self.name} is unknown, so max_cost cannot cap the benchmark. "
                "Set it under [prices], as 0 if the server is free."
            )
        if self.used.known_cost >= self._max_cost:
            raise LimitReached(
                f"Stopped at the cap of ${self._max_cost:g} (max_cost), with "
                f"${self.used.known_cost:.4g} spent. Pass a higher --max-cost to go further."
            )
        reply = await self._model.complete(request, on_text)
        self.used += reply.usage
        return reply
