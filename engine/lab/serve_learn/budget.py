"""Holds every episode and method that shares a model to one budget."""

from engine.config.settings import Settings
from engine.records.budget import Budget
from engine.records.model import Model, ModelRequest, OnText, Reply


class BudgetedModel(Model):
    """A model that refuses further calls once `max_cost` is spent."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.name = model.name
        self.budget = Budget(settings.max_cost)
        self._model = model

    async def prepare(self) -> None:
        await self._model.prepare()

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        self.budget.check()
        reply = await self._model.complete(request, on_text)
        self.budget.add(reply.usage)
        return reply
