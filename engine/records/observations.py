"""What a tool showed: the evidence that an answer is checked against."""

from dataclasses import dataclass, field
from typing import Literal

Source = Literal["tool", "page", "listing", "draft", "effect", "input", "hook", "check", "recall"]
CallResult = Literal["ok", "failed", "unknown"]

SOURCE_NOTES: dict[Source, str] = {
    "page": "page read",
    "listing": "pages only listed, not read",
    "draft": "the agent's own writing",
    "effect": "done outside the draft; cannot be undone",
    "input": "supplied by the user",
    "hook": "the user's check, run on the draft",
    "check": "run by geode-tui, not by the agent",
    "recall": "an earlier observation, shown again",
}


@dataclass(frozen=True)
class Replacements:
    """Where an edit found the text that it replaced."""

    first_line: int
    count: int


@dataclass(frozen=True)
class Observation:
    """One result of a tool or a check, redacted, as it stays on a run's record."""

    number: int
    """Counts from 1 through a whole thread."""
    tool: str
    arguments: str
    output: str
    result: CallResult = "ok"
    source: Source = "tool"
    images: tuple[str, ...] = ()
    """Each is `MEDIA_TYPE SHA256`; the bytes are in the store of the run that saw it."""
    run_id: str = ""
    scripts: dict[str, str] = field(default_factory=dict, hash=False)
    """The files that the agent had written and that this command ran, as they were then."""

    @property
    def failed(self) -> bool:
        return self.result != "ok"

    @property
    def note(self) -> str:
        """How far to trust it, in a few words; empty for an ordinary result."""
        outcome = {"ok": "", "failed": "FAILED", "unknown": "OUTCOME UNKNOWN"}[self.result]
        return "; ".join(filter(None, [outcome, SOURCE_NOTES.get(self.source)]))
