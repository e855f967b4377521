"""The workbench. It draws its first frame before the engine is even imported."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from textual import on
from textual.binding import BindingType
from textual.events import Paste
from textual.screen import Screen

from engine.base.errors import GeodeError, NoModel
from engine.base.files import error_message
from engine.base.home import Home
from engine.records.runs import Run
from geode_tui.setting_flags import SETTING_FLAGS
from geode_tui.views.rows import Detail
from geode_tui.workbench import sending
from geode_tui.workbench.actions import ACTIONS, bindings, keys_of
from geode_tui.workbench.frame import WIDE, Frame
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.themes import DEFAULT_THEME, VARIABLE_DEFAULTS, load_themes
from geode_tui.workbench.widgets.document import Document
from geode_tui.workbench.widgets.other_runs import OtherRuns
from geode_tui.workbench.widgets.task_box import TaskBox

if TYPE_CHECKING:
    from textual.command import Provider

    from engine.core import Engine
    from geode_tui.workbench.setup import Setup
    from geode_tui.workbench.widgets.run_view import Amendments

_MAIN_SCREEN_ONLY = {a.call.partition("(")[0] for a in ACTIONS if a.scope == "app"} - {"quit"}

T = TypeVar("T")


def _commands() -> "type[Provider]":
    from geode_tui.workbench.palette import ActionCommands

    return ActionCommands


class Workbench(ResilientApp):
    """Exits with a message if the engine cannot be opened."""

    TITLE = "geode-tui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    BINDINGS: ClassVar[list[BindingType]] = bindings("app")
    COMMANDS: ClassVar = {_commands}
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]  # noqa: RUF012

    engine: "Engine"

    def __init__(
        self,
        workspace: Path,
        home: Home,
        open_engine: "Callable[[], Engine]",
        *,
        theme: str = DEFAULT_THEME,
        options: dict[str, Any] | None = None,
        banner: str = "",
        opening: "Callable[[Workbench], Awaitable[None]] | None" = None,
    ) -> None:
        super().__init__()
        self.workspace = workspace
        self.options = options or {}
        """Settings given as flags. They go with each run, so that they hold wherever it resumes."""
        self.connected = asyncio.Event()
        self.keymap: dict[str, str] = {}
        self.amendments: dict[tuple[str, int], Amendments] = {}
        self.frame = Frame(self, banner)
        self._open_engine, self._opening = open_engine, opening
        self._went_back_at = 0.0
        themes, self._problems = load_themes(home.themes)
        for loaded in themes:
            self.register_theme(loaded)
        if theme not in self.available_themes:
            self._problems.append(f"There is no theme {theme}.")
        self.theme = theme if theme in self.available_themes else DEFAULT_THEME

    def get_default_screen(self) -> Screen[None]:
        return self.frame

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return VARIABLE_DEFAULTS

    def on_mount(self) -> None:
        if self.workspace in (Path.home().resolve(), Path("/")):
            from geode_tui.workbench.scratch import offer_scratch_folder

            self.in_background(partial(offer_scratch_folder, self))
        self.call_after_refresh(self.in_background, self._connect)

    async def on_unmount(self) -> None:
        if self.connected.is_set():
            await self.engine.aclose()

    async def _connect(self) -> None:
        try:
            self.engine = await asyncio.to_thread(self._open_engine)
            self.frame.task_box.earlier += self.engine.ledger.recent_requests()
        except (GeodeError, OSError) as error:
            self.exit(error_message(error), return_code=getattr(error, "exit_code", 1))
            return
        from geode_tui.workbench.feed import Feed

        self._take_keys(self.engine.settings.keys)
        self._feed = Feed(self)
        self.connected.set()
        self.watch(self, "theme", self._keep_theme, init=False)
        self.frame.catch_up()
        for problem in self._problems:
            self.tell(problem, "warning")
        if self._opening:
            await self._opening(self)
        elif self.engine.services.model_name(self.engine.settings) is None:
            await self._setup().show_offers()

    def _take_keys(self, wanted: dict[str, str]) -> None:
        if wanted:
            from geode_tui.workbench.actions.keymap import check_keymap

            self.keymap, problems = check_keymap(wanted)
            self._problems += problems
            self.set_keymap(self.keymap)
            self.frame.show_welcome()

    def _keep_theme(self, name: str) -> None:
        with self.faults_shown():
            self.change_settings(theme=name)

    def _setup(self) -> "Setup":
        from geode_tui.workbench.setup import Setup

        return Setup(self)

    # What panes and dialogs call

    def key_for(self, action: str) -> str:
        return next(iter(keys_of(action, self.keymap)), "the palette")

    async def ask(self, dialog: Screen[T]) -> T:
        return await self.push_screen_wait(dialog)

    def attempt(self, work: Callable[[], Awaitable[object]], *, only: str = "") -> None:
        """Do something in the background, once the engine is open."""

        async def when_connected() -> None:
            await self.connected.wait()
            await work()

        self.in_background(when_connected, only=only)

    async def start(self, queue: Callable[[], Run], *, watch: bool = False) -> Run | None:
        """Queue a run, first setting up whatever it lacks, and work on it in the background."""
        from engine.adapters.downloads import ModelMissing

        await self.engine.ledger.unlocked()
        try:
            run = queue()
        except (NoModel, ModelMissing) as lack:
            setup = self._setup()
            step = setup.choose_model() if isinstance(lack, NoModel) else setup.download(lack.spec)
            return await self.start(queue, watch=watch) if await step else None
        if self.engine.ownership.holds(run.id) and run.id not in self.engine.working:
            self.engine.begin(run.id).add_done_callback(lambda t: t.cancelled() or t.result())
        self.ledger_changed()
        if watch:
            await self.watch_run(run.id)
        return run

    async def watch_run(self, run_id: str) -> None:
        run = self.engine.ledger.run(run_id)
        if run.unread:
            self.mark_read(run.id)
        self.frame.loop.follow(self.engine.ledger, run)
        await self.frame.show_page("loop")

    def mark_read(self, run_id: str) -> None:
        async def mark() -> None:
            await self.engine.ledger.unlocked()
            self.engine.ledger.set_unread(run_id, False)
            self.ledger_changed()

        self.attempt(mark, only=f"read {run_id}")

    def change_settings(self, **values: str | bool) -> None:
        """For this workbench at once, and in config.toml for next time."""
        from engine.config.settings import save_settings

        self.engine.settings = self.engine.settings.changed(**values)
        self.options |= {name: value for name, value in values.items() if name in SETTING_FLAGS}
        if self.frame.loop.run is None:
            self.frame.show_welcome()
        self.ledger_changed()
        try:
            save_settings(self.engine.home, **values)
        except GeodeError as error:
            self.tell(f"That holds only until you quit. {error}", "warning")

    def ledger_changed(self) -> None:
        if self.connected.is_set():
            self._feed.hear()

    # What the person does

    @on(TaskBox.Submitted)
    def _send(self, submitted: TaskBox.Submitted) -> None:
        self.attempt(partial(sending.send, self, submitted.text))

    @on(TaskBox.Scrolled)
    def _scroll_loop(self, scrolled: TaskBox.Scrolled) -> None:
        self.frame.loop.page(scrolled.direction)

    @on(OtherRuns.Chosen)
    def _watch_chosen(self, chosen: OtherRuns.Chosen) -> None:
        self.attempt(partial(self.watch_run, chosen.run_id))

    @on(Document.Opened)
    def _read(self, opened: Document.Opened) -> None:
        from geode_tui.workbench.dialogs import Reader

        self.push_screen(Reader(opened.detail))

    async def on_paste(self, paste: Paste) -> None:
        """Text pasted where nothing takes text was meant for the task box."""
        if self.screen is self.frame and self.frame.page != "loop":
            await self.run_action("show('loop')")
            self.frame.task_box.put(self.frame.task_box.text + paste.text.replace("\r", "\n"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        in_dialog = len(self.screen_stack) > 1 and self.screen.id != "--command-palette"
        if in_dialog and action in _MAIN_SCREEN_ONLY:
            return False
        on_loop, run = self.frame.page == "loop", self.frame.loop.run
        applies = {
            "switch_run": bool(self.frame.other_runs.runs),
            "back": not on_loop,
            "cancel": on_loop and sending.is_unfinished(run),
            "new_thread": run is not None or not on_loop,
        }
        return applies.get(action, True)

    async def action_show(self, page: str) -> None:
        await self.frame.show_page(page)

    async def action_back(self) -> None:
        self._went_back_at = monotonic()
        await self.frame.show_page("loop")

    def action_cancel(self) -> None:
        """Not when it is the same key pressed once too often on the way back from a page."""
        if (run := self.frame.loop.run) and monotonic() - self._went_back_at > 1:
            self.attempt(partial(self._cancel, run.id))

    async def _cancel(self, run_id: str) -> None:
        if run_id not in self.engine.working:  # our own run stops at once, with no write
            await self.engine.ledger.unlocked()
        self.engine.cancel(run_id)

    async def action_switch_run(self) -> None:
        if run_id := self.frame.other_runs.after(self.frame.loop.run):
            await self.watch_run(run_id)

    async def action_new_thread(self) -> None:
        self.frame.show_welcome()
        await self.frame.show_page("loop")

    def action_toggle_judge(self) -> None:
        self.attempt(self._setup().toggle_judge)

    def action_choose_model(self) -> None:
        self.attempt(self._setup().choose_model, only="setup")

    def action_show_rules(self) -> None:
        self.attempt(self._setup().review_rules, only="setup")

    def action_show_help(self) -> None:
        from geode_tui.workbench.dialogs import Reader
        from geode_tui.workbench.palette import help_rows

        self.push_screen(Reader(Detail("Keys", lambda: help_rows(self.keymap))))

    def action_help_quit(self) -> None:
        """What ctrl+c does when there is nothing to copy."""
        self.tell_once(f"{self.key_for('cancel')} stops a run; {self.key_for('quit')} quits.")

    async def action_quit(self) -> None:
        self.in_background(self._quit, only="quit")

    async def _quit(self) -> None:
        running = len(self.engine.working) if self.connected.is_set() else 0
        if note := sending.cost_of_quitting(running, self.frame.task_box.text):
            from geode_tui.workbench.dialogs import Confirm

            if not await self.ask(Confirm("Quit with work in progress?", note)):
                return
        self.exit()
