"""What a report says, as tables, sentences and plots. The terminal and the HTML page draw these."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from engine.base.text import count
from engine.lab.report_options import FEWEST_ANSWERS
from engine.records.usage import Usage
from geode_tui.views import labels
from geode_tui.views.plots import Plot, Series
from geode_tui.views.rows import Span

Figures = dict[str, Any]

UNKNOWN = "–"
MOST_LABELS = 8
FINDINGS = {
    "supported": ("✓ No worse than the margin", "good"),
    "not_supported": ("✗ Worse by more than the margin", "bad"),
    "mixed": ("? Undecided: the interval crosses the margin", "warn"),
    "errors_not_ranked": (
        "? Doubt may not find its errors, though it is within the margin",
        "warn",
    ),
    "too_little_data": ("? Too little data to compare with the margin", "warn"),
}

_MARGINS = {
    "given": "chosen for this report",
    "recorded": "fixed beforehand",
    "usual": "the default",
}
_SAMPLES = {
    "held": "held answers, a biased sample",
    "spot-checked": "spot checks of delivered answers",
    "picked": "delivered answers that you chose to mark",
}


@dataclass(frozen=True)
class Heading:
    """The title of a report's section."""

    text: str


@dataclass(frozen=True)
class FigureTable:
    """A table in a report. Its first row is the header, and its first column names each row."""

    cells: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Paragraph:
    """Sentences in a report, one to a line, under a title that may be empty."""

    title: str
    lines: Sequence[Span]


Block = Heading | FigureTable | Paragraph | list[Plot]


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}"


def decimal(value: float | None, places: int = 3) -> str:
    return UNKNOWN if value is None else f"{value:.{places}f}"


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else labels.dollars(Usage.of_call(cost=amount))


def points(pair: Figures) -> str:
    interval = [100 * end for end in pair["interval"] or ()]
    return _difference(100 * pair["difference"], "points", interval, 1)


def seconds(latency: Figures, places: int) -> str:
    return _difference(latency["median_difference"], "s", latency["interval"], places)


def _difference(value: float, unit: str, interval: Sequence[float] | None, places: int) -> str:
    middle, *ends = (f"{each:+z.{places}f}" for each in (value, *(interval or ())))
    return f"{middle} {unit} [{', '.join(ends)}]" if ends else f"{middle} {unit}"


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Each judge's short name, or its full name where two would share a short one."""
    short = [labels.model(name) for name in names]
    return {name: s if short.count(s) == 1 else name for name, s in zip(names, short, strict=True)}


def blocks(report: Figures, *, hold_back: bool = False) -> Iterator[Block]:
    """A whole report: first the findings of every section, then the details of each.

    With `hold_back`, a judge with too few labelled answers gets only counts.
    """
    sections = [report, *report["other_sections"]]
    names = short_names(list(dict.fromkeys(name for s in sections for name in s["judges"])))
    if hold_back:
        for section in sections:
            if few := {names[n]: f for n, f in section["judges"].items() if _has_too_few(f)}:
                yield Heading(f"{_title(section)}: too few for rates")
                yield _summary(few, _COUNTS)
        sections = [kept for kept in map(_without_the_few, sections) if kept["judges"]]
        if not sections:
            return
    for section in sections:
        judges = {names[name]: figures for name, figures in section["judges"].items()}
        yield Heading(_title(section))
        yield _summary(judges, _MEASURES)
        for pair in section["pairs"]:
            title = f"{names[pair['judge']]} against {names[pair['reference']]}"
            yield Paragraph(title, list(_pair_lines(pair)))
        if section["notes"]:
            yield Paragraph("", [(note, "warn") for note in section["notes"]])
        yield _plots(judges, list(names.values()))
    for section in sections:
        if tables := list(_details(section, names)):
            yield Heading(f"In detail: {_title(section)}")
            yield from tables
    method = report["method"]
    text = (
        f"ECE has {method['bins']} bins, closed on the {method['closed']}. Intervals are 95%, from "
        f"{method['draws']:,} draws of whole clusters. Invalid answers count as wrong. An LLM "
        "judge's probabilities are weights that it stated."
    )
    yield Paragraph("", [(text, "dim")])


def _has_too_few(figures: Figures) -> bool:
    return bool(figures["n"] < FEWEST_ANSWERS)


def _without_the_few(section: Figures) -> Figures:
    judges = {name: f for name, f in section["judges"].items() if not _has_too_few(f)}
    pairs = [pair for pair in section["pairs"] if {pair["judge"], pair["reference"]} <= {*judges}]
    return section | {"judges": judges, "pairs": pairs}


def accuracy_lines(pair: Figures) -> Iterator[Span]:
    basis = f"{count(pair['n'], 'item')} in {count(pair['clusters'], 'cluster')}"
    yield f"Accuracy {points(pair)}, on {basis}", ""
    finding, role = FINDINGS[pair["non_inferiority"]]
    yield f"{finding} ({100 * pair['margin']:g} points, {_MARGINS[pair['margin_source']]})", role


def _title(section: Figures) -> str:
    question, sample = section["question"], section["sample"]
    title = {"verdict": "Verdicts", "best": "Best candidate"}.get(question)
    title = title or question.replace("_", " ").capitalize()
    return f"{title} on {_SAMPLES.get(sample, sample)}" if sample else title


def _pair_lines(pair: Figures) -> Iterator[Span]:
    if pair["n"]:
        yield from accuracy_lines(pair)
    if pair["non_inferiority"] == "errors_not_ranked":
        low, high = pair["error_auroc_interval"]
        yield f"Its error AUROC is from {low:.3f} to {high:.3f}, and chance is 0.5", ""
    if latency := pair["latency_s"]:
        yield f"Latency {seconds(latency, 3)}, median of pairs", ""


def _count_and_share(times: int | None, rate: float | None) -> str:
    return UNKNOWN if rate is None else f"{times:,} ({percent(rate)})"


def _count(times: int | None, rate: float | None) -> str:
    return UNKNOWN if rate is None else f"{times:,}"


def _part_of(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" if whole else UNKNOWN


def _false_passes_of(label: str) -> Callable[[Figures], str]:
    def measure(figures: Figures) -> str:
        counts = (figures["by_label"] or {}).get(label)
        return _part_of(counts["false_passes"], counts["n"]) if counts else UNKNOWN

    return measure


def _marks(part: str, whole: str) -> Callable[[Figures], str]:
    return lambda f: _part_of(f["marks"][part], f["marks"][whole]) if f["marks"] else UNKNOWN


_MEASURES: dict[str, Callable[[Figures], str]] = {
    "Accuracy": lambda f: f"{percent(f['accuracy'])} of {f['n']:,}" if f["n"] else UNKNOWN,
    "False passes": lambda f: _count_and_share(f["false_passes"], f["false_pass_rate"]),
    "  of contradicted": _false_passes_of("contradicted"),
    "  of insufficient": _false_passes_of("insufficient_evidence"),
    "False holds": lambda f: _count_and_share(f["false_holds"], f["false_hold_rate"]),
    "Wrong answers flagged": _marks("wrong_answers_flagged", "wrong_answers"),
    "Faults located": _marks("faults_located", "known_faults"),
    "Right statements flagged": _marks("right_statements_flagged", "right_statements"),
    "Invalid answers": lambda f: f"{f['invalid']:,}" if f["invalid"] else UNKNOWN,
    "Not measured": lambda f: f"{f['not_measured']:,}" if f["not_measured"] else UNKNOWN,
    "Same in both orders": lambda f: percent(f["same_in_both_orders"]),
    "Brier": lambda f: decimal(f["brier"], 4),
    "NLL": lambda f: decimal(f["nll"]),
    "ECE": lambda f: decimal(f["ece"]),
    "Error AUROC": lambda f: decimal(f["error_auroc"], 4),
    "Median latency": lambda f: f"{f['latency_s']['median']:.3f} s" if f["latency_s"] else UNKNOWN,
    "Cost of 1,000": lambda f: dollars(f["cost"]["mean"] * 1000) if f["cost"] else UNKNOWN,
}


_COUNTS: dict[str, Callable[[Figures], str]] = {
    "Judged rightly": lambda f: _part_of(round((f["accuracy"] or 0) * f["n"]), f["n"]),
    "Wrong answers passed": lambda f: _count(f["false_passes"], f["false_pass_rate"]),
    "Right answers held": lambda f: _count(f["false_holds"], f["false_hold_rate"]),
    **{name: _MEASURES[name] for name in ("Invalid answers", "Not measured", "Median latency")},
}


def _summary(
    judges: dict[str, Figures], measures: dict[str, Callable[[Figures], str]]
) -> FigureTable:
    rows = [[name, *map(measure, judges.values())] for name, measure in measures.items()]
    return FigureTable([["", *judges], *(cells for cells in rows if set(cells[1:]) != {UNKNOWN})])


def _plots(judges: dict[str, Figures], all_judges: list[str]) -> list[Plot]:
    reliability, risk = [], []
    for name, figures in judges.items():
        if bins := [(b["confidence"], b["accuracy"]) for b in figures["reliability"]]:
            curve = [(point["coverage"], point["risk"]) for point in figures["risk_coverage"]]
            reliability.append(Series(all_judges.index(name), name, bins, bins))
            risk.append(Series(all_judges.index(name), name, curve, [curve[0], curve[-1]]))
    if not risk:
        return []
    highest = max(y for series in risk for _, y in series.points)
    top = next(top for top in (0.1, 0.2, 0.4, 0.6, 0.8, 1.0) if top >= highest)
    return [
        Plot("Reliability", "confidence", "share right", reliability, diagonal=True),
        Plot("Risk–coverage", "coverage", "share wrong", risk, top),
    ]


def _details(section: Figures, names: dict[str, str]) -> Iterator[FigureTable | Paragraph]:
    for name, figures in section["judges"].items():
        confusion = figures["confusion"]
        choices = sorted({choice for counts in confusion.values() for choice in counts})
        if confusion and max(len(confusion), len(choices)) <= MOST_LABELS:
            yield Paragraph(f"What {names[name]} chose", [])
            header = ["Label", *(_short_label(choice) for choice in choices)]
            rows = (
                [_short_label(label), *(f"{counts.get(choice, 0):,}" for choice in choices)]
                for label, counts in confusion.items()
            )
            yield FigureTable([header, *rows])
        if figures["thresholds"] and section["question"] == "verdict":
            yield Paragraph(f"If {names[name]} decided only when this sure", [])
            lines = (
                [
                    f"{t['threshold']:g}",
                    percent(t["coverage"]),
                    f"{t['errors']:,}",
                    percent(t["risk"]),
                ]
                for t in figures["thresholds"]
            )
            yield FigureTable([["Threshold", "Coverage", "Errors", "Risk"], *lines])
    for pair in section["pairs"]:
        if pair["cascade"] and section["question"] == "verdict":
            yield Paragraph(
                f"A cascade from {names[pair['judge']]} to {names[pair['reference']]}", []
            )
            lines = (
                [
                    f"{c['threshold']:g}",
                    _count_and_share(c["escalated"], c["escalation_rate"]),
                    _count_and_share(c["correct"], c["accuracy"]),
                ]
                for c in pair["cascade"]
            )
            yield FigureTable([["Threshold", "Escalated", "Right"], *lines])


def _short_label(label: str) -> str:
    return label.replace("insufficient_evidence", "insufficient").replace("_", " ")
