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
_AXIS_WIDTH = 6
# A Braille character is two dots wide and four high. These are their bits, by column and row.
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_NO_DOTS = 0x2800


@dataclass(frozen=True)
class Series:
    """One judge's line in a plot."""

    number: int
    """Decides its sign and colour, which a judge keeps from plot to plot."""
    name: str
    points: Sequence[Point]
    signed_points: Sequence[Point]
    """Where its sign is drawn on the line."""

    @property
    def sign(self) -> str:
        return SIGNS[self.number % len(SIGNS)]

    @property
    def role(self) -> str:
        return _ROLES[self.number % len(_ROLES)]


@dataclass(frozen=True)
class Plot:
    """Lines on one pair of axes. x runs from 0 to 1, and y from 0 to `y_max`."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    y_max: float = 1.0
    diagonal: bool = False


class _Canvas:
    """A grid of characters to draw on, dot by dot."""

    def __init__(self, width: int, y_max: float) -> None:
        self._width, self._y_max = width, y_max
        self._cells: dict[tuple[int, int], Span] = {}

    def line(self, points: Sequence[Point], role: str, every: int = 1) -> None:
        for (x0, y0), (x1, y1) in pairwise(map(self._dot, points)):
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            for step in range(0, steps + 1, every):
                x, y = round(x0 + (x1 - x0) * step / steps), round(y0 + (y1 - y0) * step / steps)
                char, earlier = self._cells.get((x // 2, y // 4), ("", ""))
                dots = ord(char) if earlier == role else _NO_DOTS
                self._cells[x // 2, y // 4] = chr(dots | _DOTS[x % 2][y % 4]), role

    def put_sign(self, point: Point, sign: Span) -> None:
        x, y = self._dot(point)
        self._cells[x // 2, y // 4] = sign

    def spans(self, line: int) -> Iterator[Span]:
        cells = (self._cells.get((x, line), (" ", "")) for x in range(self._width))
        for role, run in groupby(cells, lambda cell: cell[1]):
            yield "".join(char for char, _ in run), role

    def _dot(self, point: Point) -> tuple[int, int]:
        x, y = min(point[0], 1), min(point[1] / self._y_max, 1)
        return round(x * (self._width * 2 - 1)), round((1 - y) * (HEIGHT * 4 - 1))


def plot_rows(plots: Sequence[Plot], width: int) -> list[Row]:
    """Side by side where they fit, above one legend."""
    if not plots:
        return []
    shared_width = (width + 2) // len(plots) - 2
    if shared_width >= NARROWEST:
        bands, plot_width = [plots], min(shared_width, WIDEST)
    else:
        bands, plot_width = [[plot] for plot in plots], min(max(width, 24), WIDEST)
    rows = []
    for band in bands:
        rows.append(BLANK)
        for parts in zip_longest(*(_lines(plot, plot_width) for plot in band), fillvalue=[]):
            spans = [span for part in parts for span in (*part, ("  ", ""))]
            rows.append(row(*spans[:-1], clip=True))
    by_number = {series.number: series for plot in plots for series in plot.series}
    entries: list[str | Span] = []
    for series in by_number.values():
        entries += [(series.sign, series.role), f" {shorten(series.name, 40)}   "]
    return [*rows, row(" " * _AXIS_WIDTH, *entries, indent=_AXIS_WIDTH)]


def _lines(plot: Plot, width: int) -> Iterator[list[Span]]:
    inner = width - _AXIS_WIDTH
    canvas = _Canvas(inner, plot.y_max)
    if plot.diagonal:
        canvas.line([(0, 0), (1, 1)], "faint", every=2)
    for series in plot.series:
        canvas.line(series.points, series.role)
    for series in plot.series:
        for point in series.signed_points:
            canvas.put_sign(point, (series.sign, series.role))
    yield [(plot.title, "title"), (f"  {plot.y_label}".ljust(width - len(plot.title)), "dim")]
    ticks = {0: plot.y_max, HEIGHT // 2: plot.y_max / 2, HEIGHT - 1: 0}
    for line in range(HEIGHT):
        tick = f"{ticks[line]:.0%} " if line in ticks else ""
        yield [
            (tick.rjust(_AXIS_WIDTH - 1), "dim"),
            ("┤" if tick else "│", "faint"),
            *canvas.spans(line),
        ]
    yield [("└".rjust(_AXIS_WIDTH) + "─" * inner, "faint")]
    yield [(f"{' ' * _AXIS_WIDTH}0%{plot.x_label.center(inner - 6)}100%", "dim")]
