"""What a tool declares about itself, so that no other code needs to know it by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from engine.records.observations import Observation

Activity = Literal["read", "search", "edit", "command", "other"]


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What a tool reads, writes and asks, and how its calls are labelled.

    The defaults are cautious: the tool may show the user's data, change anything and ask first.
    Traits describe a tool. They do not confine it.
    """

    activity: Activity = "other"
    """What a person would call its work. A `command` tool has an argument named `command`."""
    reads: Literal["nothing", "web", "workspace", "anything"] = "anything"
    """Where the new information in its results comes from."""
    writes: Literal["nothing", "draft", "anything"] = "anything"
    asks: bool = True
    """Whether a call can stop to ask for permission."""
    label_arguments: tuple[str, ...] | None = None
    """The arguments that a call's label shows. None shows them all."""
    private_when: Callable[[Observation], bool] | None = None
    """Tells which results hold the user's data, for a tool where that varies."""
    without_own_writing: Callable[[str], str] | None = None
    """Removes the agent's own writing from a result, for a tool that shows it among other text."""

    @property
    def only_reads(self) -> bool:
        """Whether its calls can run side by side, since none affects or needs another."""
        return self.writes == "nothing" and self.reads in ("web", "workspace")

    def shows_private_data(self, seen: Observation) -> bool:
        """Whether one of this tool's results may hold something of the user's."""
        if self.private_when:
            return self.private_when(seen)
        return self.reads in ("workspace", "anything")

    def independent_text(self, seen: Observation) -> str:
        """The part of one of this tool's results that the agent cannot have written itself."""
        if self.activity == "command":
            return ""  # a command can print anything that the agent likes
        if self.without_own_writing:
            return self.without_own_writing(seen.output)
        return seen.output


CAUTIOUS = Traits()
"""The traits of a tool that declares none."""
