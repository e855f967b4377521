"""Folds a thread's events into the entries of a conversation."""

from functools import partial

from engine.base.text import shorten
from engine.records import events
from engine.records.cases import NO_ROOM
from engine.records.claims import Claim
from engine.records.model import ToolCall
from engine.records.runs import STOPPED, Run, Status
from engine.records.verdicts import NOT_DONE_LABELS, Verdict
from engine.runtime.run_detail import RunDetail
from geode_tui.views import labels
from geode_tui.views.claims import claim_rows
from geode_tui.views.conversation.card import claims_shown, size_of
from geode_tui.views.conversation.entries import (
    Answer,
    CallEntry,
    Folded,
    Lines,
    Message,
    Reading,
    Remark,
    ThreadEntry,
)
from geode_tui.views.conversation.work import BULLET
from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.rows import Detail, Row, Span, paragraphs, row
from geode_tui.views.timeline import observation_detail

MOST_DOUBTS = 3

_PERMISSION_ANSWERS = {
    "once": "You allowed this once",
    "always": "You allowed this from now on",
    "deny": "You refused",
    "never": "You refused this from now on",
}
_STOPS = {Status.FAILED: "Failed", Status.CANCELLED: "Stopped", Status.INTERRUPTED: "Interrupted"}


class Thread:
    """The entries so far. Those before `first_changed` are as they were when it was last reset."""

    def __init__(self) -> None:
        self.entries: list[ThreadEntry] = []
        self.first_changed = 0
        self.pending_calls: list[ToolCall] = []
        self.context_share: float | None = None
        self._answer: Answer | None = None
        self._verdict: Verdict | None = None
        self._rule_files: set[str] = set()
        self._lessons: tuple[str, ...] = ()

    def take(self, event: events.Event, run: Run, detail: RunDetail) -> None:
        """`run` is the one that the event is from, and `detail` is of the thread's latest."""
        match event:
            case events.MessageReceived(text):
                self.entries.append(Message(text))
            case events.Briefed() | events.RulesFound():
                self._take_briefing(event)
            case events.ModelReplied():
                self._take_reply(event)
            case events.Observed():
                self._take_observation(event)
            case events.Judged(verdict) if verdict.is_final:
                self._take_verdict(verdict, detail)
            case events.FeedbackGiven(text, "repair"):
                self._take_repair(text, detail)
            case events.StatusChanged(status=Status.DELIVERED):
                self._take_delivery(run, detail)
            case _:
                if rows := _notice(event):
                    self.entries.append(Lines(rows))

    def forget_all_but(self, latest: int) -> None:
        del self.entries[:-latest]
        self.note_missing_start()

    def note_missing_start(self) -> None:
        self.entries.insert(0, Lines([row(("Earlier steps are in the ledger.", "dim"))]))
        self.first_changed = 0

    def _changed(self, entry: ThreadEntry) -> None:
        places = (index for index, each in enumerate(self.entries) if each is entry)
        self.first_changed = min(self.first_changed, next(places, self.first_changed))

    def _take_briefing(self, event: events.Briefed | events.RulesFound) -> None:
        """A follow-up is briefed again, but only what is new to the thread is shown."""
        files = [file for file in labels.rule_files(event) if file not in self._rule_files]
        self._rule_files.update(files)
        if files:
            rules = event.rules if isinstance(event, events.Briefed) else event.text
            self.entries.append(Folded("Rules", ", ".join(files), partial(paragraphs, rules)))
        if isinstance(event, events.Briefed) and event.case_titles not in ((), self._lessons):
            self._lessons = event.case_titles
            given = event.past_cases or event.lessons  # the past cases include the lessons
            # That a correction did not fit must not be clipped away.
            titles = sorted(self._lessons, key=lambda title: not title.startswith(NO_ROOM))
            more = partial(paragraphs, given or "\n".join(self._lessons))
            self.entries.append(Folded("Lessons", "; ".join(titles), more))

    def _take_reply(self, reply: events.ModelReplied) -> None:
        self.pending_calls = list(reply.calls)
        self.context_share = reply.context_tokens / reply.context_window
        if summary := reply.reasoning_summary.strip():
            whole = partial(MarkdownRenderer().whole, summary)
            self.entries.append(Folded("Thought", summary.replace("**", ""), whole))
        if not reply.calls:
            self._answer, self._verdict = Answer(reply.text), None
            self.entries.append(self._answer)
        elif reply.text.strip():
            self.entries.append(Remark(reply.text.strip()))

    def _take_observation(self, event: events.Observed) -> None:
        seen, last = event.observation, self.entries[-1] if self.entries else None
        self.pending_calls = [call for call in self.pending_calls if call.id != event.call_id]
        if seen.failed or labels.traits_of(seen).activity not in ("read", "search"):
            self.entries.append(CallEntry(seen, event.seconds, event.replacements))
        elif isinstance(last, Reading):
            last.calls.append(seen)
            self._changed(last)
        else:
            self.entries.append(Reading([seen]))

    def _take_verdict(self, verdict: Verdict, detail: RunDetail) -> None:
        self._verdict = verdict
        doubts = [(claim, _evidence(claim, detail)) for claim in _doubtful(verdict)]
        if self._answer and (doubts or self._answer.doubts):
            self._answer.doubts = doubts
            self._changed(self._answer)

    def _take_repair(self, request: str, detail: RunDetail) -> None:
        if self._answer:
            self._answer.state = "repaired"
            self._changed(self._answer)
        verdict, opens = self._verdict, Detail("What it was told", partial(paragraphs, request))
        failed = verdict is not None and not verdict.passed
        sender = "The judge" if failed else "A check"
        rows = [row((f"↻ {sender} sent that answer back for repair", "warn"), opens=opens)]
        why = verdict.reason if verdict and failed else request
        rows += _doubt_rows(verdict, detail) or [row((f"  {shorten(why, 400)}", "dim"), indent=2)]
        self.entries.append(Lines(rows))

    def _take_delivery(self, run: Run, detail: RunDetail) -> None:
        if self._answer:
            if run.text != self._answer.text:
                self._answer.text, self._answer.doubts = run.text, ()
            self._answer.state = "delivered"
            self._changed(self._answer)
        rows = [row(*_delivery_line(run), indent=2)]
        if not run.approved_at:  # or the card has shown these
            rows += _doubt_rows(run.verdict, detail)
            for caution in run.cautions:
                rows += paragraphs(caution.text, lead=("! ", "strong warn"))
        self.entries.append(Lines(rows))


def _doubtful(verdict: Verdict | None) -> list[Claim]:
    claims = [claim for claim in verdict.claims if claim.is_doubtful] if verdict else []
    return sorted(claims, key=lambda claim: claim.mark != "contradicted")


def _doubt_rows(verdict: Verdict | None, detail: RunDetail) -> list[Row]:
    return [
        row("  ", *each.spans, indent=each.indent + 2, clip=each.clip)
        for claim in _doubtful(verdict)[:MOST_DOUBTS]
        for each in claim_rows(claim, detail)
    ]


def _evidence(claim: Claim, detail: RunDetail) -> Detail:
    seen = claim.source and detail.observation(claim.source.observation)
    if claim.source and seen:
        return observation_detail(seen, claim.source.number)
    return Detail("A claim in doubt", partial(claim_rows, claim, detail))


def _delivery_line(run: Run) -> list[Span]:
    verdict, facts = run.verdict, []
    title: Span = ("✓ You approved it" if run.approved_at else "✓ Delivered", "good")
    if run.override:
        title = ("✓ You approved it against the verdict", "warn")
    if run.not_done:
        title = (f"■ {NOT_DONE_LABELS[run.not_done]}", "strong warn")
    if run.changes:
        facts.append(f"{size_of(run.changes)} applied")
    elif verdict and verdict.passed:
        facts += ["the judge passed it", claims_shown(verdict.claims)]
    if run.git_commit and run.git_commit.id:
        facts.append(f"committed as {run.git_commit.id[:10]}")
    unchecked = verdict is not None and verdict.passed and not verdict.checked_sources
    return [
        title,
        *((f" · {fact}", "dim") for fact in facts if fact),
        (" · not checked against sources" if unchecked else "", "warn"),
    ]


def _notice(event: events.Event) -> list[Row]:
    match event:
        case events.StatusChanged(_, status, cause) if status in STOPPED:
            sign, role = labels.STATUSES[status]
            return paragraphs(cause, lead=(f"{sign} {_STOPS[status]}  ", f"strong {role}"))
        case events.StatusChanged(_, Status.REJECTED, reason):
            return paragraphs(reason, "dim", lead=("✗ You rejected it  ", "warn"))
        case events.StatusChanged(_, Status.UNDONE):
            return [row(("↶ You undid its changes", "warn"))]
        case events.PermissionAnswered(permission, answer, reason):
            because = f" ({reason})" if reason else ""
            text = f"{_PERMISSION_ANSWERS[answer]}: {permission.subject}{because}"
            return [row(BULLET, (shorten(text, 300), "dim"), clip=True)]
        case events.CallRetried(cause, wait):
            text = f"Trying again in {labels.duration(wait)}: {shorten(cause, 200)}"
            return [row(("! ", "warn"), (text, "dim"), indent=2)]
        case events.ContextCompacted():
            return [row(BULLET, ("Shortened old steps to make room for the model", "dim"))]
        case events.ReplyDiscarded(text) | events.Noted(text):
            return [row(("! ", "warn"), shorten(text, 600), indent=2)]
    return []
