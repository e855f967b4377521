"""What reviews have taught, as rows."""

from engine.base.text import shorten
from engine.records.cases import NO_ROOM, Case
from engine.records.events import Briefed
from geode_tui.views import labels
from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.rows import Detail, Row, Span, heading, paragraphs, row

_OUTCOMES = {
    "approved": ("✓", "good"),
    "right": ("✓", "good"),
    "edited": ("✎", "good"),
    "revised": ("↻", "warn"),
    "rejected": ("✗", "bad"),
    "wrong": ("✗", "bad"),
    "unwanted": ("■", "dim"),
    "undone": ("↶", "dim"),
}


def case_row(case: Case) -> Row:
    said = f"{shorten(case.correction, 200)}  " if case.correction else ""
    return row(*_time_and_outcome(case), said, (shorten(case.task, 200), "dim"), clip=True)


def listed_rows(case: Case) -> list[Row]:
    """For the command line, where a correction is shown whole."""
    number = f"{case.id:<5} "
    title = row((number, "dim"), *_time_and_outcome(case), shorten(case.task, 200), clip=True)
    lead = " " * len(number)
    said = paragraphs(case.correction, "strong", lead) if case.correction else []
    proposed = paragraphs(f"Proposed: {case.proposal}", "accent", lead) if case.proposal else []
    return [title, *said, *proposed]


def detail_rows(case: Case) -> list[Row]:
    reach = "every task here" if case.standing else "similar tasks"
    if case.correction and not case.standing:
        reach = "its thread and closely similar tasks"
    rows = [row((f"Given to {reach}.", "dim"))]
    for title, text, roles in [
        ("Proposed lesson, not given until you accept it", case.proposal, "accent"),
        ("Lesson", case.accepted_lesson, "strong"),
        ("You said", case.note, "strong"),
        ("You edited", case.edit, "strong"),
        ("Task", case.task, ""),
    ]:
        if text:
            rows += [*heading(title), *paragraphs(text, roles)]
    if case.answer:
        rows += [*heading("Answer"), *MarkdownRenderer().whole(case.answer)]
    return rows


def given_rows(briefing: Briefed) -> list[Row]:
    """One line for all that a run was told of earlier reviews. It opens to the exact text."""
    if not briefing.case_titles:
        return []
    # A correction that did not fit is named last, and must not be clipped away.
    *others, last = briefing.case_titles
    titles = [last, *others] if last.startswith(NO_ROOM) else briefing.case_titles
    opens = Detail("Lessons given", lambda: paragraphs(briefing.past_cases or last))
    return [row(("  Lessons: ", "accent"), ("; ".join(titles), "dim"), clip=True, opens=opens)]


def _time_and_outcome(case: Case) -> list[Span]:
    word = "edited" if case.edit and case.worked else case.outcome
    sign, role = _OUTCOMES[word]
    mark = "★" if case.standing else " "
    if case.proposal:
        mark = "?"
    return [
        (f"{labels.moment(case.at)}  ", "dim"),
        (f"{sign} {word}".ljust(11), role),
        (f"{mark} ", "accent"),
    ]
