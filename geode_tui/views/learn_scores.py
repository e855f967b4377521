"""The benchmark's scores: a table for each scenario, and a plot of each method by window."""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.base.text import count, shorten
from geode_tui.views.rows import BLANK, Row, Span, heading, row

PLOT_LINES = 4
WIDEST_COLUMN = 6

Scores = Mapping[str, Any]

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_AXIS_WIDTH = 6
_AXIS = [
    (label.rjust(_AXIS_WIDTH), "dim") for label in ("", "100 ┐", "│", "│", "0 ┘", "score", "window")
]


def score_rows(summary: Sequence[Scores], width: int) -> list[Row]:
    """`summary` is what `summarize` returns."""
    by_setting: dict[tuple[str, str], dict[str, Scores]] = {}
    for group in summary:
        for scenario, scores in group["scenarios"].items():
            by_setting.setdefault((scenario, group["model"]), {})[group["method"]] = scores
    rows = []
    for (scenario, model), methods in by_setting.items():
        rows += [*heading(scenario, (model, "dim")), *_table(methods), *_plots(methods, width)]
    for group in summary:
        if group["avg_h"] is not None or group["avg_f"] is not None:
            averages = f"Avg. H {_score(group['avg_h'])}  Avg. F {_score(group['avg_f'])}"
            rows += heading(f"{group['method']} on {group['model']}", averages)
    return rows[1:]


def _table(methods: Mapping[str, Scores]) -> list[Row]:
    room = max(map(len, ["method", *methods])) + 2
    line = "{:<{room}}{:>7}{:>17}{:>7}{:>14}"
    titles = line.format("method", "hidden", "fully specified", "tests", "input tokens", room=room)
    rows = [row((titles, "dim"))]
    for name, scores in methods.items():
        figures = (_score(scores["hidden"]), _score(scores["fully_specified"]), scores["n_test"])
        calls = scores["method_calls"]
        rows.append(
            row(
                line.format(name, *figures, f"{scores['input_tokens']:,}", room=room),
                (f"  with {count(calls, 'call')} of its own" if calls else "", "dim"),
            )
        )
    return rows


def _plots(methods: Mapping[str, Scores], width: int) -> list[Row]:
    """Small bar charts on one scale, with as many side by side as fit."""
    windows = sorted({window for scores in methods.values() for window in scores["windows"]})
    if not windows:
        return []
    room = width - _AXIS_WIDTH
    column = min(max((room // len(methods) - 2) // len(windows), 4), WIDEST_COLUMN)
    plots = [_plot(name, scores["windows"], windows, column) for name, scores in methods.items()]
    first_line, _ = plots[0][0]
    per_band = max(room // len(first_line), 1)
    rows = [BLANK, row(("Hidden score by window", "strong"))]
    for start in range(0, len(plots), per_band):
        lines = zip(_AXIS, *plots[start : start + per_band], strict=True)
        rows += [BLANK, *(row(*spans, clip=True) for spans in lines)]
    return rows


def _plot(name: str, scores: Mapping[int, Scores], windows: list[int], column: int) -> list[Span]:
    """A span for each line of one method's plot."""
    values = [scores.get(window, {}).get("hidden") for window in windows]
    lines = [(f" {shorten(name, max(column * len(windows), 10))}", "title")]
    for line in reversed(range(PLOT_LINES)):
        eighths = (round((value or 0) / 100 * PLOT_LINES * 8) - line * 8 for value in values)
        bars = (f" {_EIGHTHS[min(max(n, 0), 8)] * (column - 1)}" for n in eighths)
        lines.append(("".join(bars), "accent"))
    lines.append(("".join(_score(value, 0).rjust(column) for value in values), ""))
    lines.append(("".join(str(window).rjust(column) for window in windows), "dim"))
    return [(text.ljust(max(column * len(windows), 10) + 2), role) for text, role in lines]


def _score(value: float | None, places: int = 1) -> str:
    return "–" if value is None else f"{value:.{places}f}"
