"""Where a run stands, worked out from its events alone. Resuming is replaying them."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from engine.base.text import shorten
from engine.judging.evidence import WorkToJudge
from engine.loop.conversation import Conversation, clip
from engine.loop.prompts import rules_from
from engine.records import events
from engine.records.cautions import Caution
from engine.records.model import AssistantMessage, Image, ToolCall, ToolMessage, UserMessage
from engine.records.observations import Observation
from engine.records.permissions import Permission
from engine.records.runs import FileChange, Run, Status
from engine.records.usage import Usage
from engine.records.verdicts import Verdict
from engine.tools.tool import PAGE_CHARACTERS

RECENT_CALLS = 24


@dataclass
class Spending:
    """What has been used since a person last gave the run its caps afresh."""

    steps: int = 0
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    discards: int = 0
    recent_calls: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=RECENT_CALLS))
    """Calls made since the draft last changed."""


class Transcript:
    """The state of a run and its thread, built by applying their events in order."""

    def __init__(self, load_images: Callable[[Observation], tuple[Image, ...]]) -> None:
        self._load_images = load_images
        self.page_characters = PAGE_CHARACTERS
        self.conversation = Conversation()
        self.observations: list[Observation] = []
        self.user_texts: list[str] = []
        self.versions_known: dict[str, str] = {}
        """The `versions_read` of the whole thread."""
        self._earlier_turns: list[tuple[str, str]] = []
        self._is_another_agents = False
        self._start_run()

    def _start_run(self) -> None:
        self._first_text = len(self.user_texts)
        self._first_observation = len(self.observations)
        self.briefing = events.Briefed("", "", "")
        self.nested_rules: dict[str, str] = {}
        """The rules that were found after the briefing, by file."""
        self.spending = Spending()
        self.rounds = 0
        self.attempts = 0
        self.repairs = 0
        self.previous_finding = ""
        self.failed_rounds = 0
        """How many rounds in a row have had a call that failed."""
        self._questions_answered: dict[int, str] = {}
        self.versions_read: dict[str, str] = {}
        self.observed: list[events.Observed] = []
        self.denials: list[events.PermissionAnswered] = []
        self.pending_calls: list[ToolCall] = []
        self.calls_in_flight = 0
        """How many of the first pending calls have been started."""
        self._start_round()

    def _start_round(self) -> None:
        self.candidate: str | None = None
        self.verdict: Verdict | None = None
        self.round_observations: list[Observation] = []
        self.granted: list[Permission] = []

    def replay_earlier_run(self, run: Run, timeline: Iterable[events.Recorded]) -> None:
        """Take in a finished run of the same thread."""
        for recorded in timeline:
            self.apply(recorded.event)
        self._give_up_on_calls("No result: the run ended.")
        if run.status is not Status.DELIVERED:
            note = f"[That work was {run.status}, and none of its changes are in the workspace."
            self.conversation.add(UserMessage(f"{note} {run.cause}]"))
        self._earlier_turns.append(("\n".join(self.user_texts[self._first_text :]), run.text))
        self.conversation.start_next_run()
        self._start_run()

    def apply(self, event: events.Event) -> None:
        match event:
            case events.MessageReceived(text):
                self._note_question_answered()
                self.user_texts.append(text)
                self.conversation.add(UserMessage(text), is_request=True)
                self.repairs, self.denials = 0, []
                self._start_round()
            case events.Briefed():
                self.briefing = event
            case events.RulesFound(file, text):
                # A message at the end, so that the start of the request stays as it was cached.
                self.nested_rules[file] = text
                self.conversation.add_rules(UserMessage(rules_from(file, text)))
            case events.TranscriptRead(earlier_turns):
                self._earlier_turns += earlier_turns
                self._first_observation = len(self.observations)
                self._is_another_agents = True
            case events.ModelReplied():
                self._replied(event)
            case events.ReplyDiscarded(usage=usage):
                self.spending.steps += 1
                self.spending.discards += 1
                self.spending.usage += usage
            case events.ToolStarted():
                self.calls_in_flight += 1
            case events.Observed():
                self._observed(event)
            case events.PermissionAsked():
                self.calls_in_flight = 0
            case events.PermissionAnswered(permission, "once" | "always"):
                self.granted.append(permission)
            case events.PermissionAnswered(_, "deny" | "never"):
                self.denials.append(event)
            case events.Judged(verdict):
                self._judged(verdict)
            case events.JudgeUsed(usage):
                self.spending.usage += usage
            case events.FeedbackGiven(text, purpose):
                self.conversation.add(UserMessage(text))
                self.repairs += purpose == "repair"
                self._start_round()
            case events.Unreadable("Observed") if self.calls_in_flight:
                self._give_up_on_calls("The result was lost.", only_first=True)
            case events.ContextCompacted(target):
                self.conversation.compact(target)
            case events.StatusChanged(Status.HELD | Status.FAILED, Status.QUEUED):
                self.spending = Spending()
            case events.Reviewed("approved") if event.is_amended:
                self.conversation.add(UserMessage(_amendments(event)))

    def work_to_judge(
        self, changes: Iterable[FileChange] = (), cautions: Sequence[Caution] = ()
    ) -> WorkToJudge:
        request, *corrections = self.user_texts[self._first_text :]
        for place, question in self._questions_answered.items():
            corrections[place] += f"\n[In reply to the agent's question: {question}]"
        return WorkToJudge(
            request,
            self.candidate,
            corrections,
            rules="\n\n".join(filter(None, [self.rules, self.briefing.lessons])),
            today=self.briefing.today,
            changes=tuple(changes),
            observations=self.observations[self._first_observation :],
            earlier_observations=self.observations[: self._first_observation],
            earlier_turns=tuple(self._earlier_turns),
            previous_finding=self.previous_finding if self.candidate is None else "",
            tools=self.briefing.tools,
            cautions=cautions,
            is_another_agents=self._is_another_agents,
        )

    @property
    def rules(self) -> str:
        """All the task rules that the agent has been given from files."""
        nested = (rules_from(file, text) for file, text in self.nested_rules.items())
        return "\n\n".join(filter(None, [self.briefing.rules, *nested]))

    @property
    def next_observation(self) -> int:
        """Not a count, since an earlier run of the thread may have been deleted."""
        return self.observations[-1].number + 1 if self.observations else 1

    def images(self) -> list[Image]:
        return [image for seen in self.observations for image in self._load_images(seen)]

    def _note_question_answered(self) -> None:
        """A reply such as "the first one" means nothing to the judge without its question."""
        if self.candidate and self.verdict and self.verdict.not_done == "needs_input":
            corrections_so_far = len(self.user_texts) - self._first_text - 1
            self._questions_answered[corrections_so_far] = shorten(self.candidate, 3000)

    def _give_up_on_calls(self, cause: str, *, only_first: bool = False) -> None:
        """Servers refuse a conversation in which a call has no result."""
        lost = self.pending_calls[:1] if only_first else self.pending_calls
        for call in lost:
            self.conversation.add(ToolMessage(call.id, cause, failed=True))
        self.pending_calls = self.pending_calls[len(lost) :]
        self.calls_in_flight = max(self.calls_in_flight - len(lost), 0)

    def _replied(self, reply: events.ModelReplied) -> None:
        self._give_up_on_calls("The result was lost.")
        self._start_round()
        # Some providers refuse a later request that has an empty message in it.
        text = reply.text if reply.calls or reply.text.strip() else "(empty)"
        self.conversation.add(AssistantMessage(text, reply.calls, reply.reasoning))
        self.pending_calls = list(reply.calls)
        self.candidate = None if reply.calls else reply.text
        self.rounds += 1
        self.attempts += not reply.calls
        self.spending.steps += 1
        self.spending.discards = 0
        self.spending.usage += reply.usage
        self.spending.seconds += reply.seconds

    def _observed(self, event: events.Observed) -> None:
        seen = event.observation
        self.observations.append(seen)
        self.round_observations.append(seen)
        self.observed.append(event)
        self.spending.seconds += event.seconds
        self.versions_read |= event.versions_read
        self.versions_known |= event.versions_read
        text = clip(seen.output, self.page_characters, seen.number) or "(no output)"
        if event.call_id is None or not self.pending_calls:
            text = f"[{seen.tool}: {seen.note}] {seen.arguments}\n{text}"
            unasked = UserMessage(text, self._load_images(seen))
            self.conversation.add(unasked, observation=seen.number)
            return
        message = ToolMessage(event.call_id, text, seen.failed, self._load_images(seen))
        self.conversation.add(message, observation=seen.number)
        call = self.pending_calls.pop(0)
        self.calls_in_flight, self.granted = max(self.calls_in_flight - 1, 0), []
        if not self.pending_calls:
            has_failed = any(each.failed for each in self.round_observations)
            self.failed_rounds = self.failed_rounds + 1 if has_failed else 0
        if event.draft_changed:
            self.spending.recent_calls.clear()
        self.spending.recent_calls.append(call.signature)

    def _judged(self, verdict: Verdict) -> None:
        self.spending.usage += verdict.usage
        if verdict.purpose == "verdict":
            self.verdict = verdict
            self.spending.seconds += verdict.seconds
        elif verdict.purpose == "reflection" and verdict.admitted:
            self.previous_finding = verdict.outcome


def _amendments(review: events.Reviewed) -> str:
    notes = [f"left out the changes to {', '.join(review.left_out)}"] if review.left_out else []
    if review.edited_files:
        notes.append(f"edited {', '.join(review.edited_files)} by hand")
    if review.edited_text is not None:
        notes.append(f"changed the answer to:\n{review.edited_text}")
    return f"[The reviewer {' and '.join(notes)}]"
