"""What a sandbox is told about one command."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class PackageCache:
    """Packages that the user has downloaded. A command uses them, and adds to a private layer."""

    source: Path
    place: str
    """Where its tool looks for it, from the home folder."""
    layer: Path | None = None
    """Holds the folders of an overlay on it. With none, it is read-only."""


@dataclass(frozen=True)
class SandboxAccess:
    """The folders that one command may read and write, and whether it has the network.

    Apart from these and the system's own folders, it sees nothing.
    """

    workspace: Path
    tree: Path
    """Takes the writes that are meant for the workspace: a copy, or an overlay's upper folder."""
    tmp: Path
    cache: Path
    home: Path
    """The private folder that stands in for the user's home folder."""
    network: bool
    readable: Sequence[Path] = ()
    """Toolchains, and what the user has named or allowed."""
    hidden: Sequence[Path] = ()
    """What to keep out of sight inside the workspace or a readable folder."""
    package_caches: Sequence[PackageCache] = ()
    overlay_work: Path | None = None
    """The overlay's work folder, if `tree` is an upper folder."""
    repositories: dict[Path, Path] = field(default_factory=dict)
    """Each `.git` that is to be read-only, and the real one that it shows."""
    git_data: Sequence[Path] = ()
    """The real folders that git reads its objects from."""
