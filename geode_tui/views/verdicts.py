"""Verdicts as bars with figures."""

from collections.abc import Sequence
from itertools import groupby

from engine.base.text import shorten
from engine.records.verdicts import LABELS, Verdict
from geode_tui.views import labels
from geode_tui.views.rows import Row, Span, paragraphs, row

LABEL_WIDTH = 15


def bar(probability: float, width: int, role: str) -> list[Span]:
    filled = round(probability * width)
    return [("━" * filled, role), ("─" * (width - filled), "faint"), (f" {probability:.2f}", "")]


def bars(verdicts: Sequence[Verdict], width: int) -> list[Row]:
    """One row for each label, with a column for each verdict."""
    column = (width - LABEL_WIDTH) // len(verdicts)
    rows = []
    if len(verdicts) > 1:
        names = (shorten(labels.model(v.judge), column - 1).ljust(column) for v in verdicts)
        rows.append(row(" " * LABEL_WIDTH, ("".join(names).rstrip(), "dim"), clip=True))
    for label in LABELS:
        text, role = labels.outcome(label, LABEL_WIDTH)
        chosen = any(verdict.outcome == label for verdict in verdicts)
        spans: list[Span] = [(text, f"strong {role}" if chosen else "dim")]
        for verdict in verdicts:
            probability = (verdict.probabilities or {}).get(label, 0.0)
            look = role if verdict.outcome == label else "dim"
            spans += [*bar(probability, max(min(column - 6, 30), 1), look), (" ", "")]
        rows.append(row(*spans[:-1], clip=True))
    return rows


def judge_summary(verdict: Verdict) -> str:
    """Who judged, how long it took and what it cost."""
    if verdict.route == "code":
        return "checked by code"
    parts = [
        labels.model(verdict.judge),
        labels.duration(verdict.seconds),
        labels.dollars(verdict.usage),
    ]
    if verdict.stated and verdict.admitted:
        parts.append("its own estimate")
    return " · ".join(parts)


def latest_by_judge(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Each judge's latest verdict on the last answer that was judged."""
    final = [verdict for verdict in verdicts if verdict.purpose != "reflection"]
    return list({v.judge: v for v in final if v.attempt == final[-1].attempt}.values())


def verdict_rows(verdicts: Sequence[Verdict], width: int) -> list[Row]:
    """Several judges' verdicts on one answer. An error draws no bars."""
    measured = [verdict for verdict in verdicts if verdict.probabilities][-2:]
    rows = bars(measured, width) if measured else []
    for verdict in verdicts:
        if verdict.probabilities is None:
            rows.append(
                row(labels.outcome(verdict.outcome), (f"  {labels.model(verdict.judge)}", "dim"))
            )
        else:
            rows.append(row((judge_summary(verdict), "dim"), indent=2))
        if verdict.is_undecided or verdict.not_done:
            rows.append(row(labels.verdict(verdict)))
        if verdict.reason:
            rows += paragraphs(verdict.reason)
    if any(verdict.passed and not verdict.checked_sources for verdict in verdicts):
        rows.append(row(("Not checked against sources.", "warn")))
    return rows


def verdict_line(verdict: Verdict) -> list[Row]:
    """A verdict with no bars."""
    weight = (verdict.probabilities or {}).get(verdict.outcome)
    figure = "" if weight is None else f" {weight:.2f}"
    about = (f"  {judge_summary(verdict)}", "dim")
    outcome = labels.verdict(verdict) if verdict.is_undecided else labels.outcome(verdict.outcome)
    rows = [row(("Verdict  ", "title"), outcome, figure, about, clip=True)]
    if verdict.reason:
        rows.append(row(" " * 9, shorten(verdict.reason, 400), indent=9))
    if verdict.passed and not verdict.checked_sources:
        rows.append(row(" " * 9, ("Not checked against sources.", "warn")))
    return rows


def by_attempt(verdicts: Sequence[Verdict]) -> list[list[Verdict]]:
    """For each answer that was judged, each judge's latest verdict on it."""
    final = [verdict for verdict in verdicts if verdict.purpose != "reflection"]
    return [latest_by_judge(list(group)) for _, group in groupby(final, lambda v: v.attempt)]
