"""SystemOne, the protocol of Jev and other decision models."""

from engine.adapters.destination import check_destination
from engine.adapters.endpoint import Endpoint
from engine.adapters.faults import Service
from engine.config.keys import KEY_VARIABLES


class SystemOne:
    """Carries a request and its reply as text. The caller sets the time limit and admits it."""

    def __init__(self, base_url: str, key: str | None, service: str) -> None:
        provider = service.lower()
        server = Service(
            service,
            base_url,
            key,
            key_source=KEY_VARIABLES.get(provider, "jev_api_key"),
            if_unknown_model="Check jev_version, or jev_model for a local server.",
        )
        if provider in KEY_VARIABLES:
            check_destination(provider, server)
        self._endpoint = Endpoint(server, timeout=None)

    async def post(self, body: str) -> str:
        """Send the JSON text, once.

        Raises:
            ModelError: No reply came, or it reports a failure.
        """
        return await self._endpoint.fetch("/v1/systemone", body)

    async def aclose(self) -> None:
        await self._endpoint.aclose()
