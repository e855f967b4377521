"""The Diff tab: a cursor that moves through every file's lines, or from file to file."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import ClassVar

from rich.style import Style
from textual import getters
from textual.binding import BindingType
from textual.geometry import Size
from textual.message import Message

from engine.records.runs import FileChange
from geode_tui.views.diff.drawing import GUTTER, Drawing
from geode_tui.views.diff.layout import Line
from geode_tui.views.diff.previews import Preview, preview_of
from geode_tui.views.rows import BLANK, Detail, Row, paragraphs, row
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.review.diff_pages import DiffOptions, DiffPages, Place
from geode_tui.workbench.review.file_decisions import Spot
from geode_tui.workbench.review.shown_run import ShownRun
from geode_tui.workbench.review.viewport import Viewport

ROOM_TO_SPLIT = 140
MORE_CONTEXT = 20
MARGIN = 2
"""Lines kept in view on each side of the cursor."""


class DiffView(Viewport, can_focus=True, inherit_bindings=False):
    """The first row always names the file at the top of the screen."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("diff")

    app = getters.app(ResilientApp)

    @dataclass
    class Drawn(Message):
        """The cursor or the files may have changed."""

    @dataclass
    class Asked(Message):
        """The person pressed the key of an action that needs more than the view."""

        action: str
        spot: Spot | None

    @dataclass
    class Left(Message):
        """The person is done with the diff."""

    def __init__(self) -> None:
        super().__init__()
        self.pages: DiffPages | None = None
        self.place = self._top = Place(0)
        self.by_file = False
        """Whether the cursor is in the list of files, where the keys act on whole files."""
        self.since_send_back = False
        self._room = Size()
        self._shown: ShownRun | None = None
        self._split: bool | None = None
        """None leaves it to the width."""
        self._more_context: dict[str, dict[int, int]] = {}
        self._previews: dict[tuple[str, str | None], Preview | None] = {}
        self._places: list[Place] = []
        """For each row on the screen."""

    def show_run(self, shown: ShownRun) -> None:
        """The cursor keeps its line if this is the same run."""
        if self._shown is None or self._shown.stored.run.id != shown.stored.run.id:
            self.pages, self.place, self._top = None, Place(0), Place(0)
            self._more_context, self._previews, self._places = {}, {}, []
        if self.pages is None or not shown.was_sent_back:
            self.since_send_back = False
        self._shown = shown
        self._rebuild()

    @property
    def position(self) -> str:
        if not (self.pages and self._places):
            return ""
        parts = [f"file {self.place.file + 1:,} of {len(self.pages.entries):,}"]
        hunk, hunks = self._line.block.hunk, len(self._drawing.layout.heads)
        if hunk is not None and hunks > 1:
            parts.append(f"hunk {hunk + 1:,} of {hunks:,}")
        return " · ".join(parts)

    @property
    def _has_files(self) -> bool:
        return bool(self.pages and self.pages.entries)

    @property
    def _drawing(self) -> Drawing:
        assert self.pages
        return self.pages.drawing(self.place.file)

    @property
    def _line(self) -> Line:
        return self._drawing.layout.line(self.place.line)

    # Moving

    def go_to(self, place: Place, *, to_top: bool = False) -> None:
        if not (self.pages and self._has_files):
            return
        self.place, pages = place, self.pages
        if to_top:
            self._top = place if place.line > 1 else Place(place.file)
        else:
            *_, above = islice(pages.walk(place, -1), MARGIN + 1)
            *_, below = islice(pages.walk(place, 1), MARGIN + 1)
            room = self._room.height - 1
            lowest_top = min(pages.within(below, -1, room), place)
            highest_top = max(above, pages.within(place, -1, room))
            self._top = max(min(self._top, highest_top), lowest_top)
        self.draw()

    def go_to_file(self, index: int) -> None:
        if self.pages and 0 <= index < len(self.pages.entries):
            self.go_to(Place(index), to_top=True)

    def go_to_claim(self, path: str, role: str) -> None:
        """The line of a file that has a claim, or else the file."""
        if self.pages is None or (index := self.pages.index_of(path)) is None:
            return
        drawing = self.pages.drawing(index)
        marks, new = drawing.file.marks, drawing.file.compared.new
        texts = {text for text, own in marks.items() if any(role in m[2].split() for m in own)}
        found = (line for line, at in drawing.layout.added_lines() if new.line(at) in texts)
        self.go_to(Place(index, next(found, 0) if texts else 0))

    def step(self, direction: int) -> None:
        if self.by_file:
            self.go_to_file(self.place.file + direction)
        elif self.pages and self._has_files:
            *_, place = islice(self.pages.walk(self.place, direction), 2)
            self.go_to(place)

    def step_hunk(self, direction: int) -> None:
        """The view moves only if the hunk does not fit where it is."""
        if not (self.pages and self._has_files):
            return
        place = self.pages.next_hunk(self.place, direction)
        later_heads = (h for h in self.pages.drawing(place.file).layout.heads if h > place.line)
        end = Place(place.file, next(later_heads, self.pages.last_line(place.file).line + 1) - 1)
        self.by_file = False
        if place in self._places[1:] and end in self._places:
            self.place = place
            self.draw()
        else:
            self.go_to(place, to_top=True)

    def page(self, direction: int) -> None:
        self.slide(direction * max(self._room.height - 3, 1))

    def slide(self, lines: int) -> None:
        """The cursor goes along, so that a key never acts on what is out of view."""
        if not (self.pages and self._has_files):
            return
        direction, pages = (1 if lines > 0 else -1), self.pages
        *_, next_line = islice(pages.walk(self._top, direction), 2)
        top, room = pages.within(next_line, direction, abs(lines)), self._room.height - 1
        bottom = pages.within(top, 1, room)
        if direction > 0:  # the last screen is a full one
            top = max(min(top, pages.within(bottom, -1, room)), self._top)
        if top == self._top:
            self.place = bottom if direction > 0 else top
        self._top, self.place = top, min(max(self.place, top), bottom)
        self.draw()

    def row_clicked(self, index: int) -> None:
        if index < len(self._places):
            self.place, self.by_file = self._places[index], False
            self.draw()

    def action_line_down(self) -> None:
        self.step(1)

    def action_line_up(self) -> None:
        self.step(-1)

    def action_next_hunk(self) -> None:
        self.step_hunk(1)

    def action_previous_hunk(self) -> None:
        self.step_hunk(-1)

    def action_next_file(self) -> None:
        self.go_to_file(self.place.file + 1)

    def action_previous_file(self) -> None:
        self.go_to_file(self.place.file - (self.place.line == 0))

    def action_first_line(self) -> None:
        self.go_to_file(0)

    def action_last_line(self) -> None:
        if self.pages and self._has_files:
            self.go_to(self.pages.last_line(len(self.pages.entries) - 1))

    def action_leave_diff(self) -> None:
        self.post_message(self.Left())

    # What is shown

    def action_more_context(self) -> None:
        if not self._has_files:
            return
        drawing, hunk = self._drawing, self._line.block.hunk
        if not drawing.file.has_every_line:
            self.app.tell_once("Only these lines of it were kept.", "information")
            return
        more = self._more_context.setdefault(drawing.file.change.path, {})
        for each in range(len(drawing.layout.heads)) if hunk is None else [hunk]:
            more[each] = more.get(each, 0) + MORE_CONTEXT
        self._rebuild()

    def action_toggle_split(self) -> None:
        self._split = not (self.pages and self.pages.options.split)
        self._rebuild()

    def action_since_last_look(self) -> None:
        self.since_send_back = not self.since_send_back
        self._more_context.clear()
        self._rebuild()

    def cut_line(self) -> Detail | None:
        """The line under the cursor, if it is too long to be shown whole."""
        if self._has_files and self._drawing.is_cut(self.place.line):
            text = "\n\n".join(self._drawing.versions_of(self._line))
            return Detail(self._drawing.file.change.path, partial(paragraphs, text))
        return None

    def claim_under_cursor(self) -> int | None:
        if not self._has_files or self._line.block.kind != "changed":
            return None
        marks = self._drawing.file.marks.get(self._drawing.text_of(self._line), ())
        return next((int(roles.rpartition("-")[2]) for _, _, roles in marks), None)

    # What the person decides

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        shown = self._shown
        if shown is None or action not in ("ask", "since_last_look"):
            return True
        if action == "since_last_look":
            return shown.was_sent_back
        if parameters[0] in ("open_file", "reveal"):
            return shown.review is not None
        return shown.is_open_to_choices

    def action_ask(self, action: str) -> None:
        spot = None
        if self.pages and self._has_files:
            line = self._drawing.layout.line(0) if self.by_file else self._line
            spot = Spot(self.pages.shown, self._drawing, line, self.since_send_back)
        self.post_message(self.Asked(action, spot))

    # Drawing

    def on_focus(self) -> None:
        self.draw()

    def on_blur(self) -> None:
        self.draw()

    def on_resize(self) -> None:
        self.fit(self.size)

    def fit(self, room: Size) -> None:
        """Told its size before it is laid out, it is drawn in its first frame."""
        self._room, self._width = room, room.width
        self.draw()

    def _options(self) -> DiffOptions:
        width, height = max(self._room.width - 1, 20), self._room.height
        split = width >= ROOM_TO_SPLIT if self._split is None else self._split
        return DiffOptions(width, height, split, self.since_send_back)

    def _rebuild(self) -> None:
        """Lay the diff out again, with the cursor at the same line and on the same row."""
        if self._shown is None:
            return
        pages = DiffPages(self._shown, self._options(), self._more_context, self._preview_for)
        self.place, self._top = self._same_view_in(pages)
        self.pages = pages
        self.draw()

    def _same_view_in(self, pages: DiffPages) -> tuple[Place, Place]:
        """Where the cursor and the top of the screen now are."""
        before = self.pages
        if before is None or self.place == Place(0):
            return Place(0), Place(0)
        index = pages.index_of(before.entries[self.place.file].path)
        if index is None:
            return Place(0), Place(0)
        place = Place(index, pages.drawing(index).layout.find(before.line(self.place)))
        shows_title = self._top == Place(self.place.file)
        if shows_title and pages.within(Place(index), 1, self._room.height) >= place:
            return place, Place(index)
        scrolling = self._places[1:] if self._top.line else self._places
        rows_above = scrolling.index(self.place) if self.place in scrolling else 0
        room = min(rows_above + len(pages.rows(place)), self._room.height - 1)
        return place, pages.within(place, -1, room)

    def draw(self) -> None:
        if self.pages and self.display and self._room.height:
            if self.pages.options != self._options():
                self._rebuild()
                return
            self._draw_rows(self.pages)
        self.post_message(self.Drawn())

    def _draw_rows(self, pages: DiffPages) -> None:
        self._places, rows = [], list[Row]()
        if not pages.entries:
            nothing = "Nothing has changed since you sent it back." if self.since_send_back else ""
            self.show([row(" ", (nothing or "It changes no file.", "dim"))])
            return
        if self._top.line:
            self._places.append(Place(self._top.file))
            rows.append(
                self._marked(pages.drawing(self._top.file).title_bar(), None, is_first=True)
            )
        for place in pages.walk(self._top, 1):
            own = pages.rows(place)
            self._places += [place] * len(own)
            rows += [self._marked(each, place, is_first=not n) for n, each in enumerate(own)]
            if len(rows) >= self._room.height:
                break
        del self._places[self._room.height :]
        self.update([*rows, *[BLANK] * self._room.height][: self._room.height])

    def _marked(self, plain: Row, place: Place | None, *, is_first: bool) -> Row:
        """With a bar beside what a key would leave out, and the cursor's numbers highlighted."""
        assert self.pages
        mark, spans = " ", plain.spans
        if place and spans and self.has_focus and place.file == self.place.file:
            hunk = self._line.block.hunk
            if self.by_file or hunk in (None, self.pages.line(place).block.hunk):
                mark = "▏"
            if place == self.place and is_first:
                mark, spans = "▌", ((spans[0][0], f"{spans[0][1]} cursor"), *spans[1:])
        return Row(((mark, f"accent {GUTTER}"), *spans), clip=True)

    def _role_style(self, role: str) -> Style:
        if role.startswith("#"):  # two pixels of a picture
            upper, _, lower = role.partition("/")
            return Style(color=upper, bgcolor=lower)
        return super()._role_style(role)

    def _preview_for(self, change: FileChange) -> Preview | None:
        key, shown = (change.path, change.after), self._shown
        if key not in self._previews and shown and shown.review:
            file, redact, previews = shown.file(change.path), shown.review.redact, self._previews

            async def make() -> None:
                previews[key] = await preview_of(file, redact) if file else Preview()
                self._rebuild()

            previews[key] = None
            self.app.in_background(make)
        return self._previews.get(key)
