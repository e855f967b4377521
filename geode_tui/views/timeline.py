"""A run's whole record, an event to a row. Each row opens to show all of its event."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from engine.base.text import count, shorten
from engine.records import events
from engine.records.observations import Observation
from geode_tui.views import labels
from geode_tui.views.rows import Detail, Row, Span, heading, paragraphs, row
from geode_tui.views.verdicts import judge_summary, verdict_rows


def timeline_rows(timeline: Sequence[events.Recorded]) -> list[Row]:
    rows = []
    for item in timeline:
        if not isinstance(item.event, events.ToolStarted | events.JudgeUsed):
            name, summary = summarise(item.event)
            time = (f"{datetime.fromtimestamp(item.at):%H:%M:%S} ", "dim")
            opens = Detail(name.capitalize(), partial(event_rows, item.event))
            rows.append(row(time, (f"{name:<11}", "accent"), *summary, clip=True, opens=opens))
    return rows


def summarise(event: events.Event) -> tuple[str, list[str | Span]]:
    match event:
        case events.MessageReceived(text):
            return "request", [shorten(text, 200)]
        case events.Briefed(model, _, rules):
            return "briefing", [model, (" with task rules" if rules else "", "dim")]
        case events.RulesFound(file):
            return "rules", [shorten(file, 200)]
        case events.TranscriptRead(earlier_turns):
            return "transcript", [f"read, with {count(len(earlier_turns), 'earlier turn')}"]
        case events.ModelReplied(text, calls):
            made = ", ".join(call.name for call in calls)
            return ("calls", [shorten(made, 200)]) if calls else ("answer", [shorten(text, 200)])
        case events.Observed(seen):
            return "tool", observation_title(seen)
        case events.Judged(verdict):
            return verdict.purpose, [
                labels.verdict(verdict),
                (f"  {judge_summary(verdict)}", "dim"),
            ]
        case events.StatusChanged(_, status, cause):
            return "status", [labels.status(status), f"  {shorten(cause, 200)}"]
        case events.Reviewed(decision, note, override):
            against = (" against the verdict" if override else "", "warn")
            return "review", [(decision, "strong"), against, f"  {shorten(note, 200)}"]
        case events.PermissionAsked(permission):
            return "permission", [shorten(permission.question, 200)]
        case events.PermissionAnswered(permission, answer, reason):
            return "permission", [
                (answer, "strong"),
                shorten(f": {permission.subject} {reason}", 200),
            ]
        case events.FeedbackGiven(text):
            return "feedback", [shorten(text, 200)]
        case events.CallRetried(cause, wait):
            return "retry", [f"in {labels.duration(wait)}: {shorten(cause, 200)}"]
        case events.ContextCompacted(target):
            return "context", [f"compacted to about {count(target, 'token')}"]
        case events.ReplyDiscarded(text) | events.Noted(text):
            return "note", [shorten(text, 300)]
        case events.LessonProposed(text):
            return "lesson", [f"proposed: {text}" if text else "none proposed"]
        case events.Unreadable(kind):
            return "unreadable", [(f"This {shorten(kind, 40)} event is damaged.", "warn")]
        case events.JudgeUsed(usage):
            return "cost", [labels.dollars(usage)]
        case events.ToolStarted():
            return "tool", ["started"]


def observation_title(seen: Observation) -> list[str | Span]:
    sign = {"ok": ("✓ ", "good"), "failed": ("✗ ", "bad"), "unknown": ("? ", "warn")}[
        labels.result(seen)
    ]
    note = "" if seen.source == "draft" and not seen.failed else seen.note
    look = "warn" if seen.failed or seen.source in ("effect", "listing") else "dim"
    return [sign, (note and f"[{note}] ", look), labels.observed_call(seen)]


def observation_detail(seen: Observation, line: int = 0) -> Detail:
    """All of an observation, opened at a line of its output if one is given."""

    def rows() -> list[Row]:
        top = [row(*observation_title(seen), indent=2), *heading("Output")]
        output = [
            row((text, "selected" if number == line else ""), indent=2)
            for number, text in enumerate(seen.output.split("\n"), 1)
        ]
        return [*top, *output, *heading("Arguments"), *_json_rows(seen.arguments)]

    return Detail(f"Observation {seen.number}", rows, start=line + 2 if line else 0)


def event_rows(event: events.Event) -> list[Row]:
    match event:
        case events.Observed(seen):
            return observation_detail(seen).rows()
        case events.Unreadable(_, stored):
            return paragraphs(stored)
        case events.Judged(verdict):
            served = f", served as {verdict.served_model}" if verdict.served_model else ""
            return [
                *verdict_rows([verdict], 60),
                row((f"Route: {verdict.route}{served}", "dim")),
                *heading("Raw reply"),
                *paragraphs(verdict.raw_reply or "(none)"),
                *heading("Exact input"),
                *paragraphs(verdict.judge_input or "(nothing was sent)"),
            ]
        case events.ModelReplied(text, calls, usage, seconds):
            tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
            rows = [
                row((f"{tokens} · {labels.duration(seconds)} · {labels.dollars(usage)}", "dim"))
            ]
            rows += paragraphs(text) if text else []
            for call in calls:
                rows += [*heading(call.name), *_json_rows(call.arguments)]
            return rows
    rows = []
    for name, value in vars(event).items():
        if value:
            rows += [row((name.replace("_", " "), "title")), *paragraphs(_plain(value))]
    return rows


def _plain(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, default=vars, ensure_ascii=False, indent=2)


def _json_rows(text: str) -> list[Row]:
    with suppress(ValueError, RecursionError):
        values = json.loads(text)
        if isinstance(values, dict):
            rows = []
            for name, value in values.items():
                rows += paragraphs(_plain(value), lead=(f"{name}: ", "dim"))
            return rows
    return paragraphs(text)
