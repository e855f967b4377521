"""What reviews have taught, as rows."""

from engine.base.text import shorten
from engine.records.cases import Case
from geode_tui.views import labels
from geode_tui.views.markdown import MarkdownRenderer
from geode_tui.views.rows import Row, Span, heading, paragraphs, row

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
    return [title, *(paragraphs(case.correction, "strong", lead) if case.correction else [])]


def detail_rows(case: Case) -> list[Row]:
    reach = "Given to every task here" if case.standing else "Given to similar tasks"
    recent = ", and to others while it is recent" if case.correction and not case.standing else ""
    rows = [row((f"{reach}{recent}.", "dim"))]
    for title, text, roles in [
        ("You said", case.note, "strong"),
        ("You edited", case.edit, "strong"),
        ("Task", case.task, ""),
    ]:
        if text:
            rows += [*heading(title), *paragraphs(text, roles)]
    if case.answer:
        rows += [*heading("Answer"), *MarkdownRenderer().whole(case.answer)]
    return rows


def _time_and_outcome(case: Case) -> list[Span]:
    word = "edited" if case.edit and case.worked else case.outcome
    sign, role = _OUTCOMES[word]
    return [
        (f"{labels.moment(case.at)}  ", "dim"),
        (f"{sign} {word}".ljust(11), role),
        ("★ " if case.standing else "  ", "accent"),
    ]
