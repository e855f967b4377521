"""Every file's diff as one long text, of which only the files in view are read."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from textual.cache import LRUCache

from engine.base.errors import GeodeError
from engine.base.files import error_message
from engine.records.runs import FileChange
from geode_tui.views.diff.drawing import Drawing
from geode_tui.views.diff.file_diff import FileDiff
from geode_tui.views.diff.layout import Layout, Line
from geode_tui.views.diff.previews import Preview, picture_rows
from geode_tui.views.diff.stored import StoredComparison
from geode_tui.views.rows import Row
from geode_tui.workbench.review.shown_run import ShownRun

FILES_KEPT = 200
TALLEST_PICTURE = 20


class Place(NamedTuple):
    """A file's index in the list, and a line's place in that file's layout."""

    file: int
    line: int = 0


class DiffOptions(NamedTuple):
    """How the diff is shown. The size is in cells."""

    width: int
    height: int
    split: bool
    since_send_back: bool


class DiffPages:
    """One reading of a run, shown one way. `preview_for` gives None until a preview is ready."""

    def __init__(
        self,
        shown: ShownRun,
        options: DiffOptions,
        more_context: dict[str, dict[int, int]],
        preview_for: Callable[[FileChange], Preview | None],
    ) -> None:
        self.shown, self.options = shown, options
        self.entries = shown.entries_since_send_back() if options.since_send_back else shown.entries
        self._more_context, self._preview_for = more_context, preview_for
        self._drawings: LRUCache[int, Drawing] = LRUCache(FILES_KEPT)

    def drawing(self, index: int) -> Drawing:
        if (drawing := self._drawings.get(index)) is None:
            file = self._file_diff(self.entries[index])
            more = self._more_context.get(file.change.path, {})
            layout = Layout(file, more, split=self.options.split)
            tallest = max(self.options.height - 4, 2)
            drawing = self._drawings[index] = Drawing(file, layout, self.options.width, tallest)
        return drawing

    def line(self, place: Place) -> Line:
        return self.drawing(place.file).layout.line(place.line)

    def rows(self, place: Place) -> list[Row]:
        return self.drawing(place.file).rows(place.line)

    def last_line(self, file: int) -> Place:
        return Place(file, len(self.drawing(file).layout) - 1)

    def index_of(self, path: str) -> int | None:
        return next((n for n, change in enumerate(self.entries) if change.path == path), None)

    def walk(self, place: Place, direction: int) -> Iterator[Place]:
        """The places from this one on, forwards or backwards."""
        while True:
            yield place
            if 0 <= place.line + direction <= self.last_line(place.file).line:
                place = Place(place.file, place.line + direction)
            elif not 0 <= place.file + direction < len(self.entries):
                return
            elif direction > 0:
                place = Place(place.file + 1)
            else:
                place = self.last_line(place.file - 1)

    def within(self, place: Place, direction: int, rows: int) -> Place:
        """The furthest place that fits in so many rows of the screen together with this one."""
        furthest = place
        for each in self.walk(place, direction):
            rows -= len(self.rows(each))
            if rows < 0:
                break
            furthest = each
        return furthest

    def next_hunk(self, place: Place, direction: int) -> Place:
        """A file with no hunks counts as one. At either end, it is the place itself."""
        last = len(self.entries) if direction > 0 else -1
        for file in range(place.file, last, direction):
            starts = [Place(file, line) for line in self.drawing(file).layout.heads or [0]]
            beyond = [s for s in starts if (s > place if direction > 0 else s < place)]
            if beyond:
                return beyond[0 if direction > 0 else -1]
        return place

    def _file_diff(self, change: FileChange) -> FileDiff:
        since = self.options.since_send_back
        try:
            file = self.shown.file_diff(change, since_send_back=since, reveal=True)
        except (GeodeError, OSError) as error:
            return FileDiff(change, StoredComparison(change.diff), remark=error_message(error))
        is_text = file.has_every_line and not (change.path.endswith(".pdf") and change.diff)
        if is_text or change.left_out or self.shown.file(change.path) is None:
            return file
        preview = self._preview_for(change)
        if preview is None:
            return replace(file, remark="Making a preview…")
        height = min(self.options.height - 4, TALLEST_PICTURE)
        picture = picture_rows(preview.thumbnails, self.options.width, height)
        file = replace(file, remark=preview.remark, picture=picture)
        if (preview.compared or picture) and (live := self.shown.file(change.path)):
            file = replace(file, change=replace(change, note=live.note))  # without "binary"
        if preview.compared is None:
            return file
        return replace(
            file,
            compared=preview.compared,
            has_every_line=True,
            can_choose_hunks=False,
            is_source=False,
        )


def read_ahead(shown: ShownRun, width: int, height: int) -> None:
    """Compare and colour the first screen, for a thread to do before the diff is asked for."""
    pages = DiffPages(shown, DiffOptions(width, height, False, False), {}, lambda _: None)
    if pages.entries:
        pages.within(Place(0), 1, height)
