"""A trial's progress and figures, as text."""

from collections.abc import Iterator

from engine.base.text import count, shorten
from engine.lab.trials.faults import NO_FAULT
from engine.lab.trials.records import TrialRun
from geode_tui.views import labels
from geode_tui.views.lab import block_rows
from geode_tui.views.lab_content import (
    FINDINGS,
    UNKNOWN,
    Block,
    Figures,
    FigureTable,
    Heading,
    Paragraph,
    dollars,
    points,
    seconds,
)
from geode_tui.views.rows import Row, Span

_COUNTED = ("runs", "correct", "passed", "delivered", "repairs")
_NOTES = {
    "wrong_delivered": ("wrong but delivered", "bad"),
    "correct_withheld": ("correct but not delivered", "warn"),
    "failed": ("stopped by a cap or by the model", "warn"),
    "not_measured": ("not measured (an outage or an interruption)", "warn"),
    "unstarted": ("not started", "warn"),
    "made_again": ("made again after an outage or an interruption", "dim"),
}


def progress_line(record: TrialRun, made: int, total: int) -> str:
    cell = record.cell
    name = " ".join(part for part in (cell.task, cell.fault, cell.arm) if part != NO_FAULT)
    found: list[str] = [record.ending]
    if record.measured:
        repairs = count(record.repairs, "repair")
        found = ["correct" if record.correct else "wrong", *found, repairs]
    cause = f" {shorten(record.cause, 200)}" if record.cause else ""
    return f"[{made}/{total}] {name}: {', '.join(found)}, {labels.duration(record.seconds)}.{cause}"


def trial_rows(report: Figures, width: int) -> list[Row]:
    return block_rows(_blocks(report), width)


def _blocks(report: Figures) -> Iterator[Block]:
    for section in report["sections"]:
        fault, arms = section["fault"], section["arms"]
        yield Heading("Without faults" if fault == NO_FAULT else f"With the fault {fault}")
        header = ["Arm", *(name.capitalize() for name in _COUNTED), "Time", "Cost"]
        yield FigureTable([header, *([arm, *_cells(figures)] for arm, figures in arms.items())])
        notes = [note for arm in arms for note in _notes(arm, arms[arm], fault)]
        if notes:
            yield Paragraph("", notes)
        for pair in section["pairs"]:
            yield Paragraph(f"{pair['arm']} against {pair['reference']}", list(_pair_lines(pair)))
    judges = "; ".join(f"{arm}: {judge}" for arm, judge in report["arms"].items())
    basis = "Time is the median and cost the mean of a whole task, judging and repairs included."
    yield Paragraph("", [(f"Agent: {report['model']}. Judges: {judges}.", "dim"), (basis, "dim")])


def _cells(figures: Figures) -> list[str]:
    time, cost = figures["seconds"], figures["cost"]
    is_priced = cost and cost["n"] == figures["runs"]
    return [
        *(f"{figures[name]:,}" for name in _COUNTED),
        labels.duration(time["median"]) if time else UNKNOWN,
        dollars(cost["mean"]) if is_priced else UNKNOWN,
    ]


def _notes(arm: str, figures: Figures, fault: str) -> Iterator[Span]:
    for name, (meaning, role) in _NOTES.items():
        if figures[name]:
            yield f"{arm}: {count(figures[name], 'run')} {meaning}.", role
    spared = figures["runs"] - figures["injected"]
    if fault != NO_FAULT and spared:
        yield f"{arm}: {count(spared, 'run')} gave the fault nothing to spoil.", "warn"
    if helper := figures.get("helper"):
        share = f"{helper['right']:,} of {count(helper['marked'], 'run')}"
        yield f"{arm}: the helper had intent and target right in {share}.", ""
    if arm == "cascade" and figures["verdicts"]:
        share = f"{figures['escalated']:,} of {count(figures['verdicts'], 'verdict')} escalated"
        untested = "" if figures["escalated"] else ", so the LLM judge behind it went untested"
        yield f"{arm}: {share}{untested}.", "warn" if untested else ""


def _pair_lines(pair: Figures) -> Iterator[Span]:
    basis = f"{count(pair['n'], 'pair')} from {count(pair['clusters'], 'task')}"
    yield f"Correct and delivered {points(pair)}, on {basis}", ""
    finding, role = FINDINGS[pair["non_inferiority"]]
    yield f"{finding} ({100 * pair['margin']:g} points)", role
    yield f"Time {seconds(pair['seconds'], 1)}, median of pairs", ""
