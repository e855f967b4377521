"""HTTP to a decision model: Jev and its kin over SystemOne, or OpenAI's."""

from dataclasses import replace

from engine.adapters.endpoint import Endpoint
from engine.adapters.servers import ModelServer

SYSTEMONE_PATH = "/v1/systemone"


class DecisionEndpoint:
    """Carries a request to a decision model, and its reply back, as text.

    The caller sets the time limit and checks the reply.
    """

    def __init__(self, server: ModelServer, path: str) -> None:
        self._endpoint = Endpoint(server, timeout=None)
        self._path = path

    async def post(self, body: str) -> str:
        """Send the JSON text, once.

        Raises:
            ModelError: No reply came, or it reports a failure.
        """
        return await self._endpoint.fetch(self._path, body)

    async def aclose(self) -> None:
        await self._endpoint.aclose()


class SystemOne(DecisionEndpoint):
    """A server's `/v1/systemone`."""

    def __init__(self, server: ModelServer) -> None:
        # The address may already end in a part of the path, as OpenRouter's does.
        root = server.url.rstrip("/").removesuffix("/systemone").removesuffix("/v1")
        super().__init__(replace(server, url=root), SYSTEMONE_PATH)


class OpenAiDecisions(DecisionEndpoint):
    """OpenAI's `/v1/decisions`. Its address ends in `/v1`, as it does for chat."""

    def __init__(self, server: ModelServer) -> None:
        super().__init__(server, "/decisions")
