"""The one exception tree. Each message names the cause and, where there is one, the remedy."""

from collections.abc import Iterable, Mapping


class GeodeError(Exception):
    """The base of our errors: a failure that a person can understand and act on."""

    exit_code = 1


class UsageError(GeodeError):
    """The arguments or the settings are wrong."""

    exit_code = 2


class NoModel(UsageError):
    """The settings name no model."""

    def __init__(self) -> None:
        super().__init__(
            "No model is set. Run `geode-tui` to choose one, or pass --model PROVIDER:NAME."
        )


class Refused(GeodeError):
    """The request is well formed, but the run's state does not allow it."""


class Conflict(Refused):
    """Files changed after the draft was made, so nothing was written.

    `paths` may be a mapping that gives the reason for each.
    """

    def __init__(self, paths: Iterable[str], since: str = "the draft was made") -> None:
        self.reasons = dict(paths) if isinstance(paths, Mapping) else dict.fromkeys(paths, "")
        self.paths = list(self.reasons)
        named = ", ".join(self.paths[:5])
        more = f" and {len(self.paths) - 5} more" if len(self.paths) > 5 else ""
        reasons = "; ".join(dict.fromkeys(filter(None, self.reasons.values())))
        why = f" ({reasons})" if reasons else ""
        super().__init__(
            f"Conflict: {named}{more} changed after {since}{why}. No file was touched."
        )


class LedgerError(GeodeError):
    """The ledger cannot be read or written."""


class ToolError(GeodeError):
    """A tool could not do what was asked. The model reads the message and carries on."""


class LimitReached(GeodeError):
    """A cap or the repeat guard stopped the run."""


class ModelError(GeodeError):
    """A call to a model or a judge failed. `body` is what the server sent, for the record."""

    def __init__(self, message: str, *, body: str = "") -> None:
        super().__init__(message)
        self.body = body


class TransientError(ModelError):
    """A temporary failure: the call may work later. `wait` is the server's hint, in seconds."""

    def __init__(self, message: str, *, body: str = "", wait: float | None = None) -> None:
        super().__init__(message, body=body)
        self.wait = wait


class RateLimited(TransientError):
    """The server turned the call away, because too many are being made."""


class ContextOverflow(ModelError):
    """The request was longer than the model can take."""
