"""Models that this process serves itself, with llama.cpp."""

import asyncio
import re
import secrets
from dataclasses import replace
from typing import Any

from engine.adapters.chat import ChatModel
from engine.adapters.child import Child, is_installed, require_extra
from engine.adapters.downloads import require_file
from engine.adapters.endpoint import Endpoint
from engine.adapters.faults import Service
from engine.adapters.streaming import Profile
from engine.adapters.wire import Json, count_at, parse
from engine.base.errors import ModelError
from engine.base.home import Home
from engine.records.model import ModelRequest, OnText, Reply

__all__ = [
    "DEFAULT_CHAT_MODEL",
    "DEFAULT_DECISION_MODEL",
    "EmbeddedModel",
    "EmbeddedSystemOne",
    "is_installed",
]

DEFAULT_CHAT_MODEL = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
DEFAULT_DECISION_MODEL = "ggml-org/Kev-4B-GGUF/Kev-4B-Q4_K_M.gguf"
USUAL_WINDOW = 32_768
LONGEST_REPLY = 8192
START_TIMEOUT = 600


class LlamaServer(Endpoint):
    """llama.cpp in a child process, on loopback behind a random key."""

    def __init__(self, spec: str, home: Home, timeout: float | None, **params: int) -> None:
        require_extra()
        self.child: Child | None = None
        self._path = require_file(spec, home)
        self._params = params
        self._starting = asyncio.Lock()
        remedy = "It has stopped, perhaps for lack of memory; try again or take a smaller model."
        key = secrets.token_urlsafe()
        service = Service("the embedded model", "http://127.0.0.1", key, if_unreachable=remedy)
        super().__init__(service, timeout)

    async def start(self) -> None:
        """Start it unless it is running, so that it also comes back after a crash."""
        async with self._starting:
            if self.child and self.child.running:
                return
            await self.aclose()
            order = {"path": str(self._path), "key": self.service.key, "params": self._params}
            self.child = await Child.start({"job": "serve", **order})
            try:
                self.service = replace(self.service, url=await self._address(self.child))
            except BaseException:
                await self.aclose()
                raise

    async def aclose(self) -> None:
        child, self.child = self.child, None
        if child:
            await child.stop()
        await super().aclose()

    async def _address(self, child: Child) -> str:
        try:
            report = await asyncio.wait_for(child.report(), START_TIMEOUT)
        except TimeoutError:
            report = {"error": f"not ready after {START_TIMEOUT} s"}
        if "url" in report:
            return str(report["url"])
        first_error = re.search(r" E (?:\w+: )*(.+)", child.log)
        cause = self.service.quote(first_error[1] if first_error else report["error"])
        raise ModelError(
            f"llama.cpp cannot load {self._path}{cause}. "
            "Check that it is a whole GGUF file that fits in memory.",
            body=child.log,
        )


class EmbeddedModel(ChatModel):
    path = "/v1/chat/completions"

    def __init__(self, profile: Profile, home: Home, timeout: float) -> None:
        window = profile.context_window or USUAL_WINDOW
        self.server = LlamaServer(profile.name.partition(":")[2], home, timeout, n_ctx=window)
        # Images would need a second file.
        super().__init__(replace(profile, vision=False, context_window=window), self.server)
        self._turn = asyncio.Lock()

    async def prepare(self) -> None:
        await self.server.start()
        await super().prepare()

    async def find_window(self) -> int | None:
        """The server gives no more than the model was trained for."""
        properties = parse(await self.server.fetch("/props"))
        return count_at(properties, "default_generation_settings", "n_ctx")

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        # The server takes one request at a time, and a wait in its queue would look like a stall.
        async with self._turn:
            await self.prepare()
            return await super().complete(request, on_text)

    def body(self, request: ModelRequest, reasoning: list[Any]) -> Json:
        return super().body(request, reasoning) | {
            "max_tokens": min(LONGEST_REPLY, self.context_window // 4),
            # On a CPU, reading a long prompt takes minutes, and so would thinking.
            "return_progress": True,
            "chat_template_kwargs": {"enable_thinking": False},
        }


class EmbeddedSystemOne:
    """A decision model with the methods of `SystemOne`. It starts at the first `post`."""

    def __init__(self, spec: str, home: Home, context_window: int) -> None:
        # An encoder has to take its whole input in one batch.
        sizes = dict.fromkeys(("n_ctx", "n_batch", "n_ubatch"), context_window)
        self.server = LlamaServer(spec, home, None, **sizes)

    async def post(self, body: str) -> str:
        await self.server.start()
        return await self.server.fetch("/v1/systemone", body)

    async def aclose(self) -> None:
        await self.server.aclose()
