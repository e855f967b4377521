"""The lab's results as rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from engine.base.text import count
from geode_tui.views import labels
from geode_tui.views.lab_content import (
    Block,
    Figures,
    FigureTable,
    Heading,
    Paragraph,
    accuracy_lines,
    blocks,
    decimal,
    dollars,
    percent,
)
from geode_tui.views.plots import plot_rows
from geode_tui.views.rows import BLANK, Row, Span, heading, literal, paragraphs, row

if TYPE_CHECKING:
    from engine.runtime.run_detail import RunDetail

MOST_DISAGREEMENTS = 20


def block_rows(content: Iterable[Block], width: int) -> list[Row]:
    rows: list[Row] = []
    for block in content:
        match block:
            case Heading(text):
                rule = "─" * (min(width, 122) - cell_len(text) - 1)
                rows += [BLANK, row((text, "title"), (rule and f" {rule}", "faint"))]
            case FigureTable(cells):
                rows += _table_rows(cells, width)
            case Paragraph(title, lines):
                rows += [BLANK, *([row((title, "strong"))] if title else [])]
                rows += [row(line, indent=2) for line in lines]
            case list():
                rows += plot_rows(block, width)
    return rows[1:] if rows[:1] == [BLANK] else rows


def report_rows(report: Figures, width: int) -> list[Row]:
    return block_rows(blocks(report), width)


def comparison_blocks(figures: Figures, how_to_label: str) -> Iterator[Block]:
    judge = labels.model(figures["judge"])
    usual = " and ".join(map(labels.model, figures["references"])) or "your judge"
    yield Heading(f"Should you switch to {judge}?")
    yield Paragraph("", [_advice(figures, judge, usual), *_comparison_lines(figures, judge, usual)])
    if figures["disagreements"]:
        yield from _disagreement_blocks(figures, judge, usual, how_to_label)


def _disagreement_blocks(
    figures: Figures, judge: str, usual: str, how_to_label: str
) -> Iterator[Block]:
    unlabelled_first = sorted(figures["disagreements"], key=lambda each: bool(each["label"]))
    title = count(len(unlabelled_first), "disagreement")
    if len(unlabelled_first) > MOST_DISAGREEMENTS:
        title += f", of which {MOST_DISAGREEMENTS} are shown"
    yield Paragraph(title, [(how_to_label, "dim")] if figures["unlabelled"] else [])
    label_words = {"supported": "right", "not_supported": "wrong", None: "not labelled"}
    rows = [["Run", usual, judge, "The answer was"]]
    for each in unlabelled_first[:MOST_DISAGREEMENTS]:
        verdicts = [verdict.partition("_")[0] for verdict in each["verdicts"].values()]
        rows.append([each["run"], *verdicts, label_words[each["label"]]])
    yield FigureTable(rows)


def fit_blocks(figures: Figures) -> Iterator[Block]:
    judge, reference = labels.model(figures["judge"]), labels.model(figures["reference"])
    splits, test = (figures["selection"], figures["test"]), figures["test"]
    yield Heading(f"A cascade from {judge} to {reference}")
    rows = [
        ["", "Selection", "Test"],
        ["Items", *(f"{split['n']:,}" for split in splits)],
        ["Clusters", *(f"{split['clusters']:,}" for split in splits)],
        [f"{judge} alone", *(percent(split["judge_accuracy"]) for split in splits)],
        [f"{reference} alone", *(percent(split["reference_accuracy"]) for split in splits)],
    ]
    if not test["cascade"]:
        yield FigureTable(rows)
    else:
        named = {f"Cascade at {figures['threshold']:g}": "accuracy", "Escalated": "escalation_rate"}
        more = [
            [name, *(percent(s["cascade"][key]) for s in splits)] for name, key in named.items()
        ]
        yield FigureTable([*rows, *more])
        title = f"The cascade against {reference}, on the test split"
        yield Paragraph(title, list(accuracy_lines(test["cascade"])))
    yield Paragraph("Calibration on the test split", [])
    scores = {"NLL": "nll", "Brier": "brier", "ECE": "ece"}
    lines = (
        [name, decimal(test["raw"][key]), decimal(test["tempered"][key])]
        for name, key in scores.items()
    )
    yield FigureTable([["", "Raw", f"At temperature {figures['temperature']:g}"], *lines])


def cascade_lines(thresholds: Sequence[Figures]) -> Iterator[Span]:
    for each in thresholds:
        total = each["stood"] + each["escalated"] + each["failed"]
        since = (
            f"{each['escalated']:,} of {count(total, 'verdict')} escalated "
            f"({percent(each['escalation_rate'])}), and {each['failed']:,} failed"
            if total
            else "no verdict has gone through it"
        )
        frozen = f"{each['threshold']:g}, frozen {labels.moment(each['frozen_at'])}"
        yield f"{each['judge']} stands at {frozen}. Since then {since}.", ""


def marking_rows(run_detail: "RunDetail") -> list[Row]:
    """An answer with its evidence, and without the verdicts, which would sway the label."""
    rows = [row(("Task", "title"), (f"  {run_detail.run.id}", "dim"))]
    rows += [*paragraphs("\n\n".join(run_detail.messages)), *heading("Answer")]
    rows += paragraphs(run_detail.answer)
    for change in run_detail.run.changes:
        rows += [*heading(change.action.capitalize(), change.path), *paragraphs(change.diff)]
    for seen in run_detail.observations:
        rows += heading(f"#{seen.number}", labels.observed_call(seen))
        rows += paragraphs(seen.output.rstrip(), "bad" if seen.failed else "dim")
    return rows


def _advice(figures: Figures, judge: str, usual: str) -> Span:
    if not figures["n"]:
        return f"? Nothing was measured: {judge} has answered on no past run.", "warn"
    findings = figures["non_inferiority"]
    if "not_supported" in findings.values():
        return f"✗ No. On answers that you reviewed, it is clearly worse than {usual}.", "bad"
    if findings.get("spot-checked") == "supported" and set(findings.values()) == {"supported"}:
        return f"✓ Yes. It is no worse than {usual}, on spot checks too.", "good"
    return "? Too little data to say. Label the disagreements, and do spot checks.", "warn"


def _comparison_lines(figures: Figures, judge: str, usual: str) -> Iterator[Span]:
    if figures["n"]:
        answers, agreed = count(figures["n"], "answer"), percent(figures["agreement"])
        yield f"It agrees with {usual} on whether to pass {agreed} of {answers}.", ""
    if time := figures["seconds"]:
        gain = f"{labels.duration(abs(time['saved']))} {'saved' if time['saved'] >= 0 else 'lost'}"
        medians = f"{time['judge_median']:.2f} s a verdict against {time['reference_median']:.2f} s"
        yield f"Time: {gain} in all, at a median {medians}.", ""
    if money := figures["dollars"]:
        gain = f"{dollars(abs(money['saved']))} {'saved' if money['saved'] >= 0 else 'more'}"
        yield f"Money: {gain} on {count(money['n'], 'verdict')}.", ""
    elif figures["n"]:
        yield "Money: a price is unknown. Set it under [prices].", "dim"
    if figures["judge_right"] or figures["reference_right"]:
        sides = (
            f"{judge} on {figures['judge_right']:,} and {usual} on {figures['reference_right']:,}"
        )
        yield f"Where they disagree, your labels side with {sides}.", ""
    if missed := figures["not_measured"]:
        yield f"Not measured: {count(missed, 'answer')} (an outage, an image, or too long).", "warn"


def _table_rows(cells: Sequence[Sequence[str]], width: int) -> Iterator[Row]:
    """Long names are cut to fit the width. Figures are never cut, so a wide row wraps."""
    header, *body = [[literal(cell) for cell in line] for line in cells]
    longest = max(width // len(header) - 3, 12)
    header = [header[0], *(_cut(name, longest) for name in header[1:])]
    lines = [[_cut(line[0], max(longest, 20)), *line[1:]] for line in (header, *body)]
    first, *others = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, (name, *figures) in enumerate(lines):
        text = "".join(
            " " * (size + 3 - cell_len(cell)) + cell
            for cell, size in zip(figures, others, strict=True)
        )
        yield row((set_cell_size(name, first), "dim"), (text, "" if number else "strong"))


def _cut(text: str, size: int) -> str:
    return text if cell_len(text) <= size else f"{set_cell_size(text, size - 1)}…"
