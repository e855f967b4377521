"""Draws rows a screen line at a time, so that a long text costs no more to show than a short."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.cache import LRUCache
from textual.dom import DOMNode
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from geode_tui.views.rows import Detail, Row, Span, cut, line_starts

ROLES = (
    *("title", "strong", "em", "dim", "faint", "code", "accent", "good", "warn", "bad"),
    *("added", "removed", "unshown", "contradicted", "selected", "cursor"),
    *("keyword", "name", "string", "number", "block", "link", "url", "underlined", "struck"),
    *("plus", "minus", "plus-word", "minus-word"),
)
_ON_TOP = {"plus-word": 1, "minus-word": 1, "selected": 2}
"""These set both colours, so they go on top: no other role may change just one."""


@lru_cache(maxsize=4096)
def _placed(style: Style, offset: int, index: int) -> Style:
    return style + Style.from_meta({"offset": (offset, index)})


class Document(ScrollView, can_focus=False):
    """Shows rows, wrapped to its width. Dragging selects their text."""

    DEFAULT_CSS = """
    Document {
        overflow: hidden scroll;
        background: $background;

        & > .document--title { color: $primary; text-style: bold; }
        & > .document--strong { text-style: bold; }
        & > .document--em { text-style: italic; }
        & > .document--dim { color: $quiet; }
        & > .document--faint { color: $rule; }
        & > .document--code { color: $accent; }
        & > .document--keyword { color: $primary; }
        & > .document--name { color: $accent; }
        & > .document--string { color: $success; }
        & > .document--number { color: $warning; }
        & > .document--block { background: $surface; }
        & > .document--link { color: $accent; }
        & > .document--url, & > .document--underlined { text-style: underline; }
        & > .document--struck { text-style: strike; }
        & > .document--accent { color: $accent; }
        & > .document--good { color: $success; }
        & > .document--warn { color: $warning; }
        & > .document--bad { color: $error; }
        & > .document--added { color: $success; background: $success 10%; }
        & > .document--removed { color: $error; background: $error 10%; }
        & > .document--plus { background: $success 10%; }
        & > .document--minus { background: $error 10%; }
        & > .document--plus-word { color: $foreground; background: $success 30%; }
        & > .document--minus-word { color: $foreground; background: $error 30%; }
        & > .document--unshown { color: $warning; text-style: underline; }
        & > .document--contradicted { color: $error; text-style: bold underline; }
        & > .document--selected {
            color: $background;
            background: $accent;
            text-style: bold not reverse;
        }
        & > .document--cursor { background: $panel; text-style: bold; }
    }
    """

    @dataclass
    class Opened(Message):
        detail: Detail

    @dataclass
    class LinkClicked(Message):
        url: str

    def __init__(self, rows: Sequence[Row] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows = list(rows)
        self.cursor: int | None = None
        """The index of a row to highlight."""
        self.selected_role = ""
        """Text with this role is highlighted."""
        self._width = 0
        self._tops = [0]
        self._styles: dict[str, Style] = {}
        self._layers: dict[str, Style] = {}
        self._drawn: LRUCache[Row, list[int]] = LRUCache(200)
        self._strips: LRUCache[tuple[Row, int, int], Strip] = LRUCache(200)

    def show(self, rows: Sequence[Row], *, start: int = 0) -> None:
        """Replace the rows from `start` on."""
        self.rows[start:] = rows
        if self._width:
            heights = (len(line_starts(row, self._width)) for row in rows)
            self._tops[start:] = accumulate(heights, initial=self._tops[start])
            self.virtual_size = Size(self._width, self._tops[-1])
        self.refresh()

    def point_at(self, index: int | None, role: str = "", *, scroll: bool = True) -> None:
        """Highlight a row, or the text in it that has a role, and bring that into view."""
        self.cursor, self.selected_role = None if role else index, role
        if index is not None and scroll and index + 1 < len(self._tops):
            row, line = self.rows[index], self._tops[index]
            if role:
                first = next(i for i, (_, roles) in enumerate(row.spans) if role in roles.split())
                offset = sum(len(text) for text, _ in row.spans[:first])
                line += bisect_right(line_starts(row, self._width), offset) - 1
            margin = int(self.size.height > 4)
            region = Region(0, max(line - margin, 0), 1, 1 + 2 * margin)
            self.scroll_to_region(region, animate=False, immediate=True)
        self.refresh()

    def row_at(self, y: int) -> int | None:
        index = bisect_right(self._tops, y + self.scroll_offset.y) - 1
        return index if 0 <= index < len(self._tops) - 1 else None

    def page(self, direction: int) -> None:
        lines = direction * max(self.size.height - 2, 1)
        self.scroll_to(y=self.scroll_y + lines, animate=False, immediate=True)

    def jump(self, direction: int, role: str) -> None:
        """Bring the next or previous row that starts with a role to the top."""
        tops = [
            top
            for top, row in zip(self._tops, self.rows, strict=False)
            if row.spans
            and role in row.spans[0][1].split()
            and (top - self.scroll_y) * direction > 0
        ]
        edge = self.max_scroll_y if direction > 0 else 0
        self.scroll_to(
            y=tops[0 if direction > 0 else -1] if tops else edge, animate=False, immediate=True
        )

    def on_resize(self) -> None:
        if (width := max(self.scrollable_content_region.width, 8)) != self._width:
            self._width = width
            self._drawn.clear()
            self._strips.clear()
            self.show(list(self.rows))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or self.text_selection or (index := self.row_at(offset.y)) is None:
            return
        if url := self._url_at(self.rows[index], event.style.meta.get("offset", (-1, 0))[0]):
            self.post_message(self.LinkClicked(url))
        else:
            self.row_clicked(index)

    def _url_at(self, row: Row, place: int) -> str:
        start = 0
        for text, roles in row.spans:
            if start <= place < start + len(text) and "url" in roles.split():
                return text
            start += len(text)
        return ""

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        """A wrapped row is copied as one line, and without the edge that is drawn beside it."""
        lines = []
        for index, row in enumerate(self.rows):
            if span := selection.get_span(index):
                chosen = cut(row.spans, span[0], len(row.text) if span[1] < 0 else span[1])
                lines.append("".join(t for t, roles in chosen if "edge" not in roles.split()))
        return "\n".join(line.rstrip() for line in lines), "\n"

    def row_clicked(self, index: int) -> None:
        if detail := self.rows[index].opens:
            self.post_message(self.Opened(detail))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles.clear()
        self._layers.clear()
        self._strips.clear()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if (index := self.row_at(y)) is None:
            return Strip.blank(self._width, self._style(""))
        row, part = self.rows[index], y + self.scroll_offset.y - self._tops[index]
        if index == self.cursor or self.selected_role or self.text_selection:
            return self._strip(row, index, part)
        if (strip := self._strips.get((row, index, part))) is None:
            strip = self._strips[row, index, part] = self._strip(row, index, part)
        return strip

    def _strip(self, row: Row, index: int, part: int) -> Strip:
        if (starts := self._drawn.get(row)) is None:
            starts = self._drawn[row] = [*line_starts(row, self._width), len(row.text)]
        start, end = starts[part], starts[part + 1]
        whole = " cursor" if index == self.cursor else ""
        fill = self._style(("block" if row.spans and "block" in row.spans[-1][1] else "") + whole)
        segments = self._segments(row, index, start, end, whole)
        if part:
            segments[:0] = self._continuation(row, fill)
        strip = Strip(segments)
        if row.clip and cell_len(row.text) > self._width:
            strip = strip.crop(0, self._width - 1) + Strip(
                [Segment("…", self._style(f"dim{whole}"))]
            )
        return strip.adjust_cell_length(self._width, fill)

    def _segments(self, row: Row, index: int, start: int, end: int, whole: str) -> list[Segment]:
        """Each notes its place in the rows, which is how Textual learns what a drag covers."""
        dragged = self.text_selection and self.text_selection.get_span(index)
        first, last = (min(max(at if at >= 0 else end, start), end) for at in dragged or (end, end))
        segments, place = [], start
        for piece, extra in (((start, first), ""), ((first, last), " selected"), ((last, end), "")):
            for text, roles in cut(row.spans, *piece):
                chosen = " selected" if self.selected_role in roles.split() else extra
                style = _placed(self._style(roles + whole + chosen), place, index)
                segments.append(Segment(text, style))
                place += len(text)
        return segments or [Segment(" ", _placed(self._style(whole), 0, index))]

    def _continuation(self, row: Row, fill: Style) -> list[Segment]:
        """What stands before the later lines of a wrapped row. An edge is drawn again."""
        edge: Span = row.spans[0] if "edge" in row.spans[0][1].split() else ("", "")
        spaces = min(row.indent, self._width // 2) - len(edge[0])
        return [Segment(edge[0], self._style(edge[1])), Segment(" " * spaces, fill)]

    def _style(self, roles: str) -> Style:
        if roles not in self._styles:
            layers = sorted(roles.split(), key=lambda role: _ON_TOP.get(role, 0))
            self._styles[roles] = sum(map(self._layer, layers), self.rich_style)
        return self._styles[roles]

    def _layer(self, role: str) -> Style:
        if role not in self._layers:
            self._layers[role] = self._role_style(role)
        return self._layers[role]

    def _role_style(self, role: str) -> Style:
        """Only what the role's rule sets, so that roles can be layered."""
        if role not in ROLES:
            return Style()
        # Textual would work out every COMPONENT_CLASS of every document whenever it restyles the
        # screen, which slows the launch. This does the same, but only for a role that is in use.
        node = DOMNode(classes=f"document--{role}")
        node._attach(self)
        self.app.stylesheet.apply(node, animate=False)
        rule, blended = node.styles, node.rich_style
        return rule.text_style + Style(
            color=blended.color if rule.has_rule("color") else None,
            bgcolor=blended.bgcolor if rule.has_rule("background") else None,
        )
