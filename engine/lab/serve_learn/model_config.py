"""A model as ServeLearnBench's launch scripts describe one."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

from engine.adapters.chat import ChatModel
from engine.adapters.pricing import pricing_of
from engine.adapters.servers import ModelServer
from engine.adapters.streaming import ModelProfile
from engine.config.providers import COMPATIBLE
from engine.config.settings import Settings
from engine.records.model import ModelRequest

BENCHMARKS_SERVER = "https://api.fireworks.ai/inference/v1"


@dataclass
class ModelConfig:
    """A model on a Chat Completions server, with the benchmark's fields and defaults.

    `retries` and `stall_retries` apply only to Pitch's judge. The agent has the product's retries.
    """

    model: str
    base_url: str = BENCHMARKS_SERVER
    api_key: str | None = field(default=None, repr=False)
    reasoning_effort: str | None = "high"
    max_tokens: int | None = 65_536
    call_timeout_s: float = 600.0
    retries: int = 8
    stall_retries: int = 2
    extra_body: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str | None:
        """Never `OPENAI_API_KEY`: a provider's key goes only to that provider."""
        return self.api_key or os.environ.get("SLB_API_KEY")


class ConfiguredModel(ChatModel):
    """The model of a `ModelConfig`. Of the user's settings, only prices apply to it."""

    def __init__(self, config: ModelConfig, settings: Settings) -> None:
        assert COMPATIBLE.chat
        name = COMPATIBLE.model_name(config.model)
        profile = ModelProfile(
            name=name,
            model_id=config.model,
            api=COMPATIBLE.chat,
            pricing=pricing_of(name, settings.changed(base_url=config.base_url)),
            vision=False,
            context_window=None,
            reasoning_effort=config.reasoning_effort,
        )
        server = ModelServer(COMPATIBLE, config.base_url.rstrip("/"), config.key)
        super().__init__(profile, server, config.call_timeout_s)
        self._config = replace(config)

    def body(self, request: ModelRequest, reasoning: list[Any]) -> dict[str, Any]:
        body = super().body(request, reasoning)
        if self._config.max_tokens:
            body["max_tokens"] = self._config.max_tokens
        if request.tools:
            body["parallel_tool_calls"] = False
        return body | self._config.extra_body
