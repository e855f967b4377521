"""What a search adds to a listing: an order, threads as one entry, and the matching words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine.base.text import well_formed
from engine.ledger.connection import LedgerFile
from engine.records.runs import RunSummary

MOST_SEARCH_WORDS = 32
MOST_RANKED_WORDS = 4
EXCERPT_BEFORE, EXCERPT_LENGTH = 24, 260

_WORD = re.compile(r"[^\W_]+")
_ANSWER = "coalesce(pending_text, text)"
_OBSERVED = "arguments || ' ' || output"


@dataclass(frozen=True)
class Excerpt:
    """The text around a word that was searched for."""

    source: Literal["task", "answer", "held answer", "evidence"]
    text: str


@dataclass(frozen=True)
class FoundThread:
    """A thread with the runs of it that a search found, the best first."""

    id: str
    """The id of its first run."""
    title: str
    runs: Sequence[RunSummary]


def search_words(text: str) -> list[str]:
    return _WORD.findall(well_formed(text))[:MOST_SEARCH_WORDS]


def relevance(text: str) -> tuple[str, list[str]]:
    """An SQL score for a run that matches, and its values.

    A word counts most in the task, less in the answer, and not at all in the evidence. The words
    in the order typed count once more. The index keeps no positions, so it cannot tell these.
    """
    words = search_words(text)[:MOST_RANKED_WORDS]
    patterns = [f"%{part}%" for part in dict.fromkeys([*words, " ".join(words)])]
    score = " + ".join(f"3 * (request LIKE ?) + ({_ANSWER} LIKE ?)" for _ in patterns)
    return score, [pattern for pattern in patterns for _ in ("request", "answer")]


def as_threads(db: LedgerFile, runs: Sequence[RunSummary]) -> list[FoundThread]:
    """Each thread takes the place of its first run in `runs`. Attempts at one task are a thread."""
    rows = db.rows(
        """WITH RECURSIVE chain (found, id, parent_id) AS (
               SELECT id, id, parent_id FROM runs
               WHERE position IN (SELECT value FROM json_each(?))
               UNION ALL
               SELECT found, runs.id, runs.parent_id
               FROM chain JOIN runs ON runs.id = chain.parent_id)
           SELECT found, coalesce(best_of, id) AS thread, substr(request, 1, 300) AS title
           FROM chain JOIN runs USING (id) WHERE chain.parent_id IS NULL""",
        [str([run.position for run in runs])],
    )
    starts = {row["found"]: (row["thread"], row["title"]) for row in rows}
    threads: dict[tuple[str, str], list[RunSummary]] = {}
    for run in runs:
        threads.setdefault(starts.get(run.id, (run.id, run.request)), []).append(run)
    return [FoundThread(*start, found) for start, found in threads.items()]


def excerpt(db: LedgerFile, run: RunSummary, text: str, title: str) -> Excerpt | None:
    """Where a run has a word that `title` does not show. Failing that, where its answer has one."""
    words = search_words(text)[:MOST_RANKED_WORDS] or well_formed(text).split()
    missing = [word for word in words if word.casefold() not in title.casefold()]
    for word in missing or words:
        if missing and (found := _around(db, word, "request", "runs", "id", run.id)):
            return Excerpt("task", found)
        if found := _around(db, word, _ANSWER, "runs", "id", run.id):
            return Excerpt("held answer" if run.status == "held" else "answer", found)
        if missing and (found := _around(db, word, _OBSERVED, "observations", "run_id", run.id)):
            return Excerpt("evidence", found)
    return None


def _around(db: LedgerFile, word: str, column: str, table: str, key: str, run_id: str) -> str:
    rows = db.rows(
        f"""SELECT start, substr(whole, start, {EXCERPT_LENGTH}) AS text FROM (
                SELECT {column} AS whole,
                    max(instr(lower({column}), lower(?1)) - {EXCERPT_BEFORE}, 1) AS start
                FROM {table} WHERE {key} = ?2 AND instr(lower({column}), lower(?1)) LIMIT 1)""",
        [word, run_id],
    )
    if not rows:
        return ""
    parts = rows[0]["text"].split()
    if rows[0]["start"] == 1:
        return " ".join(parts)
    if word.lower() not in parts[0].lower():
        del parts[0]  # it was cut in the middle
    return "…" + " ".join(parts)
