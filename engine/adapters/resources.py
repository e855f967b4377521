"""Models, connections and child processes that runs share."""

from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, Protocol, TypeVar


class Closable(Protocol):
    """Anything that must be closed before the event loop ends."""

    async def aclose(self) -> None: ...


Arguments = ParamSpec("Arguments")
Resource = TypeVar("Resource", bound=Closable)


class SharedResources:
    """Opens each resource once, and closes them all together.

    A resource is reused only for the very arguments that it was made from. So, as long as it reads
    no setting by another way, a run can never get one that was made for other settings.
    """

    def __init__(self) -> None:
        self._opened: dict[Hashable, Any] = {}

    def open(
        self, make: Callable[Arguments, Resource], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Resource:
        """The result of `make(*args, **kwargs)`. The arguments must be hashable."""
        identity = (make, args, frozenset(kwargs.items()))
        if identity not in self._opened:
            self._opened[identity] = make(*args, **kwargs)
        resource: Resource = self._opened[identity]
        return resource

    async def aclose(self) -> None:
        while self._opened:
            _, resource = self._opened.popitem()
            await resource.aclose()
