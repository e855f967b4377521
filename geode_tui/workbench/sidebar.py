"""The threads, the judge toggle and the verdict's bars, beside the page or folded above it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical

from geode_tui.views.rows import BLANK, Row, row
from geode_tui.workbench.messages import RunChosen
from geode_tui.workbench.widgets.document import Document

if TYPE_CHECKING:
    from engine.records.runs import RecentThread
    from engine.records.verdicts import Verdict
    from geode_tui.views.sidebar import JudgeState

TEXT_WIDTH = 27


@dataclass
class SidebarState:
    """All that the sidebar shows, in either of its forms."""

    workspace: Path
    key_for: Callable[[str], str]
    threads: "Sequence[RecentThread]" = ()
    run_in_view: str | None = None
    judge: "JudgeState | None" = None
    verdicts: "Sequence[Verdict]" = ()


class _Section(Document):
    ALLOW_SELECT = False

    def present(self, rows: list[Row]) -> None:
        if rows != self.rows:
            self.show(rows)


class SidebarThreads(_Section):
    """A line for each thread. A click opens it."""

    threads: "Sequence[RecentThread]" = ()

    def row_clicked(self, index: int) -> None:
        if 0 < index <= len(self.threads):
            self.post_message(RunChosen(self.threads[index - 1].id))


class JudgePane(_Section):
    """The judge that is really in effect. A click switches it."""

    def row_clicked(self, index: int) -> None:
        self.app.call_later(self.app.run_action, "toggle_judge")


class Sidebar(Vertical):
    """The slim column of a wide screen."""

    def __init__(self) -> None:
        super().__init__()
        self._threads = SidebarThreads([row(("Threads", "title"))])
        self._judge = JudgePane([row(("Judge", "title"))])
        self._verdict = _Section([BLANK, row(("Verdict", "title"))])

    def compose(self) -> ComposeResult:
        yield from (self._threads, self._judge, self._verdict)

    def present(self, state: SidebarState) -> None:
        from geode_tui.views import sidebar

        title = row(("Threads", "title"), (f"  {state.key_for('switch_run')}", "dim"))
        lines = [sidebar.thread_row(each, state.workspace, TEXT_WIDTH) for each in state.threads]
        self._threads.threads = state.threads
        self._threads.present([title, *(lines or [row(("None in this folder yet", "dim"))])])
        ids = [None, *(thread.id for thread in state.threads)]
        place = ids.index(state.run_in_view) if state.run_in_view in ids else 0
        if (place or None) != self._threads.cursor:
            self._threads.point_at(place or None)
        self._judge.present(sidebar.judge_rows(state.judge, state.key_for("toggle_judge")))
        self._verdict.present([BLANK, *sidebar.verdict_column(state.verdicts, TEXT_WIDTH)])


class FoldedSidebar(_Section):
    """The same in two lines, for a narrow screen."""

    def __init__(self) -> None:
        super().__init__([row(("Threads   Judge", "title")), row(("Verdict", "title"))])
        self._judge_starts_at = 0

    def show_state(self, state: SidebarState) -> None:
        from geode_tui.views import sidebar

        others = [thread for thread in state.threads if thread.id != state.run_in_view]
        key = (f" {state.key_for('switch_run')}   ", "dim")
        threads = row(("Threads", "title"), *sidebar.thread_tally(others), key)
        self._judge_starts_at = cell_len(threads.text)
        judge = sidebar.judge_rows(state.judge, state.key_for("toggle_judge"))
        spans = [*threads.spans, *judge[0].spans]
        if state.judge:
            spans += [("  ", ""), *judge[2 if state.judge.route.obstacle else 1].spans]
        self.present([row(*spans, clip=True), sidebar.verdict_line(state.verdicts)])

    def on_click(self, event: events.Click) -> None:
        if event.y == 0:
            action = "choose_thread" if event.x < self._judge_starts_at else "toggle_judge"
            self.app.call_later(self.app.run_action, action)
