"""Writes runs out as JSON, CSV or Markdown. Held text is always marked as held."""

import csv
import re
from collections.abc import Callable, Iterable
from typing import Any, TextIO

from pydantic_core import to_json, to_jsonable_python

from engine.base.text import printable
from engine.ledger.queries import Filter, Queries
from engine.records.events import Recorded
from engine.records.runs import Run, iso_time

CSV_COLUMNS = (
    *("id", "created_at", "status", "request", "text", "pending_text", "cause", "outcome"),
    *("judge", "changes", "cost", "override", "mark", "model", "workspace"),
)

_FORMULA_CELL = re.compile(r"\s*[-=+@＝＋＠－]")


def timeline_as_json(timeline: Iterable[Recorded]) -> list[dict[str, Any]]:
    events = [
        {"at": iso_time(item.at), "kind": type(item.event).__name__, **vars(item.event)}
        for item in timeline
    ]
    return list(to_jsonable_python(events))


def export(ledger: Queries, which: Filter, file_format: str, out: TextIO) -> None:
    FORMATS[file_format](ledger, ledger.runs(which), out)


def _as_json(ledger: Queries, run: Run) -> str:
    whole = run.as_json() | {"timeline": timeline_as_json(ledger.timeline(run.id))}
    return to_json(whole, ensure_ascii=True).decode()


def _json_lines(ledger: Queries, runs: Iterable[Run], out: TextIO) -> None:
    out.writelines(f"{_as_json(ledger, run)}\n" for run in runs)


def _json_array(ledger: Queries, runs: Iterable[Run], out: TextIO) -> None:
    out.write("[")
    out.writelines(f"{',' * bool(n)}\n{_as_json(ledger, run)}" for n, run in enumerate(runs))
    out.write("\n]\n")


def _csv(ledger: Queries, runs: Iterable[Run], out: TextIO) -> None:
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(CSV_COLUMNS)
    for run in runs:
        fields = run.as_json()
        fields |= {name: (fields["verdict"] or {}).get(name) for name in ("outcome", "judge")}
        fields |= {"changes": "\n".join(change.path for change in run.changes)}
        fields |= {"cost": fields["usage"]["cost"]}
        writer.writerow(_inert(fields[name]) for name in CSV_COLUMNS)


def _inert(value: object) -> str:
    text = "" if value is None else printable(str(value))
    return f"'{text}" if _FORMULA_CELL.match(text) else text


def _markdown(ledger: Queries, runs: Iterable[Run], out: TextIO) -> None:
    for run in runs:
        verdict = run.verdict
        sections = {
            "Request": run.request,
            "Answer": run.text,
            "Held text (not delivered)": run.pending_text,
            "Cause": run.cause,
            "Verdict": verdict and f"{verdict.outcome} ({verdict.judge}) {verdict.reason}".strip(),
            "Changes" if run.delivered_at else "Changes (not applied)": "\n".join(
                f"{change.action} {change.path}" for change in run.changes
            ),
        }
        out.write(f"## {run.id}: {run.status}, {iso_time(run.created_at)}\n\n")
        for title, text in sections.items():
            if text:
                fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
                out.write(f"**{title}**\n\n{fence}text\n{printable(text)}\n{fence}\n\n")


FORMATS: dict[str, Callable[[Queries, Iterable[Run], TextIO], None]] = {
    "jsonl": _json_lines,
    "json": _json_array,
    "csv": _csv,
    "md": _markdown,
}
