"""Reading the ledger."""

import re
from collections.abc import Collection, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.base.errors import LedgerError, Refused
from engine.base.text import UNSPACED, shorten, well_formed
from engine.ledger import search
from engine.ledger.agent_turns import AgentTurnTable
from engine.ledger.best_of import STANDS_FOR_ITS_TASK, AttemptTable
from engine.ledger.cases_schema import IS_STANDING
from engine.ledger.connection import DAMAGE, Columns, LedgerFile
from engine.ledger.recent_threads import recent_threads
from engine.ledger.rows import PARTS, build, decode_event, from_json, from_row, readable
from engine.ledger.verdict_history import VerdictHistory
from engine.records.events import Event, Recorded, Unreadable
from engine.records.permissions import Permission, PermissionRule
from engine.records.runs import (
    ACTIVE,
    NEEDS_A_PERSON,
    DamagedRun,
    RecentThread,
    Run,
    RunSummary,
    Status,
)
from engine.records.usage import Usage
from engine.records.verdicts import Verdict

PAGE = 200
MOST_RANKED = 2000
"""Ranking reads each run's task and answer, so older matches than these follow by date."""

_SUMMARY = """position, id, status, created_at, outcome, not_done, judge, unread, workspace,
    best_of, agent, substr(request, 1, 300) AS request"""
_UNSPACED_SCRIPT = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True)
class Filter:
    """Which runs to list. Every part that is given must match."""

    text: str = ""
    """Words to find in requests, answers and observations. Any text is valid."""
    statuses: Collection[Status] = ()
    outcome: str | None = None
    judge: str | None = None
    """StoredApart of the judge's name."""
    workspace: str | None = None
    since: float | None = None
    until: float | None = None
    run_id: str | None = None
    schedule_id: int | None = None
    one_for_each_task: bool = False
    """Of several attempts at a task, only the one that stands for them all."""


REVIEW_QUEUE = Filter(statuses=NEEDS_A_PERSON, one_for_each_task=True)


class LedgerReader:
    """Everything that can be asked of the ledger without changing it.

    A damaged row spoils only itself: asking for it raises, and listings go on without it.
    """

    def __init__(self, file: LedgerFile) -> None:
        self._db = file
        self.history = VerdictHistory(file)
        self.agent_turns = AgentTurnTable(file)
        self._attempts = AttemptTable(file)

    def run(self, run_id: str) -> Run:
        """A run by its id, or by the start of one."""
        wanted = well_formed(run_id).strip().lower()
        rows = self._db.rows(
            "SELECT * FROM runs WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", [wanted or "~"]
        )
        if len(rows) != 1:
            problem = "Several runs start with" if rows else "There is no run"
            raise Refused(f"{problem} '{shorten(wanted, 40)}'. `geode-tui ledger list` shows ids.")
        [run] = self._with_verdicts(rows)
        if isinstance(run, DamagedRun):
            raise LedgerError(run.cause)
        return run

    def _with_verdicts(self, rows: list[Columns]) -> list[Run | DamagedRun]:
        wanted = [row["verdict_id"] for row in rows]
        found = self._db.rows(f"SELECT * FROM verdicts WHERE event_id IN {_places(wanted)}", wanted)
        verdicts = {row["event_id"]: row for row in found}
        return [self._run(row, verdicts.get(row["verdict_id"])) for row in rows]

    def _run(self, row: Columns, verdict: Columns | None) -> Run | DamagedRun:
        try:
            return build(Run, from_row(row) | {"verdict": verdict and from_row(verdict)})
        except DAMAGE:
            return DamagedRun(row["id"], str(self._db.damaged(f"Run {row['id']}")))

    def ancestors(self, run: Run) -> list[Run]:
        """The earlier runs of a thread, oldest first."""
        earlier = []
        while parent_id := run.parent_id:
            run = self.run(parent_id)
            earlier.append(run)
        return earlier[::-1]

    def attempts(self, run: Run) -> list[Run]:
        """A run and any other attempts at its task, best first."""
        if run.best_of is None:
            return [run]
        return [self.run(run_id) for run_id in self._attempts.ids(run.best_of)]

    def used_by_attempts(self, run: Run) -> Usage:
        """What the attempts at a run's task have spent of the one cap that they share."""
        assert run.best_of
        after = self._attempts.last_fresh_start(run.best_of)
        each = (self.usage(run_id, after) for run_id in self._attempts.ids(run.best_of))
        return sum((usage for parts in each for usage in parts.values()), Usage())

    def summaries(
        self, which: Filter | None = None, *, before: int | None = None, limit: int = PAGE
    ) -> list[RunSummary]:
        """A page of runs, newest first. `before` is the last position of the previous page."""
        return readable(self._page(_SUMMARY, which, before, limit), _summary)

    def best_matches(self, which: Filter, limit: int) -> list[RunSummary]:
        """The runs that match, the best first and then the newest. A negative limit means all."""
        if not search.search_words(which.text):
            return self.summaries(which, limit=limit)
        score, patterns = search.relevance(which.text)
        matching, values = _matching(which, None, MOST_RANKED)
        rows = self._db.rows(
            f"""SELECT {_SUMMARY} FROM runs WHERE position IN ({matching})
                ORDER BY {score} DESC, position DESC LIMIT ?""",
            [*values, *patterns, limit],
        )
        if len(rows) == MOST_RANKED:
            oldest = min(row["position"] for row in rows)
            rows += self._page(_SUMMARY, which, oldest, limit - MOST_RANKED)
        return readable(rows, _summary)

    def as_threads(self, runs: Sequence[RunSummary]) -> list[search.FoundThread]:
        return search.as_threads(self._db, runs)

    def excerpt(self, run: RunSummary, text: str, title: str) -> search.Excerpt | None:
        return search.excerpt(self._db, run, text, title)

    def recent_threads(self, workspace: str, limit: int) -> list[RecentThread]:
        return recent_threads(self._db, workspace, limit)

    def runs(self, which: Filter | None = None) -> Iterator[Run]:
        """Every matching run that can be read, newest first."""
        return (run for run in self.entries(which) if isinstance(run, Run))

    def entries(self, which: Filter | None = None) -> Iterator[Run | DamagedRun]:
        """Every matching run, newest first, read a page at a time."""
        before = None
        while page := self._page("*", which, before, PAGE):
            yield from self._with_verdicts(page)
            before = page[-1]["position"]

    def _page(
        self, columns: str, which: Filter | None, before: int | None, limit: int
    ) -> list[Columns]:
        matching, values = _matching(which or Filter(), before, limit)
        sql = f"SELECT {columns} FROM runs WHERE position IN ({matching}) ORDER BY position DESC"
        return self._db.rows(sql, values)

    def ids(self, statuses: Collection[Status]) -> list[str]:
        sql = f"SELECT id FROM runs WHERE status IN {_places(statuses)} ORDER BY position"
        return self._db.values(sql, list(statuses))

    def prunable(self, before: float) -> list[str]:
        """Closed runs untouched since a moment.

        One stays if a run that stays follows on from it, or if it holds a standing correction.
        """
        return self._db.values(
            f"""WITH RECURSIVE old (id) AS (
                   SELECT id FROM runs
                   WHERE status IN ('delivered', 'rejected', 'undone') AND updated_at < ?
                   EXCEPT SELECT run_id FROM cases WHERE {IS_STANDING}
               ), needed (id) AS (
                   SELECT parent_id FROM runs WHERE parent_id IS NOT NULL AND id NOT IN old
                   UNION SELECT parent_id FROM runs JOIN needed USING (id)
                   WHERE parent_id IS NOT NULL
               )
               SELECT id FROM old WHERE id NOT IN needed""",
            [before],
        )

    def count(self, statuses: Collection[Status]) -> int:
        return self._db.count("runs", f"status IN {_places(statuses)}", list(statuses))

    def review_queue_size(self) -> int:
        where = f"status IN {_places(NEEDS_A_PERSON)} AND {STANDS_FOR_ITS_TASK}"
        return self._db.count("runs", where, list(NEEDS_A_PERSON))

    def unread(self) -> int:
        return self._db.count("runs", "unread")

    def for_any_worker(self) -> list[str]:
        return self._db.values(
            "SELECT id FROM runs WHERE status = 'queued' AND for_any_worker ORDER BY position"
        )

    def asked_to_stop(self) -> list[str]:
        sql = "SELECT id FROM runs WHERE status IN ('queued', 'running') AND asked_to_stop"
        return self._db.values(sql)

    def last_event(self, run_id: str) -> int | None:
        newest: int | None = self._db.values(
            "SELECT max(id) FROM events WHERE run_id = ?", [run_id]
        )[0]
        return newest

    def timeline(self, run_id: str, after: int = 0, *, last: int = -1) -> list[Recorded]:
        """A run's events after an event's id: all of them, or only the `last` so many."""
        sql = "SELECT * FROM events WHERE run_id = ? AND id > ? ORDER BY id DESC LIMIT ?"
        rows = self._db.rows(sql, [run_id, after, last])[::-1]
        if not rows:
            return []
        parts = {
            row["event_id"]: row
            for part in PARTS.values()
            for row in self._db.rows(
                f"SELECT * FROM {part.table} WHERE run_id = ? AND event_id >= ?",
                [run_id, rows[0]["id"]],
            )
        }
        return [
            Recorded(row["id"], run_id, row["at"], _event(row, parts.get(row["id"])))
            for row in rows
        ]

    def images(self, run_id: str) -> list[str]:
        """The `images` of all of a run's observations."""
        sql = (
            "SELECT image.value FROM observations, json_each(observations.images) AS image "
            "WHERE run_id = ? AND json_valid(observations.images)"
        )
        return self._db.values(sql, [run_id])

    def last_answer(self, run_id: str) -> str:
        """The last answer that the agent offered, without reading a timeline of megabytes."""
        found = self._db.values(
            """SELECT json_extract(data, '$.text') FROM events
               WHERE run_id = ? AND kind = 'ModelReplied'
                 AND json_valid(data) AND json_array_length(data, '$.calls') = 0
               ORDER BY id DESC LIMIT 1""",
            [run_id],
        )
        return str(found[0]) if found else ""

    def verdicts(self, run_id: str) -> list[Verdict]:
        """Every verdict and reflection of a run, in order."""
        sql = "SELECT * FROM verdicts WHERE run_id = ? ORDER BY event_id"
        return readable(self._db.rows(sql, [run_id]), lambda row: build(Verdict, from_row(row)))

    def usage(self, run_id: str, after: int = 0) -> dict[str, Usage]:
        """What a run has used after an event's id. Its row has this only as of its last move."""
        of_events = """SELECT json_extract(data, '$.usage') AS usage FROM events
                       WHERE run_id = ?1 AND id > ?2 AND kind IN ({}) AND json_valid(data)"""
        of_verdicts = "SELECT usage FROM verdicts WHERE run_id = ?1 AND event_id > ?2"
        of_agent = of_events.format("'ModelReplied', 'ReplyDiscarded', 'LessonProposed'")
        of_judge = of_events.format("'JudgeUsed'") + f" UNION ALL {of_verdicts}"

        def total(sql: str) -> Usage:
            rows = self._db.rows(sql, [run_id, after])
            return sum(readable(rows, lambda row: Usage(**from_json(row["usage"]))), Usage())

        return {"agent_usage": total(of_agent), "judge_usage": total(of_judge)}

    def messages_waiting(self, run_id: str) -> list[str]:
        return self._db.values("SELECT text FROM inbox WHERE run_id = ? ORDER BY id", [run_id])

    def recent_requests(self, limit: int = 200) -> list[str]:
        """Distinct tasks, newest first."""
        sql = "SELECT request FROM runs ORDER BY position DESC LIMIT ?"
        return list(dict.fromkeys(self._db.values(sql, [limit])))

    def rules(self) -> list[PermissionRule]:
        rows = self._db.rows("SELECT id, workspace, kind, subject, allowed FROM permission_rules")
        return readable(rows, partial(build, PermissionRule))

    def rule_for(self, workspace: str, permission: Permission) -> bool | None:
        """Whether a standing rule allows something. None if none covers this version of it."""
        found = self._db.values(
            "SELECT allowed FROM permission_rules WHERE (workspace, kind, subject) = (?, ?, ?) "
            "AND (NOT allowed OR ? IN (version, ''))",
            [workspace, permission.kind, permission.subject, permission.version],
        )
        return bool(found[0]) if found else None

    def has_work_in_hand(self) -> bool:
        """Whether a run is queued or running, or its files are being written."""
        return bool(self.count(ACTIVE) or self._db.count("transfers", "1"))

    def find_damage(self) -> str:
        """The first fault in the file's structure, if it has one."""
        [report] = self._db.values("PRAGMA quick_check(1)")
        return "" if report == "ok" else str(report)

    def outside_revision(self) -> int:
        """Changes whenever another thread or process writes. Cheap enough to poll."""
        return int(self._db.values("PRAGMA data_version")[0])


def _summary(row: Columns) -> RunSummary:
    """Built without pydantic, which a listing would otherwise import for this alone."""
    row["status"] = Status(row["status"])
    row["created_at"] = float(row["created_at"])
    row["unread"] = bool(row["unread"])
    return RunSummary(**row)


def _event(row: Columns, part: Columns | None) -> Event:
    """`part` is the event's row in `observations` or `verdicts`, if it has one."""
    try:
        return decode_event(row["kind"], row["data"], part)
    except DAMAGE:
        details = (f"{name}: {value}" for name, value in (part or {}).items())
        return Unreadable(str(row["kind"]), "\n".join([str(row["data"]), *details]))


def _places(values: Sized) -> str:
    return f"({', '.join('?' * len(values))})"


def _matching(which: Filter, before: int | None, limit: int) -> tuple[str, list[Any]]:
    """A query for the positions of the newest runs that match, and its values."""
    source, position, conditions = _conditions(which)
    if before is not None:
        conditions.append((f"{position} < ?", [before]))
    query = f"""SELECT {position} FROM {source}
                WHERE {" AND ".join(sql for sql, _ in conditions) or 1}
                ORDER BY {position} DESC LIMIT ?"""
    return query, [*(value for _, values in conditions for value in values), limit]


def _conditions(which: Filter) -> tuple[str, str, list[tuple[str, list[Any]]]]:
    """The tables to read, the column that orders them, and the conditions with their values."""
    conditions: list[tuple[str, list[Any]]] = [
        (sql, [value])
        for sql, value in [
            ("runs.id = ?", which.run_id),
            ("schedule_id = ?", which.schedule_id),
            ("outcome = ?", which.outcome),
            ("instr(lower(judge), lower(?))", which.judge and well_formed(which.judge)),
            ("workspace = ?", which.workspace and well_formed(which.workspace)),
            ("created_at >= ?", which.since),
            ("created_at < ?", which.until),
        ]
        if value is not None
    ]
    if which.statuses:
        conditions.append((f"status IN {_places(which.statuses)}", list(which.statuses)))
    if which.one_for_each_task:
        conditions.append((STANDS_FOR_ITS_TASK, []))
    text = well_formed(which.text).strip()
    words = search.search_words(text)
    indexed = [word for word in words if not _UNSPACED_SCRIPT.search(word)]
    # The index knows only whole words, so signs alone and unspaced scripts are scanned for.
    for fragment in (
        [word for word in words if word not in indexed] if words or not text else [text]
    ):
        conditions.append(
            (
                """(instr(runs.request, ?) OR instr(coalesce(pending_text, text), ?) OR EXISTS (
                    SELECT 1 FROM observations WHERE run_id = runs.id AND instr(output, ?)))""",
                [fragment] * 3,
            )
        )
    if not indexed:
        return "runs", "position", conditions
    conditions.append(("search MATCH ?", [" ".join(f'"{word}"' for word in indexed) + "*"]))
    source = "search CROSS JOIN runs INDEXED BY runs_for_filters ON position = search.rowid"
    return source, "search.rowid", conditions
