"""Writes runs out as JSON, CSV or Markdown. Held text is always marked as held."""

import csv
import re
from collections.abc import Callable, Iterable
from typing import Any, TextIO

from pydantic_core import to_json, to_jsonable_python

from engine.base.tables import inert
from engine.base.text import printable
from engine.ledger.reader import Filter, LedgerReader
from engine.records.events import Recorded
from engine.records.runs import DamagedRun, Run, iso_time
from engine.records.verdicts import NOT_DONE_LABELS

CSV_COLUMNS = (
    *("id", "created_at", "status", "request", "text", "pending_text", "cause", "outcome"),
    *("judge", "changes", "cost", "override", "mark", "model", "workspace"),
    *("completion", "cautions", "agent"),
)


def timeline_as_json(timeline: Iterable[Recorded]) -> list[dict[str, Any]]:
    events = [
        {"at": iso_time(item.at), "kind": type(item.event).__name__, **vars(item.event)}
        for item in timeline
    ]
    return list(to_jsonable_python(events))


def export(ledger: LedgerReader, which: Filter, file_format: str, out: TextIO) -> None:
    FORMATS[file_format](ledger, ledger.entries(which), out)


def _damaged(run: DamagedRun) -> dict[str, Any]:
    return {"id": run.id, "status": "damaged", "cause": run.cause}


def _as_json(ledger: LedgerReader, run: Run | DamagedRun) -> str:
    if isinstance(run, DamagedRun):
        return to_json(_damaged(run), ensure_ascii=True).decode()
    whole = run.as_json() | {"timeline": timeline_as_json(ledger.timeline(run.id))}
    return to_json(whole, ensure_ascii=True).decode()


def _json_lines(ledger: LedgerReader, runs: Iterable[Run | DamagedRun], out: TextIO) -> None:
    out.writelines(f"{_as_json(ledger, run)}\n" for run in runs)


def _json_array(ledger: LedgerReader, runs: Iterable[Run | DamagedRun], out: TextIO) -> None:
    out.write("[")
    out.writelines(f"{',' * bool(n)}\n{_as_json(ledger, run)}" for n, run in enumerate(runs))
    out.write("\n]\n")


def _csv(ledger: LedgerReader, runs: Iterable[Run | DamagedRun], out: TextIO) -> None:
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(CSV_COLUMNS)
    for run in runs:
        cells = _damaged(run) if isinstance(run, DamagedRun) else _cells(run)
        writer.writerow(inert(cells.get(name)) for name in CSV_COLUMNS)


def _cells(run: Run) -> dict[str, Any]:
    fields = run.as_json()
    verdict = fields["verdict"] or {}
    return fields | {
        "outcome": verdict.get("outcome"),
        "judge": verdict.get("judge"),
        "completion": verdict.get("completion"),
        "cautions": "\n".join(caution.text for caution in run.cautions),
        "changes": "\n".join(change.path for change in run.changes),
        "cost": fields["usage"]["cost"],
    }


def _markdown(ledger: LedgerReader, runs: Iterable[Run | DamagedRun], out: TextIO) -> None:
    for run in runs:
        if isinstance(run, DamagedRun):
            out.write(f"## {run.id}: damaged\n\n")
            continue
        verdict = run.verdict
        sections = {
            "Request": run.request,
            "Answer": run.text,
            "Held text" if run.agent else "Held text (not delivered)": run.pending_text,
            "Cause": run.cause,
            "Cautions": "\n".join(caution.text for caution in run.cautions),
            "Verdict": verdict and f"{verdict.outcome} ({verdict.judge}) {verdict.reason}".strip(),
            "Changes" if run.delivered_at or run.agent else "Changes (not applied)": "\n".join(
                f"{change.action} {change.path}" for change in run.changes
            ),
        }
        out.write(f"## {run.id}: {run.status}, {iso_time(run.created_at)}\n\n")
        if run.agent:
            out.write(f"**Agent: {run.agent}**\n\n")
        if run.not_done:
            out.write(f"**{NOT_DONE_LABELS[run.not_done]}**\n\n")
        for title, text in sections.items():
            if text:
                fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
                out.write(f"**{title}**\n\n{fence}text\n{printable(text)}\n{fence}\n\n")


FORMATS: dict[str, Callable[[LedgerReader, Iterable[Run | DamagedRun], TextIO], None]] = {
    "jsonl": _json_lines,
    "json": _json_array,
    "csv": _csv,
    "md": _markdown,
}
