"""What happens in a run. The ledger stores these, the loop replays them and screens draw them.

All text in an event has been redacted.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from engine.records.model import ToolCall
from engine.records.observations import Observation, Replacements
from engine.records.permissions import Permission, PermissionAnswer
from engine.records.runs import Status
from engine.records.usage import Usage
from engine.records.verdicts import Verdict

ReviewStep = Literal["took", "left_out", "put_back", "edited"]
"""A choice about one path, on the way to a decision."""


@dataclass(frozen=True)
class MessageReceived:
    """The task, or something that the person added later."""

    text: str


@dataclass(frozen=True)
class Briefed:
    """What the agent works under. The judge is given the same rules."""

    model: str
    today: str
    rules: str
    lessons: str = ""
    """What reviewers have said about earlier tasks. The judge takes it as rules."""
    past_cases: str = ""
    """For the agent alone, since an old case is never evidence."""
    case_titles: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    rule_files: tuple[str, ...] = ()
    """Where `rules` came from, as paths from the workspace."""


@dataclass(frozen=True)
class RulesFound:
    """The work reached a folder that has rules of its own. Agent and judge both get them."""

    file: str
    text: str


@dataclass(frozen=True)
class TranscriptRead:
    """The run is another agent's turn. Any observations before this are from its earlier turns."""

    earlier_turns: tuple[tuple[str, str], ...] = ()
    """The request and the answer of each."""


@dataclass(frozen=True)
class ModelReplied:
    """The agent replied. A reply with no calls is a candidate answer."""

    text: str
    calls: tuple[ToolCall, ...]
    usage: Usage
    seconds: float
    context_tokens: int
    context_window: int
    reasoning: dict[str, Any] | None = None
    reasoning_summary: str = ""


@dataclass(frozen=True)
class ReplyDiscarded:
    """A reply could not be used, because it was cut off, refused or malformed."""

    cause: str
    usage: Usage


@dataclass(frozen=True)
class CallRetried:
    """A call to the model failed, and is made again after `wait` seconds."""

    cause: str
    wait: float


@dataclass(frozen=True)
class ToolStarted:
    """A tool call began. If no `Observed` follows, its outcome is unknown."""

    call_id: str


@dataclass(frozen=True)
class Observed:
    """A tool or a check showed something.

    `call_id` is None for what the agent did not ask for: piped input, a hook's output.
    """

    observation: Observation
    call_id: str | None = None
    seconds: float = 0.0
    draft_changed: bool = False
    versions_read: dict[str, str] = field(default_factory=dict)
    """The hash of each file that the call read or wrote, so that a later hand edit is noticed."""
    draft_version: str = ""
    """After a command, a hash of the draft's changes, so that a stale check is noticed."""
    replacements: Replacements | None = None
    """After an edit, where in the file it was made."""


@dataclass(frozen=True)
class PermissionAsked:
    """The run stopped to ask for a permission."""

    permission: Permission


@dataclass(frozen=True)
class PermissionAnswered:
    """A person granted or refused a permission."""

    permission: Permission
    answer: PermissionAnswer
    reason: str = ""


@dataclass(frozen=True)
class Judged:
    """A judge gave a verdict or a reflection."""

    verdict: Verdict


@dataclass(frozen=True)
class JudgeUsed:
    """A judge was called for something other than a verdict, such as the tool `decide`."""

    usage: Usage


@dataclass(frozen=True)
class FeedbackGiven:
    """A sentence from code to the agent."""

    text: str
    purpose: Literal["repair", "reflection", "retry"]


@dataclass(frozen=True)
class ContextCompacted:
    """Old messages were shortened, to fit the model's window."""

    target_tokens: int


@dataclass(frozen=True)
class StatusChanged:
    """The run moved from one status to another."""

    previous: Status
    status: Status
    cause: str = ""


@dataclass(frozen=True)
class Reviewed:
    """A person's decision. `note` is their reason, word for word, or for a step its path."""

    decision: Literal["approved", "rejected", "revised", "undone", "right", "wrong", ReviewStep]
    note: str = ""
    override: bool = False
    edited_text: str | None = None
    left_out: tuple[str, ...] = ()
    redone: bool = False
    """It was rejected only so that its task could start again, which teaches nothing."""
    remember: bool = False
    """The note is to be given to every later task in the workspace."""
    edited_files: tuple[str, ...] = ()

    @property
    def is_amended(self) -> bool:
        """Whether what was approved is not quite what the agent offered."""
        return self.edited_text is not None or bool(self.left_out or self.edited_files)


@dataclass(frozen=True)
class LessonProposed:
    """The model was asked for the lesson of a correction. `text` is empty if it saw none."""

    text: str
    usage: Usage


@dataclass(frozen=True)
class Noted:
    """Something that the person should know, which changes nothing for the agent."""

    text: str


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a stored event that cannot be understood. It is never stored itself."""

    stored_kind: str
    stored: str
    """All that the ledger has of it."""


Event = (
    MessageReceived
    | Briefed
    | RulesFound
    | TranscriptRead
    | ModelReplied
    | ReplyDiscarded
    | CallRetried
    | ToolStarted
    | Observed
    | PermissionAsked
    | PermissionAnswered
    | Judged
    | JudgeUsed
    | FeedbackGiven
    | ContextCompacted
    | StatusChanged
    | Reviewed
    | LessonProposed
    | Noted
    | Unreadable
)


@dataclass(frozen=True)
class Recorded:
    """An event in the timeline. `id` rises through the whole ledger."""

    id: int
    run_id: str
    at: float
    event: Event


@dataclass(frozen=True)
class Progress:
    """What a run is doing now. It reaches listeners but is never stored.

    While the model writes, `lines` are the lines finished since the last report and `tail` is
    the unfinished one. A run that has `stopped` could not record that, and `tail` says why.
    While a command is `running`, `lines` are its last few lines, and replace those reported before.
    """

    run_id: str
    activity: Literal["thinking", "writing", "running", "judging", "stopped"]
    lines: tuple[str, ...] = ()
    tail: str = ""
