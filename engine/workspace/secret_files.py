"""Shows the redactor a workspace's files of secrets, so that it knows their values anywhere."""

from contextlib import suppress

from engine.base.errors import ToolError
from engine.base.redaction import Redactor
from engine.workspace.draft import Draft


def learn_secrets(draft: Draft, redact: Redactor) -> None:
    with suppress(ToolError, OSError):
        redact.spans(draft.source(".env").read_text(errors="replace"), ".env")


def redact_output(output: str, command: str, draft: Draft, redact: Redactor) -> str:
    """What a command printed, without the secrets of the files that it could have read."""
    return redact(output)
