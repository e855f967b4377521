"""What reviews have taught, as rows."""

from collections.abc import Sequence

from engine.base.text import shorten
from engine.records.cases import Case
from geode_tui.views import labels
from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.rows import Row, Span, heading, paragraphs, row

_GROUPS = {
    "Proposed by the model, for you to accept or ignore": "?",
    "Told to every task here": "★",
    "Told to closely similar tasks": "·",
    "Other reviews, used as examples": "",
}
_OUTCOMES = {
    "approved": ("✓", "good"),
    "right": ("✓", "good"),
    "edited": ("✎", "good"),
    "sent back": ("↻", "warn"),
    "rejected": ("✗", "bad"),
    "wrong": ("✗", "bad"),
    "unwanted": ("■", "dim"),
    "undone": ("↶", "dim"),
}


def grouped_rows(cases: Sequence[Case]) -> list[tuple[Row, Case | None]]:
    """Each case under a heading that says which tasks are told of it."""
    groups: dict[str, list[Case]] = {title: [] for title in _GROUPS}
    for case in cases:
        groups[_group(case)].append(case)
    lines: list[tuple[Row, Case | None]] = []
    for title, members in groups.items():
        if members:
            lines.append((row((title, "title")), None))
            lines += [(_case_row(case), case) for case in members]
    return lines


def _group(case: Case) -> str:
    proposed, standing, notes, others = _GROUPS
    if case.proposal:
        return proposed
    if case.standing:
        return standing
    return notes if case.correction else others


def _case_row(case: Case) -> Row:
    if not case.correction:
        return row("  ", *_time_and_outcome(case), shorten(case.task, 200), clip=True)
    sign = _GROUPS[_group(case)]
    said, task = shorten(case.proposal or case.correction, 200), shorten(case.task, 200)
    return row((f"  {sign} ", "accent"), said, (f"  from “{task}”", "dim"), clip=True)


def listed_rows(case: Case) -> list[Row]:
    """For the command line, where a correction is shown whole."""
    number = f"{case.id:<5} "
    title = row((number, "dim"), *_time_and_outcome(case), shorten(case.task, 200), clip=True)
    lead = " " * len(number)
    said = paragraphs(case.correction, "strong", lead) if case.correction else []
    proposed = paragraphs(f"Proposed: {case.proposal}", "accent", lead) if case.proposal else []
    return [title, *said, *proposed]


def detail_rows(case: Case) -> list[Row]:
    rows = []
    for title, text, roles in [
        ("Proposed", case.proposal, "strong accent"),
        ("Lesson", case.accepted_lesson, "strong"),
        ("You said", case.note, ""),
        ("You edited", case.edit, ""),
        ("Task", case.task, ""),
        ("When", f"{labels.moment(case.at)}, {_outcome(case)}", ""),
    ]:
        if text:
            rows += paragraphs(text, roles, (f"{title:<12}", "title"))
    if case.answer:
        rows += [*heading("Answer"), *MarkdownRenderer().whole(case.answer)]
    return rows


def _outcome(case: Case) -> str:
    """What the person did, in the words of the review page."""
    if case.edit and case.worked:
        return "edited"
    return "sent back" if case.outcome == "revised" else case.outcome


def _time_and_outcome(case: Case) -> list[Span]:
    word = _outcome(case)
    sign, role = _OUTCOMES[word]
    mark = "★" if case.standing else " "
    if case.proposal:
        mark = "?"
    return [
        (f"{labels.moment(case.at)}  ", "dim"),
        (f"{sign} {word}".ljust(12), role),
        (f"{mark} ", "accent"),
    ]
