"""Asking before an effect that a draft cannot hold."""

from dataclasses import dataclass
from typing import Literal

PermissionAnswer = Literal["once", "always", "deny", "never"]
ANSWERS: tuple[PermissionAnswer, ...] = ("once", "always", "deny", "never")


@dataclass(frozen=True)
class Permission:
    """Something that needs a person's consent.

    A standing rule covers one `kind` and `subject`, exactly, in one workspace.
    """

    kind: str
    """Such as `network`, `unsandboxed`, `fetch`, `read` or `mcp`."""
    subject: str
    """The command, site, path or tool."""
    question: str
    """What will happen and why it needs asking, with all that a person needs to decide."""
    version: str = ""
    """A hash of the files that a command could run. `always` holds only for the same one."""

    def is_like(self, other: "Permission") -> bool:
        return (self.kind, self.subject) == (other.kind, other.subject)


@dataclass(frozen=True)
class PermissionRule:
    """A standing answer, `always` or `never`, to one permission in one workspace."""

    id: int
    workspace: str
    kind: str
    subject: str
    allowed: bool


class PermissionNeeded(Exception):
    """Parks the run as `waiting`. Once there is an answer, the call starts again."""

    def __init__(self, permission: Permission) -> None:
        super().__init__(permission.question)
        self.permission = permission
