"""What a sandbox is told about one command."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class SandboxAccess:
    """The folders that one command may read and write, and whether it has the network."""

    workspace: Path
    tree: Path
    """Takes the writes that are meant for the workspace: a copy, or an overlay's upper folder."""
    tmp: Path
    cache: Path
    hidden: Sequence[Path]
    """Credentials and our own state."""
    network: bool
    overlay_work: Path | None = None
    """The overlay's work folder, if `tree` is an upper folder."""
    repositories: Sequence[Path] = ()
    """Each `.git` that is to be read-only."""
    git_data: Sequence[Path] = ()
    """The real folders that git reads its objects from."""
    needed: Sequence[Path] = ()
    """Other folders that must stay in sight, such as an interpreter's."""
