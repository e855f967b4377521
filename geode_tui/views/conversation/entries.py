"""The parts of a conversation. Each draws itself for a width, folded or open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, Literal

from engine.base.text import count, shorten
from engine.records.claims import Claim
from engine.records.observations import Observation, Replacements
from geode_tui.views import labels
from geode_tui.views.conversation import work
from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.rows import Detail, Row, Span, paragraphs, row

DRAFT_EDGE: Span = ("┆ ", "warn edge")
DRAFT_HEADING = row(DRAFT_EDGE, ("Draft, not delivered", "dim"))
MESSAGE_LINES = 12
MESSAGE_CHARACTERS = 1500


class ThreadEntry:
    """One part of a conversation."""

    IS_SPEECH: ClassVar[bool] = False
    """Speech has an empty line on each side. Steps of work follow one another closely."""

    def rows(self, width: int, is_open: bool) -> list[Row]:
        raise NotImplementedError


@dataclass
class Message(ThreadEntry):
    """What the person wrote."""

    IS_SPEECH = True

    text: str

    def rows(self, width: int, is_open: bool) -> list[Row]:
        start = "\n".join(self.text[:MESSAGE_CHARACTERS].split("\n")[:MESSAGE_LINES])
        shown = self.text if is_open else start
        rows = paragraphs(shown, "strong", lead=("❯ ", "title"))
        if shown != self.text:
            rest = count(len(self.text) - len(shown), "more character")
            whole = Detail("Your message", partial(paragraphs, self.text))
            rows.append(row((f"  … {rest}", "dim"), opens=whole))
        return rows


@dataclass
class Remark(ThreadEntry):
    """What the agent says between its steps."""

    IS_SPEECH = True

    text: str

    def rows(self, width: int, is_open: bool) -> list[Row]:
        return MarkdownRenderer(width=width).whole(self.text)


@dataclass
class Answer(ThreadEntry):
    """An answer that the agent offered. Until it is delivered, it has a draft's edge."""

    IS_SPEECH = True

    text: str
    state: Literal["draft", "delivered", "repaired"] = "draft"
    doubts: Sequence[tuple[Claim, Detail]] = ()
    """Each claim in doubt, with its evidence."""

    def rows(self, width: int, is_open: bool) -> list[Row]:
        if self.state == "repaired" and not is_open:
            whole = Detail("An answer that was sent back", partial(self.rows, 76, True))
            start = " ".join(each.text for each in MarkdownRenderer().whole(self.text[:600]))
            return [row(DRAFT_EDGE, (shorten(start, 300), "dim"), clip=True, opens=whole)]
        own = {f"claim-{number}": doubt for number, doubt in enumerate(self.doubts)}
        marks = [
            (claim.statement.start, claim.statement.end, f"{claim.mark} {role}")
            for role, (claim, _) in own.items()
            if claim.statement.file is None
        ]
        lead = ("", "") if self.state == "delivered" else DRAFT_EDGE
        rows = MarkdownRenderer(lead, width).whole(self.text.rstrip(), sorted(marks))
        for index, each in enumerate(rows if marks else ()):
            roles = [role for _, roles in each.spans for role in roles.split() if role in own]
            if roles:
                rows[index] = replace(each, opens=own[roles[0]][1])
        return rows if self.state == "delivered" else [DRAFT_HEADING, *rows]


@dataclass
class Reading(ThreadEntry):
    """Reads and searches that followed one another."""

    calls: list[Observation] = field(default_factory=list)

    def rows(self, width: int, is_open: bool) -> list[Row]:
        return work.reading_rows(self.calls, is_open)


@dataclass
class CallEntry(ThreadEntry):
    """A tool call other than a read that succeeded."""

    seen: Observation
    seconds: float
    replacements: Replacements | None

    def rows(self, width: int, is_open: bool) -> list[Row]:
        activity = labels.traits_of(self.seen).activity
        if activity == "command":
            return work.command_rows(self.seen, self.seconds, width, is_open)
        if activity == "edit" and not self.seen.failed:
            return work.edit_rows(self.seen, self.replacements, is_open)
        return work.other_rows(self.seen, is_open)


@dataclass
class Folded(ThreadEntry):
    """One dim line that opens to show more, such as the agent's reasoning."""

    title: str
    summary: str
    more: Callable[[], list[Row]]

    def rows(self, width: int, is_open: bool) -> list[Row]:
        if is_open:
            inner = [row(("  │ ", "faint edge"), *each.spans, indent=4) for each in self.more()]
            return [row(work.BULLET, (self.title, "dim")), *inner]
        text = f"{self.title}: {shorten(self.summary, 300)}"
        return [row(work.BULLET, (text, "dim"), clip=True, opens=Detail(self.title, self.more))]


@dataclass
class Lines(ThreadEntry):
    """Rows that are the same at any width."""

    lines: list[Row]

    def rows(self, width: int, is_open: bool) -> list[Row]:
        return self.lines
