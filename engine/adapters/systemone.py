"""SystemOne, the protocol of Jev and other decision models."""

from dataclasses import replace

from engine.adapters.endpoint import Endpoint
from engine.adapters.servers import ModelServer

PATH = "/v1/systemone"


class SystemOne:
    """Carries a request to a decision model, and its reply back, as text.

    The caller sets the time limit and checks the reply.
    """

    def __init__(self, server: ModelServer) -> None:
        # The address may already end in a part of the path, as OpenRouter's does.
        root = server.url.rstrip("/").removesuffix("/systemone").removesuffix("/v1")
        self._endpoint = Endpoint(replace(server, url=root), timeout=None)

    async def post(self, body: str) -> str:
        """Send the JSON text, once.

        Raises:
            ModelError: No reply came, or it reports a failure.
        """
        return await self._endpoint.fetch(PATH, body)

    async def aclose(self) -> None:
        await self._endpoint.aclose()
