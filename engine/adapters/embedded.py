"""Models that this process serves itself, with llama.cpp."""

import asyncio
import re
import secrets
from dataclasses import replace
from typing import Any

from engine.adapters.chat import ChatModel
from engine.adapters.child import ChildProcess, require_extra
from engine.adapters.decisions import SYSTEMONE_PATH
from engine.adapters.downloads import require_file
from engine.adapters.endpoint import Endpoint
from engine.adapters.servers import ModelServer
from engine.adapters.streaming import ModelProfile
from engine.adapters.wire import Json, count_at, parse
from engine.base.errors import ModelError
from engine.base.home import Home
from engine.config.providers import EMBEDDED
from engine.records.model import ModelRequest, OnText, Reply

USUAL_WINDOW = 32_768
LONGEST_REPLY = 8192
START_TIMEOUT = 600


class LlamaServer:
    """llama.cpp in a child process, on loopback behind a random key.

    `params` are llama.cpp's own. The port in `server` is known once it has started, and changes
    when it starts again.
    """

    def __init__(self, spec: str, home: Home, **params: int) -> None:
        require_extra()
        self.child: ChildProcess | None = None
        self.server = ModelServer(EMBEDDED, "http://127.0.0.1", secrets.token_urlsafe())
        self.turn = asyncio.Lock()
        """Held during a chat request. A wait in llama.cpp's own queue would look like a stall."""
        self._path = require_file(spec, home)
        self._params = params
        self._starting = asyncio.Lock()

    async def start(self) -> None:
        """Start it unless it is running, so that it also comes back after a crash."""
        async with self._starting:
            if self.child and self.child.running:
                return
            await self.aclose()
            job = {"path": str(self._path), "key": self.server.key, "params": self._params}
            self.child = await ChildProcess.start({"kind": "serve", **job})
            try:
                self.server = replace(self.server, url=await self._address(self.child))
            except BaseException:
                await self.aclose()
                raise

    async def aclose(self) -> None:
        child, self.child = self.child, None
        if child:
            await child.stop()

    async def _address(self, child: ChildProcess) -> str:
        try:
            report = await asyncio.wait_for(child.report(), START_TIMEOUT)
        except TimeoutError:
            report = {"error": f"not ready after {START_TIMEOUT} s"}
        if "url" in report:
            return str(report["url"])
        first_error = re.search(r" E (?:\w+: )*(.+)", child.log)
        cause = self.server.quote(first_error[1] if first_error else report["error"])
        raise ModelError(
            f"llama.cpp cannot load {self._path}{cause}. "
            "Check that it is a whole GGUF file that fits in memory.",
            body=child.log,
        )


def window_of(profile: ModelProfile) -> int:
    """The context window to start llama.cpp with."""
    return profile.context_window or USUAL_WINDOW


class EmbeddedModel(ChatModel):
    """A chat model in our own llama.cpp, which starts at the first call."""

    path = "/v1/chat/completions"

    def __init__(self, profile: ModelProfile, llama: LlamaServer, timeout: float) -> None:
        # Images would need a second file, the model's projector.
        profile = replace(
            profile, vision=False, context_window=window_of(profile), reasoning_effort=None
        )
        super().__init__(profile, llama.server, timeout)
        self.llama = llama

    async def prepare(self) -> None:
        await self.llama.start()
        self.endpoint.server = self.llama.server
        await super().prepare()

    async def learn_limits(self) -> None:
        """The server gives no more than the model was trained for."""
        properties = parse(await self.endpoint.fetch("/props"))
        served = count_at(properties, "default_generation_settings", "n_ctx")
        self.context_window = served or self.context_window

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        async with self.llama.turn:
            await self.prepare()
            return await super().complete(request, on_text)

    async def aclose(self) -> None:
        await self.llama.aclose()
        await super().aclose()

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
        self.llama = LlamaServer(spec, home, **sizes)
        self._endpoint = Endpoint(self.llama.server, timeout=None)

    async def post(self, body: str) -> str:
        await self.llama.start()
        self._endpoint.server = self.llama.server
        return await self._endpoint.fetch(SYSTEMONE_PATH, body)

    async def aclose(self) -> None:
        await self.llama.aclose()
        await self._endpoint.aclose()
