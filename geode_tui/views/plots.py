"""Line plots of shares, in Braille dots. Each series has a sign as well as a colour."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, zip_longest

from engine.base.text import shorten
from geode_tui.views.rows import BLANK, Row, Span, row

Point = tuple[float, float]

SIGNS = "●○■□▲△◆◇×+*#"
HEIGHT = 9
NARROWEST, WIDEST = 36, 60

_ROLES = ("accent", "warn", "good", "bad")
_AXIS = 6
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))


@dataclass(frozen=True)
class Series:
    number: int
    """Decides its sign and colour, which a judge keeps from plot to plot."""
    name: str
    points: Sequence[Point]
    marks: Sequence[Point]

    @property
    def sign(self) -> str:
        return SIGNS[self.number % len(SIGNS)]

    @property
    def role(self) -> str:
        return _ROLES[self.number % len(_ROLES)]


@dataclass(frozen=True)
class Plot:
    title: str
    across: str
    up: str
    series: Sequence[Series]
    top: float = 1.0
    diagonal: bool = False


class _Canvas:
    def __init__(self, width: int, top: float) -> None:
        self._width, self._top = width, top
        self._cells: dict[tuple[int, int], Span] = {}

    def line(self, points: Sequence[Point], role: str, every: int = 1) -> None:
        for (x0, y0), (x1, y1) in pairwise(map(self._dot, points)):
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            for step in range(0, steps + 1, every):
                x, y = round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
                char, earlier = self._cells.get((x // 2, y // 4), ("", ""))
                dots = ord(char) if earlier == role else 0x2800
                self._cells[x // 2, y // 4] = chr(dots | _DOTS[x % 2][y % 4]), role

    def mark(self, point: Point, sign: Span) -> None:
        x, y = self._dot(point)
        self._cells[x // 2, y // 4] = sign

    def spans(self, line: int) -> Iterator[Span]:
        cells = (self._cells.get((x, line), (" ", "")) for x in range(self._width))
        for role, run in groupby(cells, lambda cell: cell[1]):
            yield "".join(char for char, _ in run), role

    def _dot(self, point: Point) -> tuple[int, int]:
        x, y = min(point[0], 1), min(point[1] / self._top, 1)
        return round(x * (self._width * 2 - 1)), round((1 - y) * (HEIGHT * 4 - 1))


def plot_rows(plots: Sequence[Plot], width: int) -> list[Row]:
    """Side by side where they fit, above one legend."""
    if not plots:
        return []
    each = (width + 2) // len(plots) - 2
    shelves = [plots] if each >= NARROWEST else [[plot] for plot in plots]
    each = min(each if each >= NARROWEST else max(width, 24), WIDEST)
    rows = []
    for shelf in shelves:
        rows.append(BLANK)
        for parts in zip_longest(*(_lines(plot, each) for plot in shelf), fillvalue=[]):
            spans = [span for part in parts for span in (*part, ("  ", ""))]
            rows.append(row(*spans[:-1], clip=True))
    legend = {s.number: s for plot in plots for s in plot.series}.values()
    entries = (span for s in legend for span in ((s.sign, s.role), f" {shorten(s.name, 40)}   "))
    return [*rows, row(" " * _AXIS, *entries, indent=_AXIS)]


def _lines(plot: Plot, width: int) -> Iterator[list[Span]]:
    inner = width - _AXIS
    canvas = _Canvas(inner, plot.top)
    if plot.diagonal:
        canvas.line([(0, 0), (1, 1)], "faint", every=2)
    for series in plot.series:
        canvas.line(series.points, series.role)
    for series in plot.series:
        for point in series.marks:
            canvas.mark(point, (series.sign, series.role))
    yield [(plot.title, "title"), (f"  {plot.up}".ljust(width - len(plot.title)), "dim")]
    ticks = {0: plot.top, HEIGHT // 2: plot.top / 2, HEIGHT - 1: 0}
    for line in range(HEIGHT):
        tick = f"{ticks[line]:.0%} " if line in ticks else ""
        yield [(tick.rjust(_AXIS - 1), "dim"), ("┤" if tick else "│", "faint"), *canvas.spans(line)]
    yield [("└".rjust(_AXIS) + "─" * inner, "faint")]
    yield [(f"{' ' * _AXIS}0%{plot.across.center(inner - 6)}100%", "dim")]
