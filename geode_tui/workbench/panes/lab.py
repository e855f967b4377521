"""The lab: how well each judge does, on your reviews or on a panel."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from engine.base.errors import Refused
from engine.base.files import typed_path
from engine.base.home import Home
from engine.judging.thresholds import freeze, frozen_thresholds, lab_folder
from engine.lab import fitting, history
from engine.lab.answers import LAB_TOLERANCE, RecordedAnswer, read_answers
from engine.lab.comparison import Comparison, to_settle
from engine.lab.escalations import escalations
from engine.lab.judges import open_lab_judges
from engine.lab.metrics import Figures
from engine.lab.panel_run import PanelRun
from engine.lab.panels import panel_warnings, read_panel, usual_output
from engine.lab.report import report
from engine.lab.report_options import FEWEST_ANSWERS
from engine.lab.trials.records import is_trial
from engine.ledger.reader import LedgerReader
from engine.runtime.run_detail import RunDetail
from geode_tui.views import labels
from geode_tui.views.estimates import estimate_lines
from geode_tui.views.lab import (
    block_rows,
    cascade_lines,
    comparison_blocks,
    fit_blocks,
)
from geode_tui.views.lab_content import Block, Heading, Paragraph, accuracy_lines, blocks
from geode_tui.views.lab_html import save_html
from geode_tui.views.lab_steps import next_steps
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Ask, Confirm, Pick, content
from geode_tui.workbench.panes.lab_dialogs import Asking, Marking
from geode_tui.workbench.panes.page import Page
from geode_tui.workbench.widgets.document import Document

REVIEWS = "Your reviews"
SPOT_CHECKS_AT_ONCE = 100


class ReportView(Document, can_focus=True):
    """Lays its plots and tables out again whenever its width changes."""

    content: Sequence[Block] = ()

    def present(self, title: str, shown: Sequence[Block]) -> None:
        self.border_title, self.content = content(title), shown
        self._lay_out()
        self.scroll_home(animate=False)

    def on_resize(self) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        self.show(block_rows(self.content, self.scrollable_content_region.width - 1))


class LabPane(Page):
    """The page that measures the judges."""

    DEFAULT_CSS = "LabPane ReportView { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = bindings("lab")

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self.engine = context.engine
        self.sheet = ReportView()
        self.sheet.add_class("pane")
        self._title = REVIEWS
        self._answers: Sequence[RecordedAnswer] = ()
        self._report: Figures = {}
        self._comparison: Comparison | None = None

    def compose(self) -> ComposeResult:
        yield self.sheet

    def take_focus(self) -> None:
        self.screen.set_focus(self.sheet)

    async def enter(self) -> None:
        if self._title == REVIEWS:
            await self._show_reviews()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        fewest = {"lab_save": 1, "lab_fit": FEWEST_ANSWERS}
        return len(self._answers) >= fewest.get(action, 0)

    def action_lab_reviews(self) -> None:
        self._do(self._show_reviews)

    def action_lab_compare(self) -> None:
        self._do(self._compare)

    def action_lab_label(self) -> None:
        self._do(partial(self._mark, by_chance=False))

    def action_lab_spot_check(self) -> None:
        self._do(partial(self._mark, by_chance=True))

    def action_lab_panel(self) -> None:
        self._do(self._run_panel)

    def action_lab_open(self) -> None:
        self._do(self._open)

    def action_lab_fit(self) -> None:
        self._do(self._fit)

    def action_lab_save(self) -> None:
        self._do(self._save)

    def action_lab_down(self) -> None:
        self.sheet.page(1)

    def action_lab_up(self) -> None:
        self.sheet.page(-1)

    def _do(self, work: Callable[[], Awaitable[None]]) -> None:
        self.app.in_background(work, only="lab")

    async def _read(
        self, answers: Callable[[LedgerReader, Home], list[history.PastAnswer]]
    ) -> list[history.PastAnswer]:
        return await asyncio.to_thread(answers, self.engine.ledger, self.engine.home)

    async def _present(
        self, title: str, answers: Sequence[RecordedAnswer], lead: Sequence[Block] = ()
    ) -> None:
        self._report = await asyncio.to_thread(report, answers)
        self._title, self._answers = title, answers
        figures = blocks(self._report, hold_back=True) if answers else ()
        self.sheet.present(title, [*lead, *figures])
        self.refresh_bindings()

    async def _show_reviews(self) -> None:
        lead: list[Block] = []
        if self._comparison:
            hint = f"Press {self.context.key_for('lab_label')} to label them, or decide held ones."
            lead += comparison_blocks(await asyncio.to_thread(self._comparison.figures), hint)
        if frozen := await asyncio.to_thread(escalations, self.engine.ledger, self.engine.home):
            lead += [Heading("The cascade"), Paragraph("", list(cascade_lines(frozen)))]
        reviewed = await self._read(history.reviewed_answers)
        drawn = await self._read(partial(history.next_in_the_draw, unmarked=1))
        past = await self._read(history.past_answers) if self._comparison else []
        lead += next_steps(
            self.context.key_for,
            reviewed=len(reviewed),
            to_check=len(history.to_spot_check(drawn)),
            to_label=len(to_settle(past)),
            compared=self._comparison is not None,
        )
        await self._present(REVIEWS, history.labelled_answers(reviewed), lead)

    async def _compare(self) -> None:
        settings = self.engine.settings
        other = "jev" if self.engine.services.route(settings).engine == "llm" else "llm"
        [other_judge] = open_lab_judges(self.engine, settings, [other])
        comparison = Comparison(self.engine, other_judge)
        if await self._ask_judges(await asyncio.to_thread(comparison.replay), Comparison.SENDS):
            self._comparison = comparison
            await self._show_reviews()

    async def _mark(self, *, by_chance: bool) -> None:
        drawn = partial(history.next_in_the_draw, unmarked=SPOT_CHECKS_AT_ONCE)
        known = await self._read(drawn if by_chance else history.past_answers)
        queue = history.to_spot_check(known) if by_chance else to_settle(known)
        noun = "delivered answer" if by_chance else "disagreement on a closed run"
        if not queue:
            self.app.tell(f"No {noun} is left to mark.")
            return
        for number, past in enumerate(queue, 1):
            run_detail = await asyncio.to_thread(RunDetail.load, self.engine.ledger, past.run_id)
            title = f"Was this answer right? {number} of {len(queue)}"
            await self.app.ask(dialog := Marking(title, run_detail))
            if (mark := dialog.mark) is None:
                break
            if mark != "skip":
                if by_chance:
                    history.note_spot_checks(self.engine.home, known, queue[:number])
                await self.context.write(self.engine.reviews.mark, past.run_id, mark)
        await self._show_reviews()

    async def _run_panel(self) -> None:
        engine = self.engine
        judges = open_lab_judges(engine, engine.settings, ["llm", "jev"], LAB_TOLERANCE)
        note = "A JSONL or CSV file. Leave it empty for the starter panel."
        if (typed := await self.app.ask(Ask("Which panel?", note))) is None:
            return
        path = self._path(typed) if typed.strip() else None
        probes = await asyncio.to_thread(read_panel, path, engine.redact)
        output = usual_output(engine.home, path, probes)
        panel_run = await asyncio.to_thread(PanelRun, probes, judges, output, engine.redact)
        if (
            await self._ask_judges(panel_run, "the panel's states", *panel_warnings(probes))
            and output.exists()
        ):
            await self._show_file(output)

    async def _ask_judges(self, panel_run: PanelRun, what: str, *remarks: str) -> bool:
        """False if the person declined. Stopping half-way keeps the answers so far."""
        if not (lines := estimate_lines(await asyncio.to_thread(panel_run.estimates))):
            return True
        note = "\n".join([f"This sends {what}, redacted.", "", *lines, *remarks])
        if not await self.app.ask(Confirm("Ask the judges?", note)):
            return False
        dialog = Asking(len(panel_run.pending), lambda: work.cancel())
        await self.app.push_screen(dialog)
        work = asyncio.create_task(panel_run.run(dialog.advance))
        try:
            await asyncio.wait([work])
        finally:
            work.cancel()
            dialog.finish()
        if not work.cancelled():
            await work
        return True

    async def _open(self) -> None:
        files = lab_folder(self.engine.home).glob("*.jsonl")
        found = {path: path.stat().st_mtime for path in files if not is_trial(path)}
        paths = sorted(found, key=found.__getitem__, reverse=True)
        options = [*((p.name, labels.moment(found[p])) for p in paths), ("Another file…", "")]
        chosen = await self.app.ask(Pick("Recorded answers", options)) if paths else 0
        if chosen is not None and chosen < len(paths):
            await self._show_file(paths[chosen])
        elif chosen is not None and (typed := await self.app.ask(Ask("Which file of answers?"))):
            await self._show_file(self._path(typed))

    async def _show_file(self, path: Path) -> None:
        await self._present(path.name, await asyncio.to_thread(read_answers, path))

    async def _fit(self) -> None:
        fitted = await asyncio.to_thread(fitting.fit, self._answers)
        shown = list(fit_blocks(fitted.figures))
        await self._present(self._title, self._answers, shown)
        if (new := fitted.threshold) is None:
            raise Refused(f"No threshold can be frozen. {fitted.obstacle}")
        old = frozen_thresholds(self.engine.home).get(new.judge)
        lines = [text for text, _ in accuracy_lines(fitted.figures["test"]["cascade"])]
        note = "\n".join(["On the test split, against the LLM judge alone:", *lines])
        note += f"\nIt replaces {old.threshold:g}." if old else ""
        if await self.app.ask(Confirm(f"Freeze {new.threshold:g} for {new.judge}?", note)):
            freeze(self.engine.home, new)
            self.app.tell("Frozen. To use it, choose cascade under “Who judges” in the settings.")

    async def _save(self) -> None:
        usual = lab_folder(self.engine.home) / f"{Path(self._title).stem}.html"
        if not (typed := await self.app.ask(Ask("Save the report as", value=str(usual)))):
            return
        path = self._path(typed)
        if path.exists() and not await self.app.ask(Confirm(f"Replace {path.name}?")):
            return
        save_html(self._report, self._title, path)
        self.app.tell(f"Saved {path}.")

    def _path(self, typed: str) -> Path:
        return typed_path(typed.strip(), self.context.workspace)
