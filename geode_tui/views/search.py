"""What a search of the ledger found, as rows."""

import re
from pathlib import Path

from engine.base.text import count, shorten
from engine.ledger.search import Excerpt, FoundThread, search_words
from engine.records.runs import RunSummary
from geode_tui.views import labels
from geode_tui.views.rows import Row, Span, highlighted, row

STATE_WIDTH = 15
LEAD_WIDTH = 15
"""The date and the unread mark."""


def marked(text: str, query: str, roles: str = "") -> list[Span]:
    """Text with the words of a query picked out."""
    words = sorted(search_words(query) or query.split(), key=len, reverse=True)
    # A Latin word matches from its start, as in the index. Other scripts may have no spaces.
    pattern = "|".join(r"(?<![a-z0-9])" * word.isascii() + re.escape(word) for word in words)
    found = re.finditer(pattern, text, re.IGNORECASE) if words else ()
    return highlighted(text, [(*each.span(), "strong underlined accent") for each in found], roles)


def state(run: RunSummary) -> Span:
    """The one thing to know about a run: that it is not done, did not pass, or else its status."""
    if run.status in ("held", "delivered") and (run.not_done or run.outcome != "supported"):
        text, role = labels.listed_outcome(run, 0)
        if run.status == "held":
            text = f"{labels.STATUSES['held'][0]}{text[1:]}"
        return text.ljust(STATE_WIDTH), role
    return labels.run_status(run, STATE_WIDTH)


def thread_row(thread: FoundThread, query: str, here: Path, *, is_open: bool) -> Row:
    run = thread.runs[0]
    size = f"{'▾' if is_open else '▸'} {count(len(thread.runs), 'run')}  "
    elsewhere = "" if run.workspace == str(here) else f"{shorten(Path(run.workspace).name, 24)}/ "
    return row(
        (labels.moment(run.created_at), "dim"),
        (" ● " if any(each.unread for each in thread.runs) else "   ", "accent"),
        state(run),
        (size if len(thread.runs) > 1 else "", "dim"),
        labels.agent(run),
        (elsewhere, "warn"),
        *marked(shorten(thread.title, 200), query),
        clip=True,
    )


def turn_row(run: RunSummary, query: str) -> Row:
    """A run of an unfolded thread."""
    return row(
        (labels.moment(run.created_at), "dim"),
        (" ● " if run.unread else "   ", "accent"),
        state(run),
        ("  └ ", "dim"),
        *marked(shorten(run.request, 200), query),
        clip=True,
    )


def excerpt_spans(excerpt: Excerpt, query: str) -> list[Span]:
    return [(f"{excerpt.source}: ", "dim em"), *marked(excerpt.text, query, "dim")]


def excerpt_row(excerpt: Excerpt, query: str) -> Row:
    return row(" " * LEAD_WIDTH, *excerpt_spans(excerpt, query), clip=True)
