"""A git commit that is made when a run is approved."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Commit:
    """What is to be committed, or was. It holds the run's approved changes."""

    message: str
    branch: str = ""
    """A new branch to make and switch to. Empty for the current one."""
    paths: dict[str, str] = field(default_factory=dict, hash=False)
    """The user's own uncommitted files that go in too, each with its hash when it was named."""
    id: str = ""
    """Git's id for it, once it is made."""
