"""A report as one HTML file, which runs no script and fetches nothing."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

from engine.base.errors import UsageError
from engine.base.files import write_private
from geode_tui.views.lab_content import Block, Figures, FigureTable, Heading, Paragraph, blocks
from geode_tui.views.plots import Plot, Point
from geode_tui.views.rows import literal

_OPENING = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="geode-tui">"""
_HEAD = """\
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #8886; }
h3 { margin: 1.5rem 0 .25rem; font-size: 1rem; }
p { margin: .25rem 0; }
table { border-collapse: collapse; margin-bottom: 1rem; font-variant-numeric: tabular-nums; }
th, td { padding: .15rem .75rem; text-align: right; border-bottom: 1px solid #8883; }
th:first-child { text-align: left; padding-left: 0; font-weight: normal; }
svg { width: 25rem; max-width: 100%; margin-top: 1rem; font-size: 12px; fill: currentColor; }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; }
.accent { color: #2b7fd4; } .warn { color: #b86e00; } .good { color: #268a4c; }
.bad { color: #d1453b; } .dim { color: #808080; } .faint { color: #8885; }
</style>"""


def is_report_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING.encode()


def save_html(report: Figures, title: str, path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path} does not end in .html. Choose a name that does.")
    write_private(path, report_html(report, title).encode())


def report_html(report: Figures, title: str) -> str:
    body = (line for block in blocks(report) for line in _block(block))
    heading = _text(title)
    return "\n".join(
        [_OPENING, _HEAD, f"<title>{heading}</title>", f"<h1>{heading}</h1>", *body, "</html>\n"]
    )


def _text(text: str) -> str:
    return escape(literal(text))


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield f"<h2>{_text(text)}</h2>"
        case Paragraph(title, lines):
            yield f"<h3>{_text(title)}</h3>" if title else "<br>"
            yield from (f'<p class="{role}">{_text(text)}</p>' for text, role in lines)
        case FigureTable(cells):
            yield "<table>"
            for number, (name, *figures) in enumerate(cells):
                tag = "td" if number else "th"
                rest = "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in figures)
                yield f"<tr><th>{_text(name)}</th>{rest}</tr>"
            yield "</table>"
        case [first, *_]:
            yield from (line for plot in block for line in _svg(plot))
            legend = (
                f'<span class="{s.role}">{s.sign}</span> {_text(s.name)}' for s in first.series
            )
            yield f"<p>{' &emsp; '.join(legend)}</p>"


def _svg(plot: Plot) -> Iterator[str]:
    def place(point: Point) -> tuple[float, float]:
        return round(50 + 330 * point[0], 1), round(250 - 220 * point[1] / plot.y_max, 1)

    def line(role: str, *points: Point) -> str:
        corners = " ".join("{},{}".format(*place(point)) for point in points)
        return f'<polyline class="{role}" points="{corners}"/>'

    def label(role: str, x: float, y: float, text: str, anchor: str = "middle") -> str:
        return f'<text class="{role}" x="{x}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'

    name = f"{plot.title}: {plot.y_label} by {plot.x_label}"
    yield f'<svg viewBox="0 0 400 290" role="img" aria-label="{name}">'
    yield label("", 50, 16, name, "start")
    for step in (0, 0.5, 1):
        height = step * plot.y_max
        x, y = place((step, height))
        yield line("faint", (0, height), (1, height)) + line("faint", (step, 0), (step, plot.y_max))
        yield label("dim", 44, y + 4, f"{height:.0%}", "end") + label("dim", x, 268, f"{step:.0%}")
    if plot.diagonal:
        yield line("faint", (0, 0), (1, 1))
    for series in plot.series:
        yield line(series.role, *series.points)
        yield from (
            label(series.role, x, y + 4, series.sign) for x, y in map(place, series.signed_points)
        )
    yield "</svg>"
