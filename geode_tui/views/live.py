"""A run as it unfolds."""

from collections.abc import Callable

from engine.records import events
from engine.records.runs import ACTIVE, STOPPED, Status
from geode_tui.views import labels
from geode_tui.views.learn_cases import given_rows
from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.overview import preview_rows
from geode_tui.views.rows import BLANK, Row, paragraphs, row
from geode_tui.views.timeline import observation_detail, observation_title, summarise
from geode_tui.views.verdicts import judge_summary

DRAFT_EDGE = ("┆ ", "warn")
DRAFT_HEADING = (BLANK, row(("Draft", "strong warn"), ("  not delivered", "dim")))
REQUEST_LINES = 12


def live_rows(event: events.Event) -> list[Row]:
    match event:
        case events.MessageReceived(text):
            lines = paragraphs(text[:3000], "strong", lead=("❯ ", "accent"))
            more = len(lines) > REQUEST_LINES or len(text) > 3000
            return [BLANK, *lines[:REQUEST_LINES], *([row(("  …", "dim"))] if more else [])]
        case events.Briefed():
            return [*_rules_rows(event), *given_rows(event)]
        case events.RulesFound():
            return _rules_rows(event)
        case events.ModelReplied(text, calls) if not calls:
            return [*DRAFT_HEADING, *MarkdownRenderer(DRAFT_EDGE).whole(text), BLANK]
        case events.ModelReplied(text) if text.strip():
            return paragraphs(text.strip(), "dim", lead="  ")
        case events.Observed(seen):
            opens = observation_detail(seen)
            title = row(*observation_title(seen), clip=True, opens=opens)
            return [title, *preview_rows(seen, opens, 2)]
        case events.Judged(verdict):
            lead = "Reflection " if verdict.purpose == "reflection" else "Verdict "
            about = (f"  {judge_summary(verdict)}", "dim")
            rows = [row((lead, "dim"), labels.verdict(verdict), about, clip=True)]
            if verdict.is_final and verdict.admitted and verdict.reason:
                rows += paragraphs(verdict.reason[:600], "dim", lead="  ")
            if verdict.is_final and verdict.passed and not verdict.checked_sources:
                rows.append(row(("  Not checked against sources.", "warn")))
            return rows
        case events.FeedbackGiven(text, "repair"):
            return paragraphs(text, "dim", lead=("↻ ", "warn"))
        case events.StatusChanged(_, status, cause) if status not in ACTIVE:
            text, role = labels.status(status)
            return paragraphs(cause, lead=(f"{text.upper()}  ", f"strong {role}"))
        case (
            events.CallRetried()
            | events.ContextCompacted()
            | events.Noted()
            | events.PermissionAnswered()
            | events.ReplyDiscarded()
        ):
            name, summary = summarise(event)
            return [row((f"{name.capitalize()} ", "warn"), *summary, indent=2)]
    return []


def _rules_rows(event: events.Event) -> list[Row]:
    files = ", ".join(labels.rule_files(event))
    return [row((f"  Agent and judge have the rules in {files}.", "dim"))] if files else []


def answer_rows(text: str) -> list[Row]:
    return [BLANK, row(("Answer", "strong good")), *MarkdownRenderer().whole(text), BLANK]


def hint_rows(status: Status, key_for: Callable[[str], str]) -> list[Row]:
    hints = {
        Status.HELD: f"{key_for('show_review')} to review it, or type a note to send it back.",
        Status.WAITING: f"{key_for('show_review')} to answer.",
        **dict.fromkeys(STOPPED, f"{key_for('submit')} resumes it, with its draft."),
    }
    return [row((hints[status], "dim"))] if status in hints else []
